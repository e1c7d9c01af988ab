# SPDX-License-Identifier: Apache-2.0
# The programs of scaling.cc in JAX, and the sizes at which they are timed.

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax


def read(x: Array) -> Array:
    return lax.fori_loop(0, len(x), lambda i, total: 0.5 * total + x[i] ** 2, 0.0)


def lookup(x: Array) -> Array:
    def step(state: Array, i: Array) -> tuple[Array, Array]:
        state = 0.5 * state + x.reshape(-1, 4)[i * 7919 % (len(x) // 4)]
        return state, jnp.sum(state**2)

    return lax.scan(step, jnp.zeros(4), jnp.arange(len(x)))[1].sum()


def rewrite_rows(x: Array) -> Array:
    def step(i: Array, rows: Array) -> Array:
        return rows.at[i].set(0.5 * rows[i - 1] + rows[i] ** 2)

    return lax.fori_loop(1, len(x) // 4, step, x.reshape(-1, 4)).sum()


def guarded_update(x: Array) -> Array:
    def step(i: Array, y: Array) -> Array:
        return jnp.where(y[i] > 0, y.at[i].set(y[i] * y[i - 1]), y)

    return lax.fori_loop(1, len(x), step, x).sum()


def branching_read(x: Array) -> Array:
    def step(i: Array, total: Array) -> Array:
        return lax.cond(i % 3 > 0, lambda t: 0.5 * t + x[i] ** 2, lambda t: t, total)

    return lax.fori_loop(0, len(x), step, jnp.float32(0))


def scaled_read(x: Array) -> Array:
    def step(i: Array, total: Array) -> Array:
        return lax.cond(i % 3 > 0, lambda t: 0.5 * t + (2 * x)[i] ** 2, lambda t: t, total)

    return lax.fori_loop(0, len(x), step, jnp.float32(0))


def from_previous(i: Array, y: Array) -> Array:
    return y.at[i].set(jnp.sin(y[i - 1]))


def while_update(x: Array) -> Array:
    """JAX has no gradient of a while loop, so this one has a fixed end."""
    return lax.fori_loop(1, len(x), from_previous, x).sum()


def half_update(x: Array) -> Array:
    start = (x - lax.stop_gradient(x)).astype(jnp.bfloat16)
    return lax.fori_loop(1, len(x), from_previous, start)[-1].astype(x.dtype)


def mapped_while(x: Array) -> Array:
    def loop(row: Array, end: Array) -> Array:
        return lax.fori_loop(1, end, from_previous, row)

    return jax.vmap(loop)(x.reshape(4, -1), len(x) // 4 - jnp.arange(4))


def mapped_cond(x: Array) -> Array:
    def step(i: Array, y: Array) -> Array:
        return lax.cond(y[i] > 0, lambda z: from_previous(i, z), lambda z: z, y)

    return jax.vmap(lambda row: lax.fori_loop(1, len(row), step, row))(x.reshape(4, -1))


def many_branches(x: Array) -> Array:
    branches = [lambda y, k=k: jnp.sin(y * (k + 1)) * jnp.cos(y + k) for k in range(len(x))]
    return lax.switch((10 * x[0]).astype(jnp.int32), branches, x[:8]).sum()


def checkpointed_update(x: Array) -> Array:
    return lax.fori_loop(1, len(x), jax.checkpoint(from_previous), x).sum()


def unrolled_read(x: Array) -> Array:
    total = jnp.float32(0)
    for i in range(len(x)):
        total = 0.5 * total + x[i] ** 2
    return total


def slices(x: Array) -> Array:
    total = jnp.zeros(1000)
    for at in range(0, len(x), 1000):
        total = 0.5 * total + x[at : at + 1000] ** 2
    return total.sum()


def nearest(x: Array) -> Array:
    return ((x[:, None] - jnp.sin(jnp.arange(256.0))) ** 2).min(1).sum()


def residuals(x: Array) -> Array:
    def step(state: Array, row: Array) -> tuple[Array, None]:
        return jnp.tanh(state * row + 0.5), None

    return lax.scan(step, jnp.ones(256), x.reshape(-1, 256))[0].sum()


def joined(x: Array) -> Array:
    rows = x.reshape(-1, 2, 64)
    return jnp.concatenate([rows.cumsum(0), rows @ jnp.sin(jnp.arange(4096.0).reshape(64, 64))])


def sine_chain(x: Array) -> Array:
    y = jnp.tile(x[:10], 100)
    for i in range(len(x)):
        y = jnp.sin(y) * (1.5 + 1e-5 * i)
    return y


# The smaller size of each, and its twin. Those without one take JAX minutes to compile.
PROGRAMS: dict[str, tuple[int, Callable[..., Any] | None]] = {
    "read": (4000, jax.grad(read)),
    "lookup": (4000, jax.grad(lookup)),
    "rewrite_rows": (4000, jax.grad(rewrite_rows)),
    "guarded_update": (4000, jax.grad(guarded_update)),
    "branching_read": (4000, jax.grad(branching_read)),
    "scaled_read": (4000, jax.grad(scaled_read)),
    "while_update": (4000, jax.grad(while_update)),
    "half_update": (4000, jax.grad(half_update)),
    "checkpointed_update": (1000, jax.grad(checkpointed_update)),
    "mapped_while": (4000, mapped_while),
    "mapped_cond": (4000, mapped_cond),
    "many_branches": (20, jax.grad(many_branches)),
    "unrolled_read": (100, jax.grad(unrolled_read)),
    "slices": (10_000, jax.grad(slices)),
    "nearest": (1000, jax.grad(nearest)),
    "residuals": (25_600, jax.grad(residuals)),
    "joined": (25_600, joined),
    "sine_chain": (100, sine_chain),
    "scalar_ops": (10_000, None),
    "leaves": (100_000, None),
    "nested_jits": (15, None),
    "repeated_call": (100, None),
}
FUNCTIONS = ["exp", "log", "tanh", "sin", "normal", "power", "cumprod"]
