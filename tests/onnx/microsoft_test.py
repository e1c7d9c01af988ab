# SPDX-License-Identifier: Apache-2.0
# The com.microsoft ops, against ONNX Runtime.

import itertools
import re

import ml_dtypes
import numpy as np
import pytest
from graphs import Refused, parse, run
from side_by_side import RNG, Graph, floats, ints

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


def test_fused_ops(graph):
    x, v = floats(2, 5, 8), floats(8)
    graph.add("Gelu", x)
    graph.add("BiasGelu", x, v)
    graph.add("FastGelu", x)
    graph.add("FastGelu", x, v)
    graph.add("QuickGelu", x)
    graph.add("QuickGelu", x, alpha=1.0)
    for a, b, batch in itertools.product((0, 1), repeat=3):
        flips = {"transA": a, "transB": b, "transBatchA": batch, "transBatchB": batch}
        graph.add("FusedMatMul", floats(3, 3, 3, 3), floats(3, 3, 3, 3), alpha=0.5, **flips)
    graph.add("FusedMatMul", v, floats(4, 8), transA=1, transB=1)
    matrices = x[0], floats(4, 8), floats(4)
    graph.add("FusedGemm", *matrices, transB=1, alpha=2.0, activation="Tanh")
    slope = {"activation_alpha": 0.3, "activation_beta": 0.4}
    graph.add("FusedGemm", *matrices, transB=1, beta=2.0, activation="HardSigmoid", **slope)
    conv = x, floats(3, 5, 3), floats(3)
    graph.add("FusedConv", *conv, floats(2, 3, 8), pads=[1, 1], activation="Relu")
    for name, values in {"Clip": [0.0, 1.5], "LeakyRelu": [0.2], "HardSigmoid": [0.1, 0.4]}.items():
        graph.add("FusedConv", *conv, activation=name, activation_params=values)
    graph.check()


def test_norms(graph):
    x, with_sum = floats(2, 5, 8), [True, False, False, True]
    for skip in (floats(2, 5, 8), floats(5, 8)):
        graph.add("SkipLayerNormalization", x, skip, floats(8))
        graph.add("SkipLayerNormalization", x, skip, *floats(3, 8), outputs=with_sum, epsilon=0.1)
        graph.add("SkipSimplifiedLayerNormalization", x, skip, *floats(2, 8), outputs=with_sum)
    graph.add("SimplifiedLayerNormalization", x, floats(5, 8), axis=1, epsilon=0.1, domain="")
    ids, segments, mask = (RNG.integers(0, n, (2, 5), np.int32) for n in (9, 2, 2))
    words, places, kinds, norm = floats(9, 8), floats(9, 8), floats(2, 8), floats(2, 8)
    graph.add(
        "EmbedLayerNormalization", ids, segments, words, places, kinds, *norm, mask, outputs=3
    )
    graph.add(
        "EmbedLayerNormalization", ids, None, words, places, None, *norm, None, ids[1:], outputs=2
    )
    graph.check()


def padding_masks(queries, keys):
    flags = RNG.integers(0, 2, (2, queries, keys), np.int32)
    flags[..., 0] = 1
    return [None, flags, flags[:, 0], np.int32([keys, 2]), np.int32([keys, 3, 0, 0])]


def test_attention(graph):
    x, w, b = floats(2, 4, 8), floats(8, 36) / 3, floats(36)
    for mask in padding_masks(4, 4):
        graph.add("Attention", x, w, b, mask, num_heads=3, mask_filter_value=-2.0)
    graph.add("Attention", x, w, b, np.int32([4, 3, 1, 2]), num_heads=3)
    graph.add("Attention", x, w, b, None, None, floats(1, 3, 4, 4), num_heads=3, scale=0.3)
    graph.add("Attention", x, w, b, num_heads=3, qkv_hidden_sizes=[9, 9, 18])
    past, causal = floats(2, 2, 3, 3, 4), {"num_heads": 3, "unidirectional": 1, "outputs": 2}
    graph.add("Attention", x, w, b, padding_masks(4, 7)[2], past, **causal)
    quantised = steps(np.uint8, 2, 4, 8), weights(8, 36), b, F(0.1), scales(36)
    graph.add("QAttention", *quantised, np.int32([4, 2]), np.uint8(120), num_heads=3)
    graph.add("QAttention", *quantised, None, np.uint8(120), weights(36) // 8, past, **causal)
    graph.check()


def test_multi_head_attention(graph):
    op, q, k, v = "MultiHeadAttention", floats(2, 4, 12), floats(2, 5, 12), floats(2, 5, 6)
    for mask in padding_masks(4, 5)[:4]:
        graph.add(op, q, k, v, floats(30), mask, floats(2, 1, 4, 5), num_heads=3)
    graph.add(op, q, *floats(2, 2, 3, 5, 4), floats(36), num_heads=3, scale=0.2)
    for count in (1, 4):
        fresh, past = floats(3, 2, count, 12), floats(2, 2, 3, 6, 4)
        graph.add(
            op, *fresh, floats(36), None, None, *past, num_heads=3, unidirectional=1, outputs=3
        )
    graph.check()


def test_rotary_embedding(graph):
    ids = RNG.integers(0, 9, (2, 5))
    for interleaved in (0, 1):
        graph.add(
            "RotaryEmbedding", floats(2, 5, 24), ids, *floats(2, 9, 4), interleaved=interleaved
        )
    graph.add("RotaryEmbedding", floats(2, 3, 5, 8), np.int64([2]), *floats(2, 9, 4))
    part = {"num_heads": 3, "rotary_embedding_dim": 4}
    graph.add("RotaryEmbedding", floats(2, 5, 24), ids, *floats(2, 9, 2), **part)
    graph.check()


def test_group_query_attention(graph):
    def add(count, held, lengths, *more, is_packed=False, **attributes):
        batch = len(lengths)
        fresh = [floats(batch, count, 64), *floats(2, batch, count, 32)]
        if is_packed:
            fresh = [np.concatenate(fresh, -1), None, None]
        past = [None, None] if held is None else floats(2, batch, 2, held, 16)
        sizes = np.int32(lengths) - 1, np.int32(max(lengths))
        heads = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}
        graph.add("GroupQueryAttention", *fresh, *past, *sizes, *more, **heads, **attributes)

    tables = floats(2, 12, 8)
    add(5, None, [5, 5])
    add(5, 0, [5], *tables, do_rotary=1, local_window_size=2)
    add(1, 6, [7, 4], *tables, do_rotary=1, rotary_interleaved=1, is_packed=True)
    add(1, 9, [5, 3], softcap=2.0, scale=0.4, smooth_softmax=1)
    add(3, 4, [7], *tables, np.int64([[4, 9, 2]]), floats(1, 4, 3, 7), floats(4), do_rotary=1)
    add(3, 9, [7], None, None, None, floats(1, 1, 3, 7), causal=0)
    graph.check()


