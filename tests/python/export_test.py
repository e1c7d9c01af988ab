# SPDX-License-Identifier: Apache-2.0
# tenzr.export_library, and the code of the manual's page.

import ctypes
import re
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import tenzr

X = np.arange(3, dtype=np.float32)
MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text()


def affine(layer, x):
    return layer["w"] * jnp.sin(x) + layer["b"]


@pytest.mark.parametrize(("target", "file"), [("c", "affine.c"), ("native", "libaffine.a")])
def test_an_exported_library_runs(target, file, tmp_path):
    example = {"w": X, "b": 1.0}, jax.ShapeDtypeStruct((3,), np.float32)
    tenzr.export_library(affine, example, tmp_path / "out", "affine", target=target)
    whole = ["-Wl,--whole-archive", tmp_path / "out" / file, "-Wl,--no-whole-archive", "-lm"]
    subprocess.run(["cc", "-shared", "-fPIC", *whole, "-o", tmp_path / "affine.so"], check=True)
    result, work = np.zeros_like(X), np.zeros(8192, np.uint8)
    leaves = [np.array(5, np.float32), X + 1, X, result, work[-work.ctypes.data % 64 :]]
    ctypes.CDLL(tmp_path / "affine.so").affine(*[x.ctypes.data_as(ctypes.c_void_p) for x in leaves])
    np.testing.assert_allclose(result, (X + 1) * np.sin(X) + 5, rtol=1e-6)


def test_an_example_may_be_only_a_type(tmp_path):
    weak = jax.eval_shape(lambda: 2.0)
    tenzr.export_library(lambda a, b: a * b, (np.float16(1), weak), tmp_path, "f", target="c")
    assert "uint16_t* out0" in (tmp_path / "f.h").read_text()
    symbolic = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    with pytest.raises(TypeError, match="argument 0 has the symbolic shape"):
        tenzr.export_library(jnp.sin, (symbolic,), tmp_path, "f")


@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "thumbv7em-none-eabihf"])
def test_other_targets(target, tmp_path):
    tenzr.export_library(jnp.tanh, [X], tmp_path, "squash", target=target)
    assert (tmp_path / "libsquash.a").exists()


def test_mistakes_are_named(tmp_path):
    with pytest.raises(TypeError, match=r"such as \(x,\), got ndarray"):
        tenzr.export_library(jnp.sin, X, tmp_path, "f")
    with pytest.raises(tenzr.Error, match="no target .z80"):
        tenzr.export_library(jnp.sin, (X,), tmp_path, "f", target="z80")
    with pytest.raises(tenzr.Error, match="my name"):
        tenzr.export_library(jnp.sin, (X,), tmp_path, "my name")
    with pytest.raises(tenzr.Error, match="uses eig"):
        tenzr.export_library(jnp.linalg.eig, (np.eye(3),), tmp_path, "f")
    assert not list(tmp_path.iterdir())


def test_the_code_in_the_manual_runs(onnx_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx_file("(float[N, 4] x) => (float[N, 4] y) { y = Softmax(x) }")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(code, names)
    assert type(names["state"]["angle"]) is np.ndarray and (names["scores"] == 0.25).all()
    assert (tmp_path / "out/pendulum.c").exists()
