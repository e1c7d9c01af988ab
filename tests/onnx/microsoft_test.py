# SPDX-License-Identifier: Apache-2.0
# The com.microsoft ops, against ONNX Runtime.

import itertools

import numpy as np
import pytest
from side_by_side import RNG, Graph, floats

F = np.float32


@pytest.fixture
def graph(tmp_path):
    return Graph(21, tmp_path, "com.microsoft")


def steps(dtype, *shape):
    return RNG.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def weights(*shape):
    """Seven bits, since ONNX Runtime's sums of pairs saturate on processors without VNNI."""
    return steps(np.int8, *shape) // 2


def scales(*shape):
    return RNG.uniform(0.001, 0.002, shape).astype(F)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_qlinear_ops(dtype, graph):
    x, other = steps(dtype, 2, 6, 5, 7), steps(dtype, 6, 1, 7)
    a, b, y = (F(0.031), dtype(100)), (F(0.017), dtype(3)), (F(0.043), dtype(77))
    for op in ("QLinearAdd", "QLinearMul"):
        graph.add(op, x, *a, other, *b, *y)
        graph.add(op, x, *a, other, *b, y[0])
    graph.add("QLinearSigmoid", x, *a, F(1 / 256), dtype(0))
    graph.add("QLinearLeakyRelu", x, *a, *y, alpha=0.2)
    for opset in (11, 13):
        lowest = dtype(np.iinfo(dtype).min)
        graph.add("QLinearSoftmax", x, *a, F(1 / 256), lowest, axis=2, opset=opset)
    graph.add("QLinearConcat", *y, x, *a, x[:, :2], *y, axis=1)
    graph.add("QLinearWhere", x > 9, x, *a, other, *b, *y)
    for last in (0, 1):
        graph.add("QLinearGlobalAveragePool", x, *a, *y, channels_last=last)
        window = {"kernel_shape": [3, 2], "pads": [1, 0, 1, 1], "strides": [2, 1]}
        graph.add("QLinearAveragePool", x, *a, *y, channels_last=last, **window)
    graph.add("QuantizeLinear", floats(4, 6), *a)
    graph.add("DequantizeLinear", x, scales(5), steps(dtype, 5), axis=2)
    graph.check(steps=1)


def test_quantised_products(graph):
    a, b, bias = steps(np.uint8, 9, 40), weights(40, 24), RNG.integers(-999, 999, 24, np.int32)
    by_column = scales(24), weights(24) // 8
    for flip_a, flip_b in itertools.product((0, 1), repeat=2):
        left = a.T.copy() if flip_a else a, F(0.02), np.uint8(120)
        right, flips = b.T if flip_b else b, {"transA": flip_a, "transB": flip_b}
        graph.add("QGemm", *left, right, *by_column, bias, F(0.03), np.uint8(99), **flips)
        graph.add("QGemm", *left, right, F(0.01), np.int8(0), alpha=0.5, **flips)
    graph.add("DynamicQuantizeMatMul", floats(2, 9, 40), b, *by_column, floats(24))
    graph.add("DynamicQuantizeMatMul", floats(40), b, F(0.01))
    graph.add("MatMulIntegerToFloat", a, b, F(0.02), by_column[0], np.uint8(9), by_column[1])
    graph.add("MatMulIntegerToFloat", a, b, scales(9, 1), F(0.1), None, None)
    graph.add("MatMulIntegerToFloat", a, b, F(0.02), F(0.01), None, None, floats(24))
    graph.check(steps=1)
