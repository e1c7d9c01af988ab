# SPDX-License-Identifier: Apache-2.0
# Holds the solvers against SciPy's on standard problems.

import os
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from rescaled_problems import Case, Problem
from scipy import integrate, optimize
from standard_problems import PROBLEMS

jax.config.update("jax_enable_x64", True)


def solve(folder, solver, f, start, *more, like=None):
    (folder / "f.mlir").write_text(jax.jit(f).lower(start if like is None else like).as_text())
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


@pytest.mark.parametrize(
    ("name", "picks"), [("20_watson", [134, 152, 194]), ("21_extended_rosenbrock", [88, 114, 168])]
)
def test_rounding_and_heavy_residuals_bring_no_wrong_fit(name, picks):
    """The hardest of rescaled_problems.py. The first have unknowns with few digits left, and the
    others a valley whose walls are a billion times as steep as its floor."""
    problem, rng = Problem(name), np.random.default_rng(list(PROBLEMS).index(name))
    drawn = [Case.random(rng, problem.start, problem.m) for _ in range(max(picks) + 1)]
    cases = [drawn[i] for i in picks]
    results = problem.in_tenzr(Path(os.environ["TENZR_BIN"]), "fit", cases)
    for case, (converged, x) in zip(cases, results, strict=True):
        assert not converged or problem.is_right("fit", case, x)


# Each has f(x, p), then p, and then the limits.
INTEGRALS = {
    "exponential": (lambda x, p: jnp.exp(p * x), 1.5, 0, 2),
    "runge": (lambda x, p: 1 / (1 + p * x**2), 25, -1, 1),
    "peak": (lambda x, p: 1 / ((x - 0.3) ** 2 + p), 1e-4, 0, 1),
    "oscillating": (lambda x, p: x * jnp.sin(p * x), 100, 0, 3),
    "bessel": (lambda x, p: jnp.cos(2 * x - p * jnp.sin(x)), 7, 0, np.pi),
    "elliptic": (lambda x, p: (1 - p * jnp.sin(x) ** 2) ** -0.5, 0.99, 0, np.pi / 2),
    "kink": (lambda x, p: jnp.exp(p * abs(x - 0.4)), 2, 1, 0),
    "root": (lambda x, p: jnp.sqrt(x) * jnp.cos(p * x), 3, 0, 1),
    "power": (lambda x, p: x**p, -0.7, 0, 1),
    "logarithm": (lambda x, p: x**p * jnp.log(x), -0.5, 0, 1),
    "two_logarithms": (lambda x, p: jnp.log(p * x) * jnp.log(1 - x), 2, 0, 1),
    "chebyshev": (lambda x, p: jnp.cos(p * x) / jnp.sqrt(1 - x**2), 2, -1, 1),
    "beta": (lambda x, p: x**p / jnp.sqrt(1 - x), -0.25, 0, 1),
    "gamma": (lambda x, p: x ** (p - 1) * jnp.exp(-x), 0.5, 0, np.inf),
    "planck": (lambda x, p: x**p * jnp.exp(-x) / -jnp.expm1(-x), 3, 0, np.inf),
    "damped": (lambda x, p: jnp.exp(-x) * jnp.cos(p * x), 5, 0, np.inf),
    "slow_tail": (lambda x, p: x**-p, 1.5, 1, np.inf),
    "normal_tail": (lambda x, p: jnp.exp(-((x - p) ** 2) / 2), 1, -np.inf, -2),
    "gaussian": (lambda x, p: jnp.exp(-p * x**2), 0.3, -np.inf, np.inf),
    "student": (lambda x, p: (1 + x**2) ** -p, 1.25, -np.inf, np.inf),
}


@pytest.mark.parametrize("name", INTEGRALS)
def test_an_integral_and_its_derivatives_agree_with_scipy(tmp_path, name):
    f, *numbers = INTEGRALS[name]
    p, a, b = given = np.array(numbers, float)
    converged, _, (area, *slopes, for_a, for_b) = solve(
        tmp_path, "quad", lambda pair: f(*pair), given, like=np.zeros(2)
    )

    def in_scipy(g):
        return integrate.quad(jax.jit(g), a, b, (p,), epsabs=0, epsrel=1e-10, limit=500)[0]

    assert converged and area == pytest.approx(in_scipy(f), rel=1e-8)
    assert slopes == pytest.approx(2 * [in_scipy(jax.grad(f, 1))], rel=1e-8)
    for limit, slope in ((a, -for_a), (b, for_b)):
        with np.errstate(all="ignore"):
            height = float(f(jnp.array(limit), p))
        if np.isfinite(limit) and np.isfinite(height):
            assert slope == pytest.approx(height, rel=1e-8, abs=1e-8 * abs(area))
