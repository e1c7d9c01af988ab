# SPDX-License-Identifier: Apache-2.0
# tenzr compile on JAX's functions, CasADi calling the result, and the cache between processes.

import os
import subprocess
from pathlib import Path

import casadi
import jax
import jax.numpy as jnp
import numpy as np
import pytest

TENZR = Path(os.environ["TENZR_BIN"], "tenzr")
jax.config.update("jax_enable_x64", True)


def write(folder, f, *args):
    path = folder / "f.mlir"
    path.write_text(jax.jit(f, keep_unused=True).lower(*args).as_text())
    return path


def external(folder, name, f, *args):
    flags = ["--name", name, "--output", folder, "--casadi"]
    subprocess.run([TENZR, "compile", write(folder, f, *args), *flags], check=True)
    whole = ["-Wl,--whole-archive", f"lib{name}.a", "-Wl,--no-whole-archive"]
    subprocess.run(["cc", "-shared", *whole, "-lm", "-o", f"{name}.so"], cwd=folder, check=True)
    return casadi.external(name, str(folder / f"{name}.so"))


def model(a, x, count):
    return jnp.sin(a * x) * count, jnp.sum(a**2).astype(jnp.float32)


ARGS = np.arange(6.0).reshape(2, 3) / 7, np.array([1.0, -2, 0.5]), np.int32(3)


def test_casadi_calls_a_function_and_differentiates_it(tmp_path):
    f = external(tmp_path, "model", model, *ARGS)
    for got, expected in zip(f(*ARGS[:2], 3), model(*ARGS), strict=True):
        np.testing.assert_allclose(np.squeeze(got), expected, rtol=1e-7)
    assert float(f(i1=ARGS[1])["o1"]) == 0

    a, x = casadi.MX.sym("a", 2, 3), casadi.MX.sym("x", 3)
    y = f(a, x, 3)[0]
    slopes = casadi.Function("slopes", [a, x], [casadi.jacobian(y, a), casadi.jacobian(y, x)])
    by_a, by_x = jax.jacfwd(lambda a, x: model(a, x, 3)[0], (0, 1))(*ARGS[:2])
    got = slopes(*ARGS[:2])
    np.testing.assert_allclose(got[0].full(), np.reshape(by_a, (6, 6), order="F"), atol=1e-14)
    np.testing.assert_allclose(got[1].full(), np.reshape(by_x, (6, 3), order="F"), atol=1e-14)


def test_casadi_calls_an_exported_jacobian_and_c_keeps_its_typed_function(tmp_path):
    slope = jax.jacfwd(lambda x: jnp.array([x[0] * x[1], jnp.exp(x[2])]))
    np.testing.assert_allclose(external(tmp_path, "f", slope, ARGS[1])(ARGS[1]), slope(ARGS[1]))
    (tmp_path / "main.c").write_text("""#include "f.h"
_Alignas(64) char work[F_WORK_BYTES];
int main(void) { double x[] = {4, 5, 0}, y[6]; return f(x, y, work) + (int)y[1]; }""")
    subprocess.run(["cc", "-Wall", "-Werror", "main.c", "libf.a", "-lm"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 4


def test_a_function_without_a_derivative_says_so(tmp_path):
    f = external(tmp_path, "f", lambda s: jax.scipy.special.zeta(s, 1.0), np.float64(2))
    assert float(f(2)) == pytest.approx(np.pi**2 / 6, rel=1e-14)
    assert "has no jac_f" in (tmp_path / "f.h").read_text()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--name f", 2, "--output is required"),
        ("--name my.f --output out", 1, '"my.f" is not a C identifier'),
        ("--name f --output out --target mips", 1, 'no target "mips"'),
        ("--name f --output out --cpu z80", 1, 'no processor "z80"'),
        ("--name f --output f.mlir", 1, "cannot make this folder"),
    ],
)
def test_refusals(tmp_path, flags, status, message):
    command = [TENZR, "compile", write(tmp_path, model, *ARGS), *flags.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status and message in done.stderr and "LLVM" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_second_process_finds_the_entry_of_the_first(tmp_path):
    command = [TENZR, "run", write(tmp_path, jnp.tanh, ARGS[0]), "x.npy", "--backend", "cpu"]
    np.save(tmp_path / "x.npy", ARGS[0])
    runs = []
    for _ in range(2):
        printed = subprocess.check_output(
            command, cwd=tmp_path, env=os.environ | {"TENZR_CACHE_DIR": "cache"}
        )
        (entry,) = (tmp_path / "cache").iterdir()
        runs.append((printed, entry.stat().st_ino))
    assert runs[0] == runs[1]
