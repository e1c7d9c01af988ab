# SPDX-License-Identifier: Apache-2.0
# Holds the solvers against SciPy's on standard problems.

import os
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, optimize
from standard_problems import PROBLEMS

jax.config.update("jax_enable_x64", True)


def solve(folder, solver, f, start, *more):
    (folder / "f.mlir").write_text(jax.jit(f).lower(start).as_text())
    np.save(folder / "start.npy", start)
    command = [Path(os.environ["TENZR_BIN"], "solve_problems"), solver, "f.mlir", "start.npy"]
    words = subprocess.check_output([*command, *map(str, more)], cwd=folder).split()
    return bool(int(words[0])), int(words[1]), np.array(words[2:], float)


def lotka_volterra(y):
    return jnp.array([1.5 * y[0] - y[0] * y[1], y[0] * y[1] - 3 * y[1]])


def arenstorf(y):
    moon, (place, speed) = 0.012277471, y.reshape(2, 2)
    force = place + 2 * jnp.array([speed[1], -speed[0]])
    for mass, at in ((1 - moon, -moon), (moon, 1 - moon)):
        away = place - np.array([at, 0])
        force -= mass * away / (away @ away) ** 1.5
    return jnp.hstack([speed, force])


def robertson(y):
    first, third = 1e4 * y[1] * y[2] - 0.04 * y[0], 3e7 * y[1] ** 2
    return jnp.array([first, -first - third, third])


def van_der_pol(y):
    return jnp.array([y[1], 1000 * (1 - y[0] ** 2) * y[1] - y[0]])


@pytest.mark.parametrize(
    ("f", "start", "times", "stiff", "rtol", "atol"),
    [
        (lotka_volterra, [10.0, 5], np.linspace(0, 15, 31), False, 1e-8, 1e-10),
        (arenstorf, [0.994, 0, 0, -2.00158510637908], np.linspace(0, 17, 9), False, 1e-9, 1e-11),
        (robertson, [1.0, 0, 0], [0, *np.logspace(-3, 5, 9)], True, 1e-6, 1e-10),
        (van_der_pol, [2.0, 0], np.linspace(0, 3000, 7), True, 1e-6, 1e-9),
    ],
)
def test_an_ode_is_as_accurate_in_at_most_twice_the_steps(
    tmp_path, f, start, times, stiff, rtol, atol
):
    rates, jacobian = jax.jit(f), jax.jit(jax.jacfwd(f))
    method = {"method": "Radau", "jac": lambda _, y: jacobian(y)} if stiff else {}

    def in_scipy(share):
        return integrate.solve_ivp(
            lambda _, y: rates(y),
            (0, times[-1]),
            start,
            dense_output=True,
            rtol=share * rtol,
            atol=share * atol,
            **method,
        )

    theirs, exact = in_scipy(1), in_scipy(1e-2).sol(times).T
    np.save(tmp_path / "times.npy", times)
    name = "stiff" if stiff else "ode"
    converged, steps, value = solve(tmp_path, name, f, np.array(start), "times.npy", rtol, atol)
    errors = [
        abs((y - exact) / abs(exact).max(0)).max()
        for y in (value.reshape(exact.shape), theirs.sol(times).T)
    ]
    print(f"{f.__name__}: {steps} steps, SciPy {len(theirs.t) - 1}; errors {errors}")
    assert converged and steps <= 2 * (len(theirs.t) - 1)
    assert errors[0] <= max(3 * errors[1], 10 * rtol)


@pytest.mark.parametrize("name", PROBLEMS)
def test_what_scipy_solves_is_solved(tmp_path, name):
    f, start = PROBLEMS[name]
    residuals, jacobian = jax.jit(f), jax.jit(jax.jacfwd(f))
    theirs = optimize.least_squares(residuals, start, jacobian, method="lm")
    converged, _, x = solve(tmp_path, "fit", f, start)
    assert converged and np.sum(residuals(x) ** 2) / 2 <= theirs.cost * (1 + 1e-6) + 1e-16
    if len(theirs.fun) == len(start):
        converged, _, x = solve(tmp_path, "root", f, start)
        assert converged == (abs(residuals(x)).max() < 1e-8)
        assert converged or abs(optimize.root(residuals, start, jac=jacobian).fun).max() > 1e-6
