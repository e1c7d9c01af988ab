# SPDX-License-Identifier: Apache-2.0
# Running the same nodes in Tenzr and in ONNX Runtime.

import numpy as np
import onnx
import onnxruntime
from graphs import run
from onnx import helper, numpy_helper

RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.standard_normal(shape, np.float32)


def ints(*values):
    return np.array(values, np.int64)


class Graph:
    """Many independent nodes in one model, so that one compilation serves them all."""

    def __init__(self, opset, folder, domain=""):
        self.opset, self.folder, self.domain = opset, folder, domain
        self.nodes, self.inputs, self.initializers = [], {}, []

    def add(self, op, x, *constants, outputs=1, **attributes):
        """`x` is an input unless it has 4 bits. The other operands are initializers or None."""
        prefix = f"n{len(self.nodes)}_"
        x = np.asarray(x)
        if x.dtype.name.endswith("int4"):
            self.initializers.append(numpy_helper.from_array(x, prefix))
        else:
            self.inputs[prefix] = x
        names = [prefix]
        for i, value in enumerate(constants):
            names.append("" if value is None else f"{prefix}c{i}")
            if value is not None:
                self.initializers.append(numpy_helper.from_array(np.asarray(value), names[-1]))
        wanted = [True] * outputs if isinstance(outputs, int) else outputs
        results = [f"{prefix}y{i}" if is_wanted else "" for i, is_wanted in enumerate(wanted)]
        attributes.setdefault("domain", self.domain)
        self.nodes.append(helper.make_node(op, names, results, **attributes))

    def check(self, steps=0):
        """A few of the 8-bit results may be off by `steps`, where a value lies near a half."""

        def declare(name, x):
            element = helper.np_dtype_to_tensor_dtype(x.dtype)
            return helper.make_tensor_value_info(name, element, x.shape)

        inputs = [declare(name, x) for name, x in self.inputs.items()]
        outputs = [(node, name) for node in self.nodes for name in node.output if name]
        untyped = [onnx.ValueInfoProto(name=name) for _, name in outputs]
        graph = helper.make_graph(self.nodes, "test", inputs, untyped, self.initializers)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, ir_version=8, opset_imports=opsets)
        expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, self.inputs)
        for output, wanted in zip(model.graph.output, expected, strict=True):
            output.CopyFrom(declare(output.name, wanted))
        actual = run(self.folder, model, list(self.inputs.values()))
        for (node, _), got, wanted in zip(outputs, actual, expected, strict=True):
            atol = 1e-5
            if steps and wanted.dtype.itemsize == 1:
                atol = steps
                assert np.mean(got != wanted) < 0.03, node
            np.testing.assert_allclose(got, wanted, 1e-4, atol, err_msg=str(node), strict=True)
