# SPDX-License-Identifier: Apache-2.0
# The package beside JAX, PyTorch and ONNX Runtime in one process. .ci/check-wheel runs this.

import itertools
import os

import pytest

# Each is used as soon as it is imported, and again when all are. Tenzr's solve loads OpenBLAS only
# at the end, when the others' OpenMP and BLAS are in the process.
SCRIPT = """
import importlib, sys
import numpy as np

path, *names = sys.argv[1:]
x = np.random.default_rng(0).standard_normal((700, 700)).astype(np.float32)
uses = {
    "tenzr": lambda tenzr: tenzr.load(path)(x)[0],
    "jax": lambda jax: jax.jit(lambda x: x @ x)(x),
    "torch": lambda torch: torch.from_numpy(x) @ torch.from_numpy(x),
    "onnxruntime": lambda runtime: runtime.InferenceSession(path).run(None, {"x": x})[0],
}
for name in 2 * names:
    np.testing.assert_allclose(uses[name](importlib.import_module(name)), x @ x, atol=1e-3)

import jax, tenzr, torch

matrices = np.stack([x @ x.T + 700 * np.eye(700, dtype=np.float32)] * 4)
for threads in (1, 0):
    solve = tenzr.jit(jax.numpy.linalg.solve, threads=threads)
    for a in (matrices[0], matrices):
        tensor = torch.from_numpy(a)
        for solution in (solve(tensor, x), torch.linalg.inv(tensor).numpy() @ x):
            assert abs(a @ solution - x).max() < 1e-3
assert "tenzr_openblas" in open("/proc/self/maps").read()
"""
NAMES = ("tenzr", "jax", "torch", "onnxruntime")
SQUARE = "(float[700, 700] x) => (float[700, 700] y) { y = MatMul(x, x) }"


@pytest.mark.parametrize("order", list(itertools.permutations(NAMES)), ids="-".join)
def test_in_any_order(order, python, onnx_file):
    python(SCRIPT, onnx_file(SQUARE), *order)


@pytest.mark.parametrize("order", [NAMES, NAMES[::-1]], ids="-".join)
def test_with_every_symbol_global(order, python, onnx_file):
    prelude = f"import sys; sys.setdlopenflags({os.RTLD_NOW | os.RTLD_GLOBAL})"
    python(prelude + SCRIPT, onnx_file(SQUARE), *order)
