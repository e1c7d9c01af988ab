# SPDX-License-Identifier: Apache-2.0
# Model::Save, whose files must be the same graph, and run in ONNX Runtime.

import resource
import signal
import subprocess

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
from graphs import COMMAND, run
from onnx import TensorProto, helper, numpy_helper

X = np.float32([[1, -2, 3]])


def resave(source, target, **options):
    command = [COMMAND.with_name("onnx_resave"), source, target]
    return subprocess.run(command, capture_output=True, text=True, **options)


def example(factor=1):
    """It has a tensor in each place that can hold one. `factor` scales those that are weights."""
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21, "local": 1], producer_name: "someone"> test
        (float[n,3] x) => (float[n,400] y) {
          a = MatMul(x, w)
          small = DequantizeLinear(nibbles, scale)
          total = ReduceSum(small)
          b = local.Shift(a)
          c = Add(b, total)
          y = If(yes) <then_branch = t () => (float[n,400] p) { p = Mul(c, inner) },
                       else_branch = e () => (float[n,400] q) { q = Neg(c) }>
        }
        <domain: "local", opset_import: ["": 21]>
        Shift (x) => (y) { k = Constant() y = Add(x, k) }""")
    helper.set_model_props(model, {"licence": "free"})
    tensors = {
        "w": factor * np.arange(1200, dtype=np.float32).reshape(3, 400),
        "nibbles": np.array([-8, 7, 3], ml_dtypes.int4),
        "scale": np.float32(0.5),
        "yes": np.bool_(True),
    }
    for name, value in tensors.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    inner = numpy_helper.from_array(np.full(400, 3 * factor, np.float32), "inner")
    model.graph.node[-1].attribute[0].g.initializer.append(inner)
    shift = numpy_helper.from_array(np.ones(400, np.float32))
    model.functions[0].node[0].attribute.append(helper.make_attribute("value", shift))
    return model


@pytest.mark.parametrize("storage", ["raw", "list", "external"])
def test_a_model_is_saved_over_its_source_with_its_present_weights(storage, tmp_path):
    model, path = example(), tmp_path / "model.onnx"
    if storage == "list":
        w = model.graph.initializer[0]
        w.CopyFrom(helper.make_tensor("w", TensorProto.FLOAT, w.dims, numpy_helper.to_array(w)))
    external = {"location": "data", "size_threshold": 0, "convert_attribute": True}
    onnx.save(model, path, save_as_external_data=storage == "external", **external)
    assert resave(path, path).returncode == 0
    (tmp_path / "data").unlink(missing_ok=True)
    assert onnx.load(path) == example(factor=2)
    (theirs,) = onnxruntime.InferenceSession(path).run(None, {"x": X})
    np.testing.assert_array_equal(run(tmp_path, path, [X])[0], theirs)


def test_a_save_that_fails_changes_nothing(tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    path = tmp_path / "model.onnx"
    onnx.save(example(), path)
    assert "model.onnx: cannot write it" in resave(path, path, preexec_fn=limit_files).stderr
    assert "cannot create it" in resave(path, tmp_path / "none/model.onnx").stderr
    assert onnx.load(path) == example() and list(tmp_path.iterdir()) == [path]
