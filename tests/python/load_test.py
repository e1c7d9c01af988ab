# SPDX-License-Identifier: Apache-2.0
# tenzr.load, on ONNX and on StableHLO.

import ml_dtypes
import numpy as np
import pytest
import tenzr

X = np.arange(6, dtype=np.float32).reshape(3, 2)
AFFINE = """(float[N, 2] x, float[2] bias) => (float[N, 2] y, int64[2] shape)
    <float[2] w = {2, 3}> { scaled = Mul(x, w)  y = Add(scaled, bias)  shape = Shape(x) }"""
SQUARE = """func.func @main(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = stablehlo.multiply %x, %x : tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}"""


def test_an_onnx_model_takes_inputs_by_position_or_name(onnx_file):
    model = tenzr.load(onnx_file(AFFINE), threads=1)
    assert (model.input_names, model.output_names) == (("x", "bias"), ("y", "shape"))
    for x in (X, X[:1], X[::-2], X.astype(">f4")):
        for y, shape in (model(x, X[1]), model(x, bias=X[1]), model(bias=X[1], x=x)):
            np.testing.assert_array_equal(y, x * [2, 3] + X[1])
            assert shape.dtype == np.int64 and tuple(shape) == x.shape


def test_wrong_inputs_are_named(onnx_file):
    model = tenzr.load(onnx_file(AFFINE))
    with pytest.raises(tenzr.Error, match="bias.*f64"):
        model(X, [1.0, 2.0])
    with pytest.raises(tenzr.Error, match="2 inputs"):
        model(X)
    with pytest.raises(TypeError, match=r"inputs are \['x', 'bias'\].*1 by position and \['x'\]"):
        model(X, x=X)
    with pytest.raises(TypeError, match="input 0 has the dtype object"):
        model(None, X)
    with pytest.raises(TypeError, match=r"write model\(\*\*inputs\)"):
        model({"x": X}, X)


def test_a_shape_that_depends_on_data(onnx_file):
    model = tenzr.load(onnx_file("(float[N] x) => (int64[1, M] y) { y = NonZero(x) }"))
    x = np.zeros(500, np.float32)
    for position in (3, 1, 400):
        x[position] = 1
        np.testing.assert_array_equal(model(x)[0], np.nonzero(x))


def test_the_seed_decides_random_ops(onnx_file):
    path = onnx_file("() => (float[4] y) { y = RandomUniform<shape = [4]>() }")
    first, again, other = (tenzr.load(path, seed=seed)()[0].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_files_that_cannot_be_loaded(onnx_file, tmp_path):
    with pytest.raises(tenzr.Error, match="StringNormalizer|Mystery"):
        tenzr.load(onnx_file("(float[1] x) => (float[1] y) { y = Mystery(x) }"))
    for name in ("missing.onnx", "missing.mlir"):
        with pytest.raises(FileNotFoundError, match=name):
            tenzr.load(tmp_path / name)
    for name in ("cut.onnx", "cut.mlir", "cut.bin", "cut\udcff.onnx"):
        (tmp_path / name).write_bytes(onnx_file(AFFINE).read_bytes()[:40] + b"\xff")
        with pytest.raises(tenzr.Error, match="cut"):
            tenzr.load(tmp_path / name)
    with pytest.raises(TypeError, match="a path or StableHLO text, got bytes"):
        tenzr.load(b"model.onnx")


def test_stablehlo_from_text_or_from_a_file(tmp_path):
    (tmp_path / "square.mlir").write_text(SQUARE)
    for source in (SQUARE, tmp_path / "square.mlir", str(tmp_path / "square.mlir")):
        np.testing.assert_array_equal(tenzr.load(source)(X), [X * X])
    with pytest.raises(tenzr.Error, match=r"f32\[3,2\].*f32\[2,3\]"):
        tenzr.load(SQUARE)(X.T)
    with pytest.raises(TypeError, match="no names"):
        tenzr.load(SQUARE)(x=X)
    with pytest.raises(tenzr.Error, match="stablehlo.mystery"):
        tenzr.load(SQUARE.replace("multiply", "mystery"))
    (narrow,) = tenzr.load(SQUARE.replace("f32", "bf16"))(X.astype(ml_dtypes.bfloat16))
    assert narrow.dtype == ml_dtypes.bfloat16 and (narrow == X * X).all()


def test_stablehlo_with_symbolic_sizes():
    import jax.export

    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 2"), np.float32)
    model = tenzr.load(jax.export.export(jax.jit(lambda x: x.mean(0)))(spec).mlir_module())
    for x in (X, X[:2]):
        np.testing.assert_allclose(model(x), [x.mean(0)], rtol=1e-6)
