# SPDX-License-Identifier: Apache-2.0
# The sixteen programs in JAX. Each takes the inputs that programs.cc makes for it.

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

Program = Callable[..., Any]


def sgd_step(loss: Program, count: int) -> Program:
    """One step over the first `count` arguments; returns the loss and the new parameters."""

    def step(*args: Array) -> list[Array]:
        value, grads = jax.value_and_grad(loss)(list(args[:count]), *args[count:])
        return [value] + [p - 0.01 * g for p, g in zip(args, grads, strict=False)]

    return step


def cross_entropy(logits: Array, y: Array) -> Array:
    return -jnp.mean(jnp.sum(jax.nn.log_softmax(logits) * jax.nn.one_hot(y, logits.shape[-1]), -1))


def layer_norm(x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred * lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5)


def rosenbrock(x: Array) -> Array:
    return jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def cartpole_cost(forces: Array, start: Array) -> Array:
    def rate(s: Array, force: Array) -> Array:
        sin, cos = jnp.sin(s[1]), jnp.cos(s[1])
        push = (force + 0.05 * s[3] ** 2 * sin) / 1.1
        spin = (9.81 * sin - cos * push) / (0.5 * (4 / 3 - cos**2 / 11))
        return jnp.stack([s[2], s[3], push - 0.05 * spin * cos / 1.1, spin])

    def rk4(s: Array, force: Array, dt: float = 0.002) -> tuple[Array, Array]:
        a = rate(s, force)
        b = rate(s + dt / 2 * a, force)
        c = rate(s + dt / 2 * b, force)
        d = rate(s + dt * c, force)
        return s + dt / 6 * (a + 2 * b + 2 * c + d), jnp.sum(s**2) + 0.01 * force**2

    return jnp.sum(lax.scan(rk4, start, forces)[1])


def gru_loss(weights: Sequence[Array], xs: Array) -> Array:
    def cell(h: Array, x: Array) -> tuple[Array, Array]:
        xr, xz, xn = jnp.split(x @ weights[0], 3, -1)
        hr, hz, hn = jnp.split(h @ weights[1], 3, -1)
        z = jax.nn.sigmoid(xz + hz)
        h = (1 - z) * jnp.tanh(xn + jax.nn.sigmoid(xr + hr) * hn) + z * h
        return h, jnp.mean(h**2)

    return lax.scan(cell, jnp.zeros((8, 64)), xs)[1].mean()


def nbody_energy(x: Array) -> Array:
    return -0.5 * jnp.sum(lax.rsqrt(jnp.sum((x[:, None] - x[None]) ** 2, -1) + 0.01))


def heat_step(_: Array, u: Array) -> Array:
    p = jnp.pad(u, 1)
    return u + 0.2 * (p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * u)


def asian_price(spot: Array, vol: Array, rate: Array, shocks: Array) -> Array:
    dt = 1 / shocks.shape[1]
    paths = spot * jnp.exp(jnp.cumsum((rate - vol**2 / 2) * dt + vol * dt**0.5 * shocks, 1))
    return jnp.exp(-rate) * jnp.mean(jnp.maximum(paths.mean(1) - 100, 0))


def mlp_loss(p: Sequence[Array], x: Array, y: Array) -> Array:
    for w, b in zip(p[:-2:2], p[1:-2:2], strict=True):
        x = jnp.maximum(x @ w + b, 0)
    return cross_entropy(x @ p[-2] + p[-1], y)


def per_example_norms(*args: Array) -> Array:
    *p, xs, ys = args
    grads = jax.vmap(jax.grad(mlp_loss), (None, 0, 0))(p, xs, ys)
    return jnp.sqrt(sum(jnp.sum(g.reshape(len(xs), -1) ** 2, 1) for g in grads))


def cnn_loss(p: Sequence[Array], x: Array, y: Array) -> Array:
    layouts, window = ("NHWC", "HWIO", "NHWC"), (1, 2, 2, 1)
    for kernel in p[:2]:
        x = lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layouts)
        x = lax.reduce_window(jnp.maximum(x, 0), -jnp.inf, lax.max, window, window, "VALID")
    return cross_entropy(x.reshape(len(x), -1) @ p[2], y)


def transformer_loss(p: Sequence[Array], tokens: Array, targets: Array) -> Array:
    batch, length = tokens.shape
    x = p[0][tokens]
    causal = jnp.tril(jnp.ones((length, length), bool))
    for qkv, out, up, down in zip(p[1::4], p[2::4], p[3::4], p[4::4], strict=True):
        q, k, v = (t.reshape(batch, length, 4, -1) for t in jnp.split(layer_norm(x) @ qkv, 3, -1))
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / q.shape[-1] ** 0.5
        mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(jnp.where(causal, scores, -1e9)), v)
        x = x + mixed.reshape(x.shape) @ out
        x = x + jax.nn.gelu(layer_norm(x) @ up) @ down
    return cross_entropy(layer_norm(x) @ p[0].T, targets)


PROGRAMS: dict[str, Program] = {
    "rosenbrock_grad": jax.value_and_grad(rosenbrock),
    "rosenbrock_hessian": jax.hessian(rosenbrock),
    "cartpole_rollout_grad": jax.value_and_grad(cartpole_cost),
    "gru_sequence_grad": sgd_step(gru_loss, 2),
    "gelu_chain": lambda x, y: jax.nn.gelu(x * 1.5 + y) * jax.nn.sigmoid(y),
    "norm_softmax_grad": jax.value_and_grad(
        lambda x, t: jnp.sum(jax.nn.softmax(layer_norm(x)) * t)
    ),
    "nbody_forces": jax.value_and_grad(nbody_energy),
    "heat_stencil": lambda u: lax.fori_loop(0, 100, heat_step, u),
    "asian_option_greeks": jax.value_and_grad(asian_price, (0, 1, 2)),
    "embedding_grad": jax.value_and_grad(lambda table, ids: jnp.sum(jnp.tanh(table[ids].mean(1)))),
    "argsort_rows": lambda x: jnp.argsort(x, -1),
    "matmul_1024": jnp.matmul,
    "mlp_step": sgd_step(mlp_loss, 6),
    "per_example_grad_norms": per_example_norms,
    "cnn_step": sgd_step(cnn_loss, 3),
    "transformer_step": sgd_step(transformer_loss, 17),
}
