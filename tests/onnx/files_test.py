# SPDX-License-Identifier: Apache-2.0
# Reading ONNX files with the command: how tensors are stored, what is refused, and the flags.

import json
import re

import numpy as np
import onnx
import pytest
from graphs import Refused, parse, run, save_inputs, tenzr
from onnx import TensorProto, helper

X = np.float32([[1, 2, 3]])
WEIGHT = np.arange(1200, dtype=np.float32).reshape(3, 400)


def linear():
    return parse("(float[n,3] x) => (float[n,400] y) { y = MatMul(x, w) }", w=WEIGHT)


def with_external_weight(**entries):
    model = linear()
    tensor = model.graph.initializer[0]
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return model


def refusal(folder, model, inputs=(X,)):
    with pytest.raises(Refused) as error:
        run(folder, model, inputs)
    return str(error.value)


@pytest.mark.parametrize("element", [*range(1, 8), *range(9, 17)], ids=TensorProto.DataType.Name)
def test_tensors_stored_as_lists(element, tmp_path):
    dtype = helper.tensor_dtype_to_np_dtype(element)
    values = np.array([0, 1, -3, 100]).astype(dtype) * (1 + 2j if dtype.kind == "c" else 1)
    tensor = helper.make_tensor("c", element, [2, 2], values.astype(dtype))
    assert not tensor.HasField("raw_data")
    output = helper.make_tensor_value_info("c", element, [2, 2])
    model = helper.make_model(helper.make_graph([], "test", [], [output], [tensor]))
    assert run(tmp_path, model)[0].tobytes() == values.astype(dtype).tobytes()


def test_initializers_among_the_inputs_take_no_argument(tmp_path):
    model = parse("(float[3,400] w, float[n,3] x) => (float y) { y = MatMul(x, w) }", w=WEIGHT)
    np.testing.assert_array_equal(run(tmp_path, model, [X])[0], X @ WEIGHT)


def test_all_unsupported_ops_are_in_one_error(tmp_path):
    nodes = " ".join(f"d{i} = Det(x)" for i in range(5))
    nodes += " a = my.Thing(x) b = Relu <leak = 1> (x) y, where = MaxPool(x)"
    assert refusal(tmp_path, parse(f"(float x) => (float y) {{ {nodes} }}")).splitlines()[1:] == [
        "  Det, in 'd0', 'd1', 'd2' and 2 more",
        "  MaxPool with 2 outputs, in 'y'",
        "  Relu with the attribute leak, in 'b'",
        "  my.Thing, in 'a'",
    ]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Relu(z) z = Relu(x)", "Relu node 'y': no input, initializer or earlier node defines"),
        ("y = Relu(x) y = Abs(x)", "'y' is defined twice"),
        ("z = Relu(x)", "the output 'y': no input"),
        ("y = Add(x)", "it has 1 inputs, but takes at least 2"),
        ("y = Add(x, i)", "must have one element type, got f32[1,3] and i64[1]"),
        ("y = Shape(x)", "the output 'y' is declared as f32[], but its nodes give i64[2]"),
        ("y = Concat(x, x)", "Concat node 'y': the attribute axis is missing"),
        ("y = Concat <axis = 1.0> (x, x)", "the attribute axis has the wrong type"),
        ("y = Cast <to = 17> (x)", "the element type 17 is not supported"),
        ("y = Reshape(x, i)", "Reshape node 'y'"),
        ("y = Flatten <axis = 3> (x)", "axis 3 is out of range for rank 2"),
        ("y = Split(x, i)", "cannot split a size of 1 into 1 parts of sizes [2]"),
        ("y = Slice(x, i, i, i)", "axis 2 is out of range"),
        ("y = Pad(x, i)", "expected 4 pads"),
        ('y = Gelu <approximate = "fast"> (x)', "approximate 'fast' is not supported"),
        ("y = MaxPool <kernel_shape = [2]> (x)", "expected [batch, channels, spatial...]"),
        ("y = MaxPool <kernel_shape = [5]> (m)", "a window of 5 does not fit axis 2"),
        ("y = Conv <strides = [0]> (m, m)", "strides must be 1 numbers from 1"),
        ("y = Conv <kernel_shape = [2]> (m, m)", "kernel_shape is [2], but the kernel is"),
    ],
)
def test_an_inconsistent_graph_is_refused_by_cause(nodes, message, tmp_path):
    model = parse(f"(float[1,3] x) => (float y) {{ {nodes} }}", i=[2], m=X[None])
    assert message in refusal(tmp_path, model)


