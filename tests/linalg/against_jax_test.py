# SPDX-License-Identifier: Apache-2.0
# Holds the values, types and gradients of linalg and fft against JAX.

import os
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import jax.scipy.linalg
import numpy as np
import pytest

QUICK = {"xla_backend_optimization_level": 0, "xla_cpu_use_fusion_emitters": False}


def lstsq(a, b):
    x, residuals, rank, s = jnp.linalg.lstsq(a, b)
    return x, residuals, rank.astype(np.int32), s


NAMES = {
    "jnp": jnp,
    "la": jnp.linalg,
    "fft": jnp.fft,
    "inf": np.inf,
    "lstsq": lstsq,
    "expm": jax.scipy.linalg.expm,
    "triangular": jax.scipy.linalg.solve_triangular,
    "gram": lambda x: x @ x.mT.conj(),
    "sizes": lambda arrays: [abs(x) for x in arrays],
}


def loss(results):
    return sum(
        jnp.sum((np.arange(y.size) * 5 % 7 - 2.5) * (y.real + 0.5 * y.imag).ravel())
        for y in results
    )


def results_and_gradients(expression, inputs):
    def f(inputs):
        results = jax.tree.leaves(eval(expression, NAMES | dict(zip("atwbv", inputs, strict=True))))
        return loss(results), results

    gradients, results = jax.grad(f, has_aux=True)(inputs)
    return [*results, *gradients]


def load(folder, prefix):
    count = len(list(folder.glob(f"{prefix}_*.npy")))
    return [np.load(folder / f"{prefix}_{i}.npy") for i in range(count)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["real", "complex"])
def test_cases(kind, tmp_path):
    program = Path(os.environ["TENZR_BIN"], "linalg_cases")
    cases = subprocess.check_output([program, tmp_path, kind], text=True).splitlines()
    with jax.enable_x64():
        all_cases = jax.jit(
            lambda x: [results_and_gradients(case, x) for case in cases], compiler_options=QUICK
        )
        expected = jax.device_get(all_cases(load(tmp_path, "in")))
    faults = [
        f"{case}: array {j} is\n{got!r}\nnot\n{want!r}"
        for i, case in enumerate(cases)
        for j, (got, want) in enumerate(zip(load(tmp_path, i), expected[i], strict=True))
        if (got.dtype, got.shape) != (want.dtype, want.shape)
        or not np.allclose(got, want, rtol=1e-9, atol=1e-9)
    ]
    assert cases and not faults, "\n".join(faults)
