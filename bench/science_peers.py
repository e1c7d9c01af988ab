# SPDX-License-Identifier: Apache-2.0
# Times the special functions, the samplers and two pricers beside JAX, in float32 and float64.

import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import random
from jax.scipy import special
from science_calls import ScienceCall, run
from tables import check, median_us, print_row

COUNT = 1 << 16

Case = tuple[Callable[..., Any], list[Any]]


def black_call(strike: Any, maturity: Any, volatility: Any) -> Any:
    spread = volatility * jnp.sqrt(maturity)
    d = -jnp.log(strike) / spread + spread / 2
    return special.ndtr(d) - strike * special.ndtr(d - spread)


def black_scholes(*terms: Any) -> Any:
    prices, back = jax.vjp(black_call, *terms)
    return prices, back(jnp.ones_like(prices))


def heston(model: Any, strike: Any, maturity: Any) -> Any:
    """As in examples/heston/model.h."""
    variance, reversion, level, vol_of_vol, correlation = model
    u, t = (jnp.arange(256, dtype=strike.dtype) + 0.5) * 0.75, maturity[..., None]
    square, tilt = vol_of_vol**2, correlation * vol_of_vol
    b = (reversion - tilt / 2) - tilt * u * 1j
    d = jnp.sqrt(b * b + square * (u * u + 0.25))
    g, decay = (b - d) / (b + d), jnp.exp(-d * t)
    rest = 1 - g * decay
    log = reversion * level * ((b - d) * t - 2 * jnp.log(rest / (1 - g)))
    log = (log + variance * (b - d) * (1 - decay) / rest) / square
    difference = jnp.exp(-level * t * (u * u + 0.25) / 2) - jnp.exp(log)
    phase = u * jnp.log(strike)[..., None]
    wave = difference.real * jnp.cos(phase) + difference.imag * jnp.sin(phase)
    integral = jnp.sum(wave / (u * u + 0.25), -1) * (0.75 / np.pi)
    return black_call(strike, maturity, jnp.sqrt(level)) + jnp.sqrt(strike) * integral


def sampler(draw: Callable[..., Any]) -> Callable[..., Any]:
    def call(*x: Any) -> Any:
        return draw(random.key(x[-1].ravel()[0].astype(np.int32)), *x[:-1], x[-1].shape)

    return call


def cases(dtype: type) -> dict[str, Case]:
    rng = np.random.default_rng(0)

    def between(low: float, high: float, count: int = COUNT) -> np.ndarray:
        return rng.uniform(low, high, count)

    x, p, a, b = between(-6, 6), between(1e-4, 1 - 1e-4), between(0.1, 30), between(0.1, 30)
    like, fewer = np.zeros(COUNT), np.zeros(COUNT // 8)
    terms = [between(0.7, 1.3), between(0.2, 3), between(0.1, 0.5)]
    table: dict[str, Case] = {
        "Ndtr": (special.ndtr, [x]),
        "Ndtri": (special.ndtri, [p]),
        "LogNdtr": (special.log_ndtr, [x]),
        "Erfc": (special.erfc, [x]),
        "Erfcx": (special.erfcx, [x]),
        "Gamma": (special.gamma, [a]),
        "Gammainc": (special.gammainc, [a, b]),
        "Gammaincc": (special.gammaincc, [a, b]),
        "Betaln": (special.betaln, [a, b]),
        "Betainc": (special.betainc, [a, b, p]),
        "Xlogy": (special.xlogy, [x, a]),
        "Xlog1py": (special.xlog1py, [x, a]),
        "Logit": (special.logit, [p]),
        "I0e": (special.i0e, [3 * x]),
        "I1e": (special.i1e, [3 * x]),
        "random.Exponential": (sampler(partial(random.exponential, dtype=dtype)), [like]),
        "random.Gamma": (sampler(partial(random.gamma, dtype=dtype)), [2.5, like]),
        "random.Beta": (sampler(partial(random.beta, dtype=dtype)), [0.5, 3, like]),
        "random.StudentT": (sampler(partial(random.t, dtype=dtype)), [5, like]),
        "random.TruncatedNormal": (
            sampler(partial(random.truncated_normal, dtype=dtype)),
            [-1, 2, like],
        ),
        "random.Poisson": (sampler(random.poisson), [a, like]),
        "random.Binomial": (sampler(partial(random.binomial, dtype=dtype)), [100, p, like]),
        "random.Dirichlet": (sampler(partial(random.dirichlet, dtype=dtype)), [a[:8], fewer]),
        "random.MultivariateNormal": (
            sampler(partial(random.multivariate_normal, dtype=dtype)),
            [x[:8], np.eye(8) + 0.5, fewer],
        ),
        "random.Choice": (
            sampler(lambda key, w, shape: random.choice(key, len(w), shape, p=w)),
            [p[:1000], like],
        ),
        "black_scholes": (black_scholes, terms),
        "heston": (heston, [[0.03, 1.5, 0.05, 0.6, -0.7], terms[0][:256], terms[1][:256]]),
    }
    return {
        name: (f, [np.asarray(v, dtype) for v in values]) for name, (f, values) in table.items()
    }


def wait_for(f: Callable[..., Any], inputs: list[Any]) -> Any:
    return jax.block_until_ready(f(*inputs))


def compare(programs: Path, seconds: float) -> None:
    print_row(
        "Science, us", *[title for t in ("float32", "float64") for title in (t, "JAX", "speed-up")]
    )
    rows: dict[str, list[float]] = {}
    for dtype in (np.float32, np.float64):
        table = cases(dtype)
        calls = [ScienceCall(name, operands) for name, (_, operands) in table.items()]
        run(programs, calls, seconds)
        with jax.enable_x64(dtype == np.float64):
            for call in calls:
                peer = partial(
                    wait_for, jax.jit(table[call.name][0]), jax.device_put(list(call.operands))
                )
                if not call.name.startswith("random."):
                    check(call.name, call.results, "JAX", jax.tree.leaves(peer()))
                us = median_us(peer, seconds)
                rows.setdefault(call.name, []).extend([call.us, us, us / call.us])
    for name, row in rows.items():
        print_row(name.removeprefix("random.") + (" draws" if "." in name else ""), *row)
    ratios = [ratio for row in rows.values() for ratio in row[2::3]]
    print(
        f"Over JAX: geometric mean {statistics.geometric_mean(ratios):.2f},"
        f" worst {min(ratios):.2f}\n"
    )


if __name__ == "__main__":
    compare(Path(sys.argv[1]), 0.3)
