# SPDX-License-Identifier: Apache-2.0
# Ops against ONNX Runtime, in the older opsets and the corners that ONNX's node tests leave out.

import itertools

import numpy as np
import onnx
import onnxruntime
import pytest
from graphs import Refused, parse, run
from side_by_side import RNG, Graph, floats, ints

LARGEST = np.iinfo(np.int64).max


@pytest.mark.parametrize("opset", [11, 12, 13, 17, 18, 21])
def test_ops_that_changed_between_opsets(opset, tmp_path):
    graph, x = Graph(opset, tmp_path), floats(2, 1, 3, 4)

    def add_with_list(op, name, values, operand_since, **more):
        if opset >= operand_since:
            graph.add(op, x, ints(*values), **more)
        else:
            graph.add(op, x, **{name: values}, **more)

    for op in ("Softmax", "LogSoftmax"):
        graph.add(op, x)
        graph.add(op, x, axis=-2)
    for op in "Sum Mean Max Min Prod L1 L2 SumSquare".split():
        add_with_list("Reduce" + op, "axes", [-1, 0], 13 if op == "Sum" else 18, keepdims=0)
        graph.add("Reduce" + op, x)
    add_with_list("Squeeze", "axes", [-3], 13)
    add_with_list("Unsqueeze", "axes", [-1, 1], 13)
    add_with_list("Split", "split", [1, 0, 3], 13, axis=-1, outputs=3)
    graph.add("Split", x, axis=3, outputs=2, **({"num_outputs": 2} if opset >= 18 else {}))
    graph.add("Squeeze", x)
    graph.add("Dropout", x, **({"ratio": 0.5} if opset == 11 else {}))
    graph.add("Clip", x, None, np.float32(0.5))
    graph.add("Reshape", x, ints(0, -1, 0))
    graph.add("BatchNormalization", floats(2, 3), *floats(3, 3), floats(3) ** 2, epsilon=0.1)
    graph.check()


def test_integers_and_mixed_types(tmp_path):
    graph, x = Graph(18, tmp_path), ints(-7, 7, -8, 9, 2**40 + 1)
    for divisor in (2, -3):
        graph.add("Div", x, divisor)
        graph.add("Mod", x, divisor)
        graph.add("Mod", x, divisor, fmod=1)
    for op in ("ReduceSum", "ReduceMean", "ReduceMax", "Abs", "Sign"):
        graph.add(op, x)
    for exponent in (np.float32(3), np.float32(-2), np.float32(0), np.int64(11), ints(2)):
        graph.add("Pow", floats(2, 3), exponent)
    graph.add("Pow", x[:4], np.float32(2))
    graph.add("Cast", np.float32([-2.7, 0, 0.2, 2.7]), to=onnx.TensorProto.INT32)
    graph.add("Cast", np.float32([-2.7, 0, 0.2, np.nan]), to=onnx.TensorProto.BOOL)
    graph.add("Range", np.int64(2**60 + 10), 2**60, -3)
    graph.add("Range", np.float32(0), np.float32(1), np.float32(0.3))
    graph.add("Range", np.int64(3), 1, 1)
    graph.check()


def test_slices_pads_and_gathers(tmp_path):
    graph, x = Graph(19, tmp_path), floats(2, 5)
    for start, end, step in itertools.product(
        [-9, -2, 0, 4, LARGEST], [-LARGEST - 1, -1, 1, 9], [-2, -1, 3, -LARGEST]
    ):
        graph.add("Slice", x, ints(start), ints(end), ints(-1), ints(step))
    for mode in ("constant", "edge", "reflect", "wrap"):
        graph.add("Pad", x, ints(1, 2, 0, 3), mode=mode)
    graph.add("Pad", x, ints(-1, 2), np.float32([7]), ints(-1))
    graph.add("Gather", x, np.int64(-1), axis=1)
    graph.add("GatherElements", x, ints([-1, 0, 3]), axis=1)
    graph.add("GatherND", floats(2, 3, 4, 2), ints([[-1, 2]], [[0, -4]]), batch_dims=1)
    graph.add("Expand", floats(3, 1), ints(2, 1, 4))
    graph.check()