def test_an_inconsistent_tensor_or_an_old_opset_is_refused(tmp_path):
    model = linear()
    model.graph.initializer[0].dims[0] = 2**40
    assert re.search(r"initializer 'w': .* but 4800 are stored", refusal(tmp_path, model))
    model.graph.initializer[0].data_type = 99
    assert "the element type 99 is not supported" in refusal(tmp_path, model)
    model.opset_import[0].version = 10
    assert "its opset is 10" in refusal(tmp_path, model)


def test_a_cut_file_is_refused(tmp_path):
    whole, path = linear().SerializeToString(), tmp_path / "cut.onnx"
    assert "cannot read it" in refusal(tmp_path, path)
    for size in [*range(8), len(whole) // 2, *range(len(whole) - 8, len(whole))]:
        path.write_bytes(whole[:size])
        assert re.search("cut.onnx: it .*(empty|cut short)", refusal(tmp_path, path))


def test_external_data(tmp_path):
    onnx.save(linear(), tmp_path / "saved.onnx", save_as_external_data=True, location="w.bin")
    np.testing.assert_array_equal(run(tmp_path, tmp_path / "saved.onnx", [X])[0], X @ WEIGHT)
    for entries, message in [
        ({"location": "none.bin"}, "cannot read its external data 'none.bin'"),
        ({"location": "w.bin", "offset": 4}, "is cut short"),
        ({"location": "w.bin", "offset": 2**64 - 1}, "is cut short"),
        ({"location": "w.bin", "offset": -4}, "not a count of bytes"),
        ({"location": "w.bin", "length": 8}, "takes 4800 bytes, but 8 are stored"),
        ({}, "has no location"),
    ]:
        assert message in refusal(tmp_path, with_external_weight(**entries))


def test_external_data_stays_in_the_models_folder(tmp_path):
    folder, outside = tmp_path / "model", tmp_path / "model2/w.bin"
    folder.mkdir()
    outside.parent.mkdir()
    WEIGHT.tofile(outside)
    (folder / "link.bin").symlink_to(outside)
    for location in (outside, "../model2/w.bin", "a/../../model2/w.bin", "link.bin"):
        model = with_external_weight(location=location)
        assert "is outside the model's folder" in refusal(folder, model)
    # Hugging Face's cache links both files into one other folder.
    (outside.parent / "blob").write_bytes(model.SerializeToString())
    (folder / "linked.onnx").symlink_to(outside.parent / "blob")
    np.testing.assert_array_equal(run(folder, folder / "linked.onnx", [X])[0], X @ WEIGHT)


def test_inputs_must_fit(tmp_path):
    assert "it takes 1 inputs (x), got 2" in refusal(tmp_path, linear(), [X, X])
    for wrong in (X[0], X.T, X.astype(np.float64)):
        assert "input 0, 'x', must be f32[n,3], got" in refusal(tmp_path, linear(), [wrong])


def test_bench(tmp_path):
    onnx.save(linear(), tmp_path / "model.onnx")
    inputs = save_inputs(tmp_path, [X])
    result = tenzr("bench", tmp_path / "model.onnx", *inputs, "--seconds", "0", "--json")
    assert json.loads(result.stdout)["calls"] == 3


def test_show_takes_shapes(tmp_path):
    graph = "(float[n,3] x, float[n,1] b) => (float y) { z = MatMul(x, w) y = Add(z, b) }"
    path = tmp_path / "model.onnx"
    onnx.save(parse(graph, w=WEIGHT), path)
    shown = tenzr("show", "--shape", "x=5x3", path).stdout
    assert "(%0: f32[5,3], %1: f32[5,1])" in shown and "value=[0,1,2,...]" in shown
    assert "the input 'x' is f32[n,3]; give its sizes with --shape x=" in tenzr("show", path).stderr
    for flag, message in {
        "z=5x3": "NAME is one of x, b",
        "x": "NAME is one of x, b",
        "x=5,3": "expected sizes such as 1x128",
        "x=5x4": "that input is f32[n,3]",
    }.items():
        assert message in tenzr("show", path, "--shape", flag).stderr
