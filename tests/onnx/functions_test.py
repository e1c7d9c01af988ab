# SPDX-License-Identifier: Apache-2.0
# A file's own functions, which are inlined as it is read.

import numpy as np
import onnx
import onnxruntime
import pytest
from graphs import Refused, run

X = np.float32([[1, -2, 3], [-4, 5, 6]])


def with_functions(nodes, *functions):
    opsets = 'opset_import: ["": 18, "f": 1]'
    text = f"<ir_version: 10, {opsets}> test (float[2,3] x) => (float[2,3] y) {{ {nodes} }}"
    for function in functions:
        text += f' <domain: "f", {opsets}> {function}'
    return onnx.parser.parse_model(text)


def test_attributes_optional_inputs_subgraphs_and_overloads(tmp_path):
    model = with_functions(
        """a = f.Leak <slope = 0.5> (x) b = f.Leak(a) c = f.Outer(b)
           top = ReduceMean <keepdims = 0> (x)
           d, unused = f.Bound(c, , top) e = f.Either(d, top) y = f.Leak(e)""",
        "Leak <slope: float = 0.25> (x) => (y) { y = LeakyRelu <alpha: float = @slope> (x) }",
        """Outer <k> (x) => (y) { a = f.Leak <slope: float = @k> (x)
                                  y = Elu <alpha: float = @k> (a) }""",
        "Bound (x, low, high) => (y, z) { y = Clip(x, low, high) z = Neg(y) }",
        """Either (x, t) => (y) { c = Cast <to = 9> (t)
             y = If(c) <then_branch = a () => (float[2,3] p) { p = f.Leak(x) },
                        else_branch = b () => (float[2,3] q) { q = Abs(x) }> }""",
        "Leak (x) => (y) { y = Sin(x) }",
    )
    model.functions[-1].overload = model.graph.node[-1].overload = "wavy"
    (ours,) = run(tmp_path, model, [X])
    (theirs,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": X})
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("F (a) => (b) { b = f.F(a) }", "nest more than 64 deep"),
        ("F (a) => (b) { b = Det(a) }", "not supported:\n  Det, in 'b'"),
        ("F (a) => (b) { b = Add(a, x) }", "no input, initializer or earlier node defines 'x'"),
        ("F () => (b) { b = Constant <value_int = 1> () }", "its function has only 0 inputs"),
        ("F (a, c) => (b) { b = Add(a, c) }", "Add node 'y/b': input 1 is missing"),
    ],
)
def test_a_function_that_does_not_fit_is_refused(function, message, tmp_path):
    with pytest.raises(Refused, match=message):
        run(tmp_path, with_functions("y = f.F(x)", function), [X])
