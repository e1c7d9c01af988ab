# SPDX-License-Identifier: Apache-2.0
# The `solvers` part: sparse derivatives beside CasADi, ODEs beside Diffrax, and roots beside JAX.
# Run by itself with the folder of programs, it times only the last two.

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import casadi_collocation
import casadi_models
import diffrax
import jax
import jax.numpy as jnp
import numpy as np
from tables import check, median_us, print_row


def lotka_volterra(_: Any, y: Any, p: Any) -> Any:
    return jnp.array([p[0] * y[0] - p[1] * y[0] * y[1], p[2] * y[0] * y[1] - p[3] * y[1]])


def robertson(_: Any, y: Any, p: Any) -> Any:
    first, third = p[1] * y[1] * y[2] - p[0] * y[0], p[2] * y[1] ** 2
    return jnp.array([first, -first - third, third])


# The start, the parameters, the last time, and Diffrax's method. solvers/main.cc has the twins.
ODES: dict[Callable[..., Any], tuple[list[float], list[float], float, Any]] = {
    lotka_volterra: ([10.0, 5], [1.5, 1, 1, 3], 15, diffrax.Dopri5),
    robertson: ([1.0, 0, 0], [0.04, 1e4, 3e7], 100, diffrax.Kvaerno5),
}


def in_diffrax(f: Callable[..., Any], rtol: float) -> Callable[[], Any]:
    start, parameters, end, method = ODES[f]
    times = diffrax.SaveAt(ts=jnp.linspace(0, end, 11))
    steps = diffrax.PIDController(rtol=rtol, atol=rtol / 100)

    def loss(p: Any) -> Any:
        problem = (diffrax.ODETerm(f), method(), 0, end, None, jnp.array(start), p)
        solution = diffrax.diffeqsolve(
            *problem, saveat=times, stepsize_controller=steps, max_steps=1 << 14
        )
        return jnp.sum(solution.ys**2)

    jitted, p = jax.jit(jax.value_and_grad(loss)), jnp.array(parameters)
    return lambda: jitted(p)[1].block_until_ready()


def part(programs: Path, name: str) -> Any:
    return json.loads(subprocess.check_output([programs / "solvers", name]))


def odes(programs: Path, seconds: float) -> None:
    ours = part(programs, "odes")
    print_row("Value and gradient, us", "Tenzr", "Diffrax", "speed-up", "error", "its error")
    for f in ODES:
        with jax.enable_x64():
            row, peer, exact = (
                ours[f.__name__],
                in_diffrax(f, 1e-8),
                np.array(in_diffrax(f, 1e-12)()),
            )
            errors = [f"{abs(np.array(x) / exact - 1).max():.0e}" for x in (row["values"], peer())]
            peer_us = min(median_us(peer, seconds) for _ in range(3))
        print_row(f.__name__, row["us"], peer_us, peer_us / row["us"], *errors)


def call_price(volatility: Any, strike: Any, time: Any) -> Any:
    def normal(x: Any) -> Any:
        return jax.lax.erfc(x * -(0.5**0.5)) / 2

    spread = volatility * jnp.sqrt(time)
    above = (jnp.log(100 / strike) + 0.02 * time) / spread + spread / 2
    return 100 * normal(above) - strike * jnp.exp(-0.02 * time) * normal(above - spread)


@jax.jit
def by_newton(price: Any, strike: Any, time: Any) -> Any:
    """From Manaster and Koehler's start, the inflection point, from which it cannot diverge."""

    def step(state: Any) -> Any:
        x, _, steps = state
        value, vega = jax.jvp(lambda v: call_price(v, strike, time), (x,), (jnp.ones_like(x),))
        change = (value - price) / vega
        return x - change, jnp.max(jnp.abs(change / x)), steps + 1

    start = jnp.sqrt(2 * jnp.abs(jnp.log(100 / strike) + 0.02 * time) / time) + 0.001
    return jax.lax.while_loop(lambda s: (s[1] > 1e-8) & (s[2] < 50), step, (start, jnp.inf, 0))[0]


def volatilities(programs: Path, seconds: float) -> None:
    ours, count = part(programs, "volatilities"), np.arange(1.0, 100_001)
    with jax.enable_x64():
        strikes, years = 100 + 20 * jnp.sin(count), 1.125 + 0.875 * jnp.sin(2.3 * count)
        truth = 0.35 + 0.25 * jnp.sin(3.7 * count)
        prices = call_price(truth, strikes, years)

        def peer() -> Any:
            return by_newton(prices, strikes, years).block_until_ready()

        errors = [f"{error:.0e}" for error in (ours["error"], abs(peer() - truth).max())]
        peer_us = min(median_us(peer, seconds) for _ in range(3))
    print_row("Implied volatilities, us", "Tenzr", "JAX", "speed-up", "error", "its error")
    print_row("100,000", ours["us"], peer_us, peer_us / ours["us"], *errors)


def solvers(programs: Path, seconds: float) -> None:
    odes(programs, seconds)
    print_row("Value, us", "Tenzr")
    for name, us in part(programs, "ode_values").items():
        print_row(name, us)
    volatilities(programs, seconds)


def compare(programs: Path, seconds: float) -> None:
    theirs = casadi_collocation.derivatives()
    with tempfile.TemporaryDirectory() as folder:
        for function in theirs.values():
            casadi_models.compile_one(Path(folder), function)
        ours = part(programs, folder)
    print_row(
        "Collocation, us",
        "Tenzr",
        "CasADi",
        "speed-up",
        "entries",
        "CasADi's",
        "passes",
        "compile ms",
    )
    for name, row in ours["collocation"].items():
        check(name, [np.array(np.linalg.norm(row["values"]))], "CasADi", [row["casadi_norm"]])
        counts = map(str, [len(row["values"]), theirs[name].nnz_out(0), row["passes"]])
        print_row(
            name,
            row["us"],
            row["casadi_us"],
            row["casadi_us"] / row["us"],
            *counts,
            row["compile_ms"],
        )
    print_row("Variables to colour, ms", "Jacobian", "Hessian")
    for size, times in ours["detection"].items():
        print_row(size, *times)
    solvers(programs, seconds)
    print_row("Pendulums, us", "While", "Scan", "ratio")
    for size, (by_while, by_scan) in ours["loops"].items():
        print_row(size, by_while, by_scan, by_while / by_scan)
    numbers, arrays = ours["numbers"]
    check("torques", [np.array(numbers["values"])], "the arrays", [arrays["values"]])
    print(f"Torques: {numbers['us']:.3f} us on Number, and {arrays['us']:.3f} us on arrays")
    print(f"An op on Numbers under an eager Grad: {ours['eager_op_ns']:.0f} ns\n")


if __name__ == "__main__":
    solvers(Path(sys.argv[1]), 1.0)
