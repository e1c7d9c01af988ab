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
STRICT_C = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
jax.config.update("jax_enable_x64", True)


def write(folder, f, *args):
    path = folder / "f.mlir"
    path.write_text(jax.jit(f, keep_unused=True).lower(*args).as_text())
    return path


def export(folder, name, f, args, *flags):
    """Gives the file that a C compiler takes."""
    command = [TENZR, "compile", write(folder, f, *args), "--name", name, "--output", folder]
    subprocess.run([*command, *flags], check=True)
    return folder / (f"{name}.c" if "c" in flags else f"lib{name}.a")


def external(folder, name, f, *args, target="native"):
    code = export(folder, name, f, args, "--casadi", "--target", target)
    whole = ["-fPIC", *STRICT_C, "-Wl,--whole-archive", code, "-Wl,--no-whole-archive"]
    subprocess.run(["cc", "-shared", *whole, "-lm", "-o", f"{name}.so"], cwd=folder, check=True)
    return casadi.external(name, str(folder / f"{name}.so"))


def model(a, x, count):
    return jnp.sin(a * x) * count, jnp.sum(a**2).astype(jnp.float32)


ARGS = np.arange(6.0).reshape(2, 3) / 7, np.array([1.0, -2, 0.5]), np.int32(3)


@pytest.mark.parametrize("target", ["native", "c"])
def test_casadi_calls_a_function_and_differentiates_it(tmp_path, target):
    f = external(tmp_path, "model", model, *ARGS, target=target)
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


def chain(x, xp=jnp):
    """A cost and its constraints, which couple neighbours."""
    return xp.sum((x - 1) ** 2) + xp.sum(xp.sin(x[1:] * x[:-1])), x[1:] ** 2 + xp.exp(x[:-1]) - 3


def test_nlpsol_gets_true_patterns_and_the_exact_hessian(tmp_path):
    size = 1000
    x = casadi.MX.sym("x", size)
    ours = external(tmp_path, "chain", chain, np.ones(size))(x)
    assert casadi.jacobian(ours[1], x).nnz() == 2 * (size - 1)
    solutions = []
    for cost, constraints in (ours, chain(x, casadi)):
        options = {"ipopt.print_level": 0, "print_time": False}
        solver = casadi.nlpsol("solver", "ipopt", {"x": x, "f": cost, "g": constraints}, options)
        solutions.append((solver(x0=1, lbg=0, ubg=0)["x"].full(), solver.stats()["iter_count"]))
        assert solver.stats()["success"]
        assert solver.get_function("nlp_hess_l").nnz_out() == 2 * size - 1
    np.testing.assert_allclose(solutions[0][0], solutions[1][0], atol=1e-9)
    assert solutions[0][1] == solutions[1][1]


def test_casadi_takes_a_jacobian_of_a_jacobian(tmp_path):
    x, at = casadi.MX.sym("x", 4), np.arange(4.0) / 3
    y = external(tmp_path, "chain", chain, at)(x)[1]
    twice = casadi.Function("twice", [x], [casadi.jacobian(casadi.jacobian(y, x), x)])
    expected = np.reshape(jax.hessian(lambda x: chain(x)[1])(at), (12, 4), order="F")
    np.testing.assert_allclose(twice(at).full(), expected, atol=1e-14)


@pytest.mark.parametrize("target", ["native", "c"])
def test_a_caller_whose_integers_are_int(tmp_path, target):
    code = export(tmp_path, "f", jnp.sin, ARGS[:1], "--casadi-int", "int", "--target", target)
    (tmp_path / "main.c").write_text("""#include "f.h"
int f_work(int*, int*, int*, int*);
const int* f_sparsity_out(int);
int main(void) {
  int sizes[] = {9, 9, 9, 9, 9};
  const int* pattern = f_sparsity_out(0);
  f_work(sizes + 3, sizes + 2, sizes + 1, sizes);
  return !(pattern[0] == 2 && pattern[1] == 3 && pattern[5] == 6 && sizes[3] == 1 && sizes[4] == 9);
}""")
    command = ["cc", *STRICT_C, "main.c", code, "-lm"]
    subprocess.run(command, cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "a.out"], check=True)
    other = subprocess.run([*command, "-Dcasadi_int=long long"], cwd=tmp_path, capture_output=True)
    assert b"needs_casadi_int_to_be_int" in other.stderr


@pytest.mark.skipif("ACADOS_INSTALL_DIR" not in os.environ, reason="acados has no package")
@pytest.mark.parametrize("target", ["native", "c"])
def test_acados_solves_as_with_the_code_of_casadi(tmp_path, target):
    def step(x, u, xp=jnp, stack=jnp.hstack):
        return x + 0.05 * stack([x[1], u[0] - 9.81 * xp.sin(x[0])])

    def linearize(x, u):
        return step(x, u), jnp.hstack(jax.jacfwd(step, (1, 0))(x, u)).T

    flags = ["--casadi-int", "int", "--target", target]
    ours = [
        export(tmp_path, f.__name__, f, (np.ones(2), np.ones(1)), *flags) for f in (step, linearize)
    ]
    x, u = casadi.SX.sym("x", 2), casadi.SX.sym("u")
    y = step(x, u, casadi, casadi.vcat)
    generator = casadi.CodeGenerator("theirs.c", {"casadi_int": "int"})
    generator.add(casadi.Function("step", [x, u], [y]))
    generator.add(
        casadi.Function("linearize", [x, u], [y, casadi.jacobian(y, casadi.vcat([u, x])).T])
    )
    generator.generate(f"{tmp_path}/")
    root, controls = os.environ["ACADOS_INSTALL_DIR"], []
    folders = [f"-I{root}/include/{name}" for name in ("", "blasfeo/include", "hpipm/include")]
    libraries = [
        f"-L{root}/lib",
        f"-Wl,-rpath,{root}/lib",
        "-lacados",
        "-lhpipm",
        "-lblasfeo",
        "-lm",
    ]
    for code in (ours, ["theirs.c"]):
        sources = [Path(__file__).with_name("acados_problem.c"), *code]
        subprocess.run(["cc", *folders, *sources, *libraries], cwd=tmp_path, check=True)
        controls.append(np.array(subprocess.check_output(tmp_path / "a.out").split(), float))
    assert np.ptp(controls[1]) > 1
    np.testing.assert_allclose(controls[0], controls[1], atol=1e-9)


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
