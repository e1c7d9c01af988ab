# SPDX-License-Identifier: Apache-2.0
# Runs the scientific examples, and checks what they print against SciPy.

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jax
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import minimize
from scipy.stats import multivariate_normal, norm

BIN = Path(os.environ["TENZR_BIN"])


def run(name, *arguments):
    """The numbers on each line, by the words before them."""
    text = subprocess.check_output([BIN / name, *arguments], text=True)
    lines = re.findall(r"^([a-z ]+?):? +(-?\d.*)$", text, re.M)
    return {key: np.array(re.findall(r"-?\d+\.?\d*", rest), float) for key, rest in lines}


def shapes(path, kind):
    return ElementTree.parse(path).findall(f".//{{*}}{kind}")


def test_the_forces_swing_the_pole_up_in_another_simulator(tmp_path):
    printed = run("trajectory", tmp_path / "plot.svg")
    cart, pole, length, gravity = 1.0, 0.3, 0.5, 9.81

    def rates(_, state, force):
        _, angle, speed, spin = state
        coupling = pole * length * np.cos(angle)
        masses = [[cart + pole, coupling], [coupling, pole * length**2]]
        forces = [force, 0] + pole * length * np.sin(angle) * np.array([spin**2, -gravity])
        return [speed, spin, *np.linalg.solve(masses, forces)]

    state = np.zeros(4)
    for force in printed["forces"]:
        state = solve_ivp(rates, (0, 0.04), state, args=(force,), rtol=1e-9).y[:, -1]
    np.testing.assert_allclose(state, [0, np.pi, 0, 0], atol=0.05)
    np.testing.assert_allclose(printed["final angle"], 180, atol=0.5)
    assert len(shapes(tmp_path / "plot.svg", "polyline")) > 3


def test_greeks_are_within_sampling_error_of_the_closed_form():
    spot, strike, rate, volatility, years = 100, 105, 0.03, 0.2, 1
    d1 = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / volatility
    owed = strike * np.exp(-rate * years) * norm.cdf(d1 - volatility)
    expected = {
        "price": spot * norm.cdf(d1) - owed,
        "delta": norm.cdf(d1),
        "gamma": norm.pdf(d1) / (spot * volatility),
        "vega": spot * norm.pdf(d1),
        "rho": years * owed,
        "theta": -spot * norm.pdf(d1) * volatility / 2 - rate * owed,
    }
    printed = run("greeks")
    for name, value in expected.items():
        estimate, error, exact = printed[name]
        assert exact == pytest.approx(value, abs=1e-6)
        assert abs(estimate - value) < 4 * error < 0.02 * abs(value)


def test_the_gaussian_process_finds_the_most_likely_hyperparameters(tmp_path):
    with jax.enable_x64():
        x_key, noise_key = jax.random.split(jax.random.key(0))
        spread = 6 * np.array(jax.random.uniform(x_key, (60,))) - 3
        x = spread + np.sign(spread)
        y = np.sin(2 * x) + 0.3 * x + 0.15 * np.array(jax.random.normal(noise_key, (60,)))

    def loss(logarithms):
        amplitude, length, noise = np.exp(logarithms)
        covariance = amplitude**2 * np.exp(-(((x[:, None] - x) / length) ** 2) / 2)
        return -multivariate_normal.logpdf(y, cov=covariance + noise**2 * np.eye(60))

    best = minimize(loss, [0, 0, -1], method="Nelder-Mead")
    printed = run("gaussian_process", tmp_path / "plot.svg")
    found = [printed[name][0] for name in ("amplitude", "length", "noise")]
    np.testing.assert_allclose(found, np.exp(best.x), atol=1e-3)
    np.testing.assert_allclose(
        printed["log likelihood"][:2], [-loss([0] * 3), -best.fun], atol=0.01
    )
    assert len(shapes(tmp_path / "plot.svg", "circle")) == 60


def test_the_arm_reaches_its_goal_after_a_push(tmp_path):
    assert run("mpc", tmp_path / "plot.svg")["final error"][0] < 0.005
    assert len(shapes(tmp_path / "plot.svg", "polyline")) > 8


def test_bundle_adjustment_ends_at_the_noise_that_the_unknowns_cannot_fit(tmp_path):
    printed = run("bundle_adjustment", tmp_path / "plot.svg")
    residuals, unknowns = 2 * 600 * 6, 6 * 24 + 3 * 600 - 7
    # A residual depends on eight unknowns, so no colouring of columns can take fewer passes.
    assert list(printed["jacobian"]) == [8 * residuals, 8]
    expected = 0.5 * np.sqrt(1 - unknowns / residuals)
    assert printed["error in pixels"][1] == pytest.approx(expected, rel=0.03)


def test_collocation_reaches_the_cost_that_casadi_does(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")
    import casadi_collocation

    printed = run("collocation", tmp_path / "plot.svg")
    assert printed["cost"][0] == pytest.approx(casadi_collocation.least_cost(), rel=1e-6)
    for name, function in casadi_collocation.derivatives().items():
        assert printed[name][0] <= function.nnz_out(0)


@pytest.mark.parametrize("name", ["trajectory", "gaussian_process"])
def test_a_plot_that_cannot_be_written_is_named(name, tmp_path):
    done = subprocess.run([BIN / name, tmp_path], capture_output=True, text=True)
    assert done.returncode == 1 and f"cannot write {tmp_path}" in done.stderr