@pytest.mark.parametrize("spatial", [(9,), (7, 8), (5, 4, 6)], ids=len)
def test_windows(spatial, tmp_path):
    graph, x, rank = Graph(19, tmp_path), floats(2, 4, *spatial), len(spatial)
    for _ in range(8):
        window, strides = RNG.integers(2, 4, rank), RNG.integers(1, 4, rank)
        pads = RNG.integers(0, np.tile(window, 2))
        dilations = np.where(window == 2, RNG.integers(1, 3, rank), 1)
        sweep = {"strides": strides, "pads": pads, "dilations": dilations, "kernel_shape": window}
        graph.add("Conv", x, floats(6, 2, *window), floats(6), group=2, **sweep)
        for ceil_mode in (0, 1):
            graph.add("MaxPool", x, ceil_mode=ceil_mode, **sweep)
            graph.add("LpPool", x, p=2 + ceil_mode, ceil_mode=ceil_mode, **sweep)
            for counts in (0,) if ceil_mode and dilations.max() > 1 else (0, 1):
                graph.add("AveragePool", x, ceil_mode=ceil_mode, count_include_pad=counts, **sweep)
    for mode in ("VALID", "SAME_UPPER", "SAME_LOWER"):
        sweep = {"auto_pad": mode, "strides": [2] * rank, "kernel_shape": [3] * rank}
        graph.add("Conv", x, floats(4, 1, *[3] * rank), group=4, **sweep)
        graph.add("MaxPool", x, **sweep)
        graph.add("AveragePool", x, **sweep)
    graph.check()


@pytest.mark.parametrize("opset", [11, 19])
def test_resize(opset, tmp_path):
    graph, none = Graph(opset, tmp_path), np.zeros(0, np.float32)
    mappings = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    for mode, mapping in itertools.product(["nearest", "linear", "cubic"], mappings):
        attributes = {
            "mode": mode,
            "coordinate_transformation_mode": mapping,
            "nearest_mode": "floor",
        }
        graph.add("Resize", floats(1, 2, 4, 5), none, np.float32([1, 1, 2, 2]), **attributes)
        graph.add("Resize", floats(1, 2, 4, 5), none, none, ints(1, 2, 7, 3), **attributes)
    graph.check()


@pytest.mark.parametrize(
    "mapping", ["half_pixel", "half_pixel_symmetric", "align_corners", "asymmetric"]
)
def test_resize_rounds_sizes_and_positions_alike(mapping, tmp_path):
    graph = Graph(19, tmp_path)
    roundings = itertools.cycle(["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
    for size, scale in itertools.product(
        [10, 26, 60], [0.7, 1 / 3, 0.3, 0.9, 1.05, 2 / 3, 1.2, 64 / 26, 10 / 3]
    ):
        x = np.arange(size, dtype=np.float32)
        for operands in ([np.float32([scale])], [None, ints(round(size * scale))]):
            attributes = {"coordinate_transformation_mode": mapping}
            graph.add("Resize", x, None, *operands, nearest_mode=next(roundings), **attributes)
        graph.add("Resize", x[None], None, np.float32([1, scale]), mode="linear", **attributes)
        next(roundings)
    graph.check()


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Div(a, x)",
        "b = Transpose(a) y = Sqrt(b)",
        "b = Concat<axis=0>(a, x) y = Sqrt(b)",
        "b = Cast<to=1>(a) c = Sqrt(b) y = Cast<to=10>(c)",
        "b = Greater(a, x) c = Where(b, a, x) y = Sqrt(c)",
        "b = IsInf(a) y = Cast<to=10>(b)",
        "b = MatMul(a, x) y = Div(b, a)",
        "b, mean = LayerNormalization(x, x) c = Add(mean, wide) y = Cast<to=10>(c)",
    ],
)
def test_float16_between_nodes(nodes, tmp_path):
    model = parse(
        f"(float16[3] x) => (float16[] y) {{ a = Mul(x, x) {nodes} }}", 20, wide=np.float32(1)
    )
    x = np.float16([400, 300.5, -270])
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})
    np.testing.assert_allclose(run(tmp_path, model, [x])[0], expected, 1e-3, strict=True)


def test_transposed_convolutions(tmp_path):
    graph = Graph(11, tmp_path)
    for group, stride, dilation in itertools.product([1, 2], [1, 3], [1, 2]):
        sweep = {
            "strides": [stride, 2],
            "dilations": [dilation, 1],
            "pads": [1, 0, 0, 2],
            "output_padding": [0, 1],
        }
        graph.add(
            "ConvTranspose",
            floats(2, 4, 3, 5),
            floats(4, 3, 3, 2),
            floats(3 * group),
            group=group,
            **sweep,
        )
    graph.check()


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
def test_recurrent_layers_with_lengths(direction, tmp_path):
    graph, count = Graph(14, tmp_path), 2 if direction == "bidirectional" else 1
    for op, gates, states, attributes in [
        ("RNN", 1, 1, {"activations": ["Relu"] * count}),
        ("GRU", 3, 1, {}),
        ("GRU", 3, 1, {"linear_before_reset": 1}),
        ("LSTM", 4, 2, {}),
        ("LSTM", 4, 2, {"clip": 0.7, "input_forget": 1}),
    ]:
        weights = [
            floats(count, gates * 4, 2),
            floats(count, gates * 4, 4),
            floats(count, gates * 8),
        ]
        first = [floats(count, 3, 4) for _ in range(states)]
        graph.add(
            op,
            floats(5, 3, 2),
            *weights,
            np.int32([5, 2, 1]),
            *first,
            outputs=1 + states,
            hidden_size=4,
            direction=direction,
            **attributes,
        )
    graph.check()


