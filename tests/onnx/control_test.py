# SPDX-License-Identifier: Apache-2.0
# Branches, loops and sequences against ONNX Runtime, and files of other formats.

import zipfile

import numpy as np
import onnxruntime
import pytest
from graphs import Refused, parse, run

X = np.arange(6, dtype=np.float32).reshape(2, 3) - 2
CONSTANTS = {
    "zero": 0,
    "one": 1,
    "three": 3,
    "two": np.float32(2),
    "limit": np.float32(50),
    "yes": True,
    "axes": [0],
}
BODY = "body = step (int64 i, bool go, float[?,3] a) => (bool on, float[?,3] b{})"

GRAPHS = {
    "a traced branch": """s = ReduceSum<keepdims=0>(x) c = Greater(s, two)
        y = If(c) <then_branch = t () => (float[2,3] a) { a = Mul(x, two) },
                   else_branch = e () => (float[2,3] a) { a = Neg(x) }>""",
    "a branch on a size, with two shapes": """s = Shape(x) n = Gather(s, zero) c = Equal(n, one)
        y = If(c) <then_branch = t () => (float[3] a) { a = Squeeze(x, axes) },
                   else_branch = e () => (float[?,3] a) { a = Identity(x) }>""",
    "a counted loop with stacked results": f"""last, y = Loop(three, yes, x)
        <{BODY.format(", float[?,3] row")} {{
        on = Identity(go) b = Mul(a, x) k = Cast<to=1>(i) row = Add(b, k) }}>""",
    "a loop that ends on its values": f"""y = Loop("", yes, x) <{BODY.format("")} {{
        b = Mul(a, two) m = ReduceMax<keepdims=0>(b) on = Less(m, limit) }}>""",
    "a loop whose state grows": f"""y = Loop(three, yes, x) <{BODY.format("")} {{
        on = Identity(go) b = Concat<axis=0>(a, x) }}>""",
    "a loop that slices by its counter": f"""n = Add(one, one)
        y = Loop(n, yes, x) <{BODY.format("")} {{
        on = Identity(go) from = Unsqueeze(i, axes) to = Add(from, one)
        part = Slice(x, from, to) b = Add(a, part) }}>""",
    "a loop whose counter is a vector": """last, y = Loop(three, yes, x)
        <body = step (int64[1] i, bool go, float[?,3] a) => (bool on, float[?,3] b, float[?,1] c) {
            on = Identity(go) b = Neg(a) c = Gather<axis=1>(a, i) }>""",
    "a loop that ends on its shapes": f"""y = Loop("", yes, x) <{BODY.format("")} {{
        b = Concat<axis=0>(a, x) s = Shape(b) n = Gather(s, zero) on = Less(n, three) }}>""",
    "a loop that stacks until it breaks": f"""last, y = Loop("", yes, x)
        <{BODY.format(", float[?,3] row")} {{
        b = Mul(a, two) row = Neg(b) m = ReduceMax<keepdims=0>(b) on = Less(m, limit) }}>""",
    "a loop of no steps": f"""last, y = Loop(zero, yes, x) <{BODY.format(", float[2,3] row")} {{
        b = Mul(a, two) row = Neg(x) m = ReduceMax<keepdims=0>(b) on = Less(m, limit) }}>""",
    "a loop of no steps, whose body does not fit": f"""last, y = Loop(zero, yes, x)
        <{BODY.format(", float[?,?] row")} {{ on = Not(go) b = Neg(a)
        s = Shape(a) t = Add(s, i) u = Add(t, one) r = Reshape(a, u) row = Identity(r) }}>""",
    "a loop that fills a sequence": """empty = SequenceEmpty()
        all = Loop(three, yes, empty)
        <body = step (int64 i, bool go, seq(float[2]) a) => (bool on, seq(float[2]) b) {
            on = Identity(go) column = Gather<axis=1>(x, i) b = SequenceInsert(a, column) }>
        y = ConcatFromSequence<axis=0, new_axis=1>(all)""",
}


@pytest.mark.parametrize("name", GRAPHS)
def test_control_flow(name, tmp_path):
    model = parse(f"(float[?,3] x) => (float[] y) {{ {GRAPHS[name]} }}", **CONSTANTS)
    for x in (X, X[::-1] + 3):
        (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})
        np.testing.assert_allclose(run(tmp_path, model, [x])[0], expected, 1e-6, strict=True)


def nested(depth):
    if depth == 0:
        return "y0 = Identity(x)"
    branches = f"then_branch = t () => (float y{depth - 1}) {{ {nested(depth - 1)} }}"
    return f"y{depth} = If(yes) <{branches}, else_branch = e () => (float z) {{ z = Neg(x) }}>"


def test_nesting_has_a_limit(tmp_path):
    def model(depth):
        return parse(f"(float x) => (float y{depth}) {{ {nested(depth)} }}", yes=True)

    assert run(tmp_path, model(16), [np.float32(2)]) == [2]
    with pytest.raises(Refused, match="nest more than 16 deep"):
        run(tmp_path, model(17), [np.float32(2)])


def test_an_unsupported_op_in_a_subgraph_is_listed(tmp_path):
    branch = "b () => (float a) { a = Det(x) }"
    model = parse(
        f"(float x) => (float y) {{ y = If(yes) <then_branch={branch}, else_branch={branch}> }}",
        yes=True,
    )
    with pytest.raises(Refused, match="Det, in 'a', 'a'"):
        run(tmp_path, model, [np.float32(2)])


@pytest.mark.parametrize("suffix", ["", ".onnx"])
@pytest.mark.parametrize(
    ("name", "member", "message"),
    [
        ("model.pt", "model/data.pkl", "a PyTorch file.*torch.onnx.export"),
        ("model.pt2", "model/archive_format", "torch.export.*torch.onnx.export"),
        ("model.gguf", None, "a GGUF file.*ONNX"),
    ],
)
def test_other_formats_are_named(name, member, message, suffix, tmp_path):
    path = tmp_path / (name + suffix)
    path.write_bytes(b"GGUF\3\0\0\0")
    if member:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(member, "")
    with pytest.raises(Refused, match=message):
        run(tmp_path, path)