@pytest.mark.parametrize("bits", [2, 4, 8])
def test_weights_in_blocks(bits, graph):
    for inputs in (96, 75):
        x, packed = floats(2, 3, inputs), steps(np.uint8, 6, 3, 4 * bits)
        sizes = {"K": inputs, "N": 6, "bits": bits, "block_size": 32}
        zeros = steps(np.uint8, 6, (3 * bits + 7) // 8)
        graph.add("MatMulNBits", x, packed, scales(18), **sizes)
        graph.add("MatMulNBits", x[0, :1], packed, scales(6, 3), zeros, None, floats(6), **sizes)
        if bits == 4:
            graph.add("MatMulNBits", x, packed, scales(6, 3), floats(6, 3), **sizes)
    table, sizes = steps(np.uint8, 7, 6 * bits), {"bits": bits, "block_size": 16}
    for zeros in (None, steps(np.uint8, 7, (3 * bits + 7) // 8)):
        graph.add(
            "GatherBlockQuantized", table, ints([0, -1], [3, 6]), scales(7, 3), zeros, **sizes
        )
    graph.check()


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
def test_four_bit_tensors(dtype, graph):
    def nibbles(*shape):
        return (RNG.integers(0, 16, shape) + ml_dtypes.iinfo(dtype).min).astype(dtype)

    for axis in (0, 1):
        operands = nibbles(5, 35), ints([4, -2]), scales(5, 3), nibbles(5, 3)
        graph.add("GatherBlockQuantized", *operands, block_size=16, gather_axis=axis)
    graph.add("GatherBlockQuantized", nibbles(5, 35), ints(1, 5, -6), scales(5, 3), block_size=16)
    blocks = {"axis": 0, "block_size": 2, "domain": ""}
    graph.add("DequantizeLinear", nibbles(5, 3), scales(3, 3), nibbles(3, 3), **blocks)
    graph.add("Cast", nibbles(7), to=1, domain="")
    graph.check()


def test_dynamically_quantised_lstm(graph):
    """One example, since ONNX Runtime quantises the state of each thread's share of a batch."""
    x, w, r = floats(5, 1, 6), weights(2, 6, 16), weights(2, 4, 16)
    state, op = floats(2, 2, 1, 4), "DynamicQuantizeLSTM"
    whole = 5 * scales(2), np.int8([0, 0])
    both = {"hidden_size": 4, "direction": "bidirectional", "outputs": 3}
    graph.add(op, x, w, r, floats(2, 32), None, *state, floats(2, 12), *whole, *whole, **both)
    by_gate = 5 * scales(1, 16), np.zeros((1, 16), np.int8)
    graph.add(op, x, w[:1], r[:1], *[None] * 5, *by_gate, *by_gate, hidden_size=4)
    graph.check()


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("Attention <num_heads = 1, do_rotary = 1> (x, w)", "do_rotary is not supported"),
        ("Attention <num_heads = 2> (x, w)", "expected [batch, positions, 2 heads * size]"),
        ("Attention <num_heads = 1> (x, w, , w)", "a mask of f32[3,3] is not supported"),
        ("MultiHeadAttention <num_heads = 1> (x)", "packed queries, keys and values are not"),
        ("MatMulNBits <K = 3, N = 3, block_size = 16> (x, w, w)", "must be u8[3,1,8], got f32"),
        ("MatMulNBits (x, w, w, , i)", "the input g_idx is not supported"),
        ('FusedGemm <activation = "ScaledTanh"> (w, w)', "'ScaledTanh' is not supported"),
        ("EmbedLayerNormalization (i, , w, w, , v, v)", "the token 3 is out of range"),
        (
            "GroupQueryAttention <num_heads = 1, kv_num_heads = 1> (x, x, x, , , i, n)",
            "seqlens_k of 3",
        ),
    ],
)
def test_what_does_not_fit_is_refused_by_cause(node, message, tmp_path):
    text = f"(float[1,2,3] x) => (float y) {{ y = com.microsoft.{node} }}"
    model = parse(text, w=floats(3, 3), v=floats(3), i=np.int32([[3]]), n=np.int32(2))
    with pytest.raises(Refused, match=re.escape(message)):
        run(tmp_path, model, [floats(1, 2, 3)])