def test_integer_products(tmp_path):
    graph = Graph(13, tmp_path)
    a = RNG.integers(0, 128, (2, 19, 70)).astype(np.uint8)
    b = RNG.integers(-128, 128, (70, 33)).astype(np.int8)
    graph.add("MatMulInteger", a, b, np.uint8(131), b[0])
    graph.add("MatMulInteger", a, b.view(np.uint8), np.uint8(7), np.uint8(200))
    graph.add("DynamicQuantizeLinear", floats(7, 9), outputs=3)
    graph.check()


@pytest.mark.parametrize("opset", [11, 17])
def test_boxes(opset, tmp_path):
    graph, image = Graph(opset, tmp_path), floats(2, 3, 9, 11)
    regions = np.float32([[0, 0, 21, 17], [3.3, 2.1, 4, 9], [-9, -5, 30, 8], [5, 5, 5, 5]])
    for mode, ratio in itertools.product(("avg", "max"), (0, 2)):
        bins = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5}
        graph.add(
            "RoiAlign", image, regions, ints(1, 0, 1, 0), mode=mode, sampling_ratio=ratio, **bins
        )
    boxes, scores = np.abs(floats(2, 40, 4)), floats(2, 3, 40).round(1)
    for centred in (0, 1):
        limits = ints(9), np.float32([0.2]), np.float32([0.5])
        graph.add("NonMaxSuppression", boxes, scores, *limits, center_point_box=centred)
    graph.add("NonMaxSuppression", boxes, scores)
    graph.check()


def test_unique_signals_and_blocks(tmp_path):
    graph = Graph(18, tmp_path)
    for is_sorted in (0, 1):
        graph.add("Unique", floats(5, 6).round(), sorted=is_sorted, outputs=4)
        graph.add("Unique", RNG.integers(0, 2, (2, 9)), axis=-1, sorted=is_sorted, outputs=4)
    graph.add("DFT", floats(2, 6, 3, 1), np.int64(8), onesided=1)
    graph.add("DFT", floats(2, 3, 6, 2), np.int64(4), axis=2, inverse=1)
    graph.add("STFT", floats(2, 30, 1), np.int64(4), floats(8))
    graph.add("STFT", floats(2, 30), np.int64(3), None, np.int64(8), onesided=0)
    sweep = {"pads": [1, 0, 2, 1], "strides": [2, 1], "dilations": [1, 2]}
    graph.add("Col2Im", floats(2, 12, 12), ints(5, 5), ints(3, 2), **sweep)
    graph.check()


def test_a_steady_signal_has_the_phases_that_pytorch_gives(tmp_path):
    """Exporters write atan2 as a division, and choose between pi and -pi by whether y > 0."""
    window = np.hanning(21)[:20].astype(np.float32)
    model = parse("(float[1,20,1] x) => (float y) { y = STFT(x, step, w) }", step=5, w=window)
    spectrum = run(tmp_path, model, [np.full((1, 20, 1), -0.05, np.float32)])[0][0, 0]
    assert spectrum[0, 0] < 0 < spectrum[0, 1] < 1e-30
    assert spectrum.any(axis=1).all()


@pytest.mark.parametrize(("element", "low"), [(21, 0), (22, -8)])
def test_quantising_to_four_bits_saturates(element, low, tmp_path):
    nodes = f"q = QuantizeLinear <output_dtype = {element}> (x, s) t = Transpose(q)"
    x, signature = np.arange(-20, 20, dtype=np.float32), "(float[n] x) => (float y)"
    model = parse(f"{signature} {{ {nodes} y = DequantizeLinear(t, s) }}", 21, s=np.float32(1))
    np.testing.assert_array_equal(run(tmp_path, model, [x])[0], x.clip(low, low + 15))
    with pytest.raises(Refused, match="input 0 has 4-bit elements"):
        run(tmp_path, parse(f"{signature} {{ {nodes} y = Abs(t) }}", 21, s=np.float32(1)), [x])
