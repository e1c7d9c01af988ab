# SPDX-License-Identifier: Apache-2.0
# JAX functions that between them print every form the importer knows.

import jax
import jax.numpy as jnp
import jax.scipy.linalg
import jax.scipy.special as special
import numpy as np
from jax import lax

jax.config.update("jax_enable_x64", True)

rng = np.random.default_rng(0)
X = rng.standard_normal((4, 6)).astype(np.float32)
Y = rng.standard_normal((4, 6)).astype(np.float32)
UNIT = rng.uniform(0.1, 0.9, (4, 6)).astype(np.float32)
ODD = np.float32([[3, np.nan, 1, -0.0, 0, 1], [-np.inf] * 6, [2, 2, np.inf, -1, np.nan, np.nan]])
INTS = rng.integers(-100, 100, (4, 6)).astype(np.int32)
Z = (np.round(X) + 1j * Y).astype(np.complex64)
IMAGES = rng.standard_normal((2, 7, 6, 4)).astype(np.float32)
KERNEL = rng.standard_normal((3, 2, 2, 6)).astype(np.float32)
SPD = X @ X.T + np.eye(4, dtype=np.float32)
ROWS = np.int32([3, 0, 9, -1])


def pool(x, initial=-np.inf, op=lax.max):
    return lax.reduce_window(x, initial, op, (2, 3), (1, 2), "SAME")


def convolve(x, kernel):
    layouts = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(
        x, kernel, (2, 1), [(1, 2), (0, -1)], (1, 2), (1, 1), layouts, 2
    )


def recurrence(x, reverse):
    return lax.scan(lambda c, r: (jnp.tanh(c * r + x[0]), c.sum()), x[1], x, reverse=reverse)


def sharded(x):
    mesh = jax.make_mesh((1,), ("i",), axis_types=(jax.sharding.AxisType.Auto,))
    return lax.with_sharding_constraint(x + 1, jax.NamedSharding(mesh, jax.P("i")))


def mulhi(x):
    wide = x.astype(jnp.int64) * 0x123456789ABCDE
    return [lax.mulhi(v, v[::-1]) for v in (x.astype(jnp.int8), wide, wide.astype(jnp.uint64))]


# Each is (function, arguments...). These must import without any general region or while loop.
RECOGNISED = {
    "arithmetic": (lambda x, y: (x * y - x / y, x % y, jnp.abs(x) ** y, jnp.round(x)), X, Y),
    "constants": (
        lambda x: (x + Y, np.arange(600.0), np.arange(300) % 3 == 0, Z, jnp.bfloat16(X), 2**53 + 1),
        X,
    ),
    "integers": (lambda i: (i // 7, i << 3, i >> 2, ~i, lax.clz(i), lax.population_count(i)), INTS),
    "mulhi": (mulhi, INTS),
    "convert": (lambda x: [(x * 100).astype(t) for t in ("int8", "uint8", "bool", "float16")], ODD),
    "bits": (lambda x: (lax.bitcast_convert_type(x, "uint8"), lax.reduce_precision(x, 5, 3)), X),
    "trigonometric": (
        lambda x: [f(x) for f in (lax.asin, lax.acos, lax.atan, lax.sinh, lax.cosh, lax.tan)],
        UNIT,
    ),
    "special": (
        lambda x: (
            [f(x) for f in (lax.erf, lax.erfc, lax.erf_inv, lax.lgamma, lax.digamma)]
            + [lax.bessel_i1e(x), lax.square(x), lax.asinh(x), lax.acosh(1 + x), lax.atanh(x)]
            + [special.polygamma(2, x), special.zeta(x + 2, x), lax.nextafter(x, -x)]
        ),
        UNIT,
    ),
    "complex": (lambda z: (z.conj(), abs(z), z.real, jnp.maximum(z, z[::-1]), z.max(0)), Z),
    "shapes": (
        lambda x: (x.T[::2, 1:], jnp.concatenate([x, x], 1), x[::-1], jnp.tile(x, 2).reshape(-1)),
        X,
    ),
    "pad": (lambda x: lax.pad(x, np.float32(7), [(1, -1, 2), (0, 2, 0)]), X),
    "empty": (lambda x: (x[:0], x[:0].sum(0), x[:, :0] @ x[:0], jnp.sort(x[:0])), X),
    "no_results": (lambda x: (), X),
    "reductions": (lambda x: (x.sum(), x.max(1), x.min(0), x.prod(1), (x > 0).any(0), x.all()), X),
    "initial_value": (
        lambda x: lax.reduce(x, np.float32(0.5), lambda a, b: lax.max(b, a), (1,)),
        X,
    ),
    "argmax": (lambda x, i: (x.argmax(1), x.argmin(1), i.argmax(0), (i > 0).argmin()), ODD, INTS),
    "cumulative": (lambda x: (x.cumsum(1), lax.cumprod(x, 0, True), lax.cummax(x, 1)), X),
    "cumlogsumexp": (lambda x: (lax.cumlogsumexp(x, 1), lax.cumlogsumexp(x, 0, True)), X),
    "pool": (lambda x: (pool(x), pool(x, np.inf, lax.min), pool(x, 0.0, lax.add)), X),
    "pool_gradient": (jax.grad(lambda x: (pool(x) ** 2).sum()), X),
    "pool_tangent": (lambda x, y: jax.jvp(pool, (x,), (y,)), X, Y),
    "sort": (lambda x: (jnp.sort(x), jnp.argsort(x), jnp.argsort(x, 0, descending=True)), ODD),
    "sort_keys": (lambda z, i: lax.sort((i % 2 == 0, z, i), num_keys=2), Z, INTS),
    "top_k": (lambda x, i: (lax.top_k(x, 4), lax.top_k(i, 2, axis=0)), ODD, INTS),
    "gather": (lambda x, i: (x[i], x[i, i], jax.vmap(lambda r, k: r[k])(x, i)), X, ROWS),
    "scatter": (
        lambda x, i: [getattr(x.at[i], f)(2.0) for f in ("set", "add", "subtract", "mul", "min")],
        X,
        ROWS,
    ),
    "scatter_batched": (lambda x, i: jax.vmap(lambda r, k: r.at[k].max(1))(x, i % 6), X, INTS),
    "dynamic_slices": (
        lambda x, i: lax.dynamic_update_slice(x, lax.dynamic_slice(x, i[:2], (2, 2)), i[2:]),
        X,
        ROWS,
    ),
    "products": (
        lambda x, i: (
            jnp.einsum("bi,bj->bij", x, x),
            jnp.dot(x, x.T, precision="highest"),
            lax.dot(x, x.T, precision=lax.DotAlgorithmPreset.F32_F32_F32),
            lax.dot(i.astype("int8"), i.T.astype("int8"), preferred_element_type="int32"),
        ),
        X,
        INTS,
    ),
    "convolution": (
        jax.value_and_grad(lambda x, k: jnp.sin(convolve(x, k)).sum(), (0, 1)),
        IMAGES,
        KERNEL,
    ),
    "fft": (lambda x: (jnp.fft.fft(x), jnp.fft.irfft2(jnp.fft.rfft2(x))), X),
    "cholesky": (lambda a: (jnp.linalg.cholesky(a), jnp.linalg.cholesky(-a)), SPD),
    "solve": (lambda a, b: jax.scipy.linalg.solve_triangular(a, b, trans=1, lower=True), SPD, X),
    "rng_bits": (
        lambda i: [
            lax.rng_bit_generator(i.astype("uint32"), (3, 5), dtype, algorithm)
            for dtype in ("uint32", "uint64")
            for algorithm in lax.RandomAlgorithm
        ],
        ROWS,
    ),
    "random": (lambda i: jax.random.normal(jax.random.key(i[0]), (5,), "float32"), ROWS),
    "branches": (
        lambda x, i: (
            lax.switch(i[0], [jnp.sin, jnp.cos, lambda v: v * x], x),
            lax.cond(i[1] > 0, jnp.exp, jnp.negative, x),
        ),
        X,
        ROWS,
    ),
    "scan": (lambda x: (recurrence(x, False), recurrence(x, True)), X),
    "scan_gradient": (jax.grad(lambda x: recurrence(x, False)[1].sum()), X),
    "nested_loops": (
        lambda x: lax.fori_loop(1, 4, lambda i, c: recurrence(x * c, True)[0] + x[i], x[0]),
        X,
    ),
    "checkpoint": (jax.grad(lambda x: jax.checkpoint(jnp.sin)(x).prod()), X),
    "composite": (lax.composite(lambda x: jnp.tanh(x) * 2, name="my.twice"), X),
    "sharding": (sharded, X),
}

GENERAL = {
    "while": (lambda x: lax.while_loop(lambda c: c.sum() < 99, lambda c: c * 2 + x, x), UNIT),
    "reduce_region": (lambda i: lax.reduce(i, np.int32(0), lax.bitwise_xor, (1,)), INTS),
    "reduce_pair": (
        lambda x, i: lax.reduce(
            (x, i), (np.float32(0), np.int32(0)), lambda a, b: (a[0] + b[0], a[1] | b[1]), (0,)
        ),
        X,
        INTS,
    ),
    "window_region": (lambda x: pool(x, np.float32(-np.inf), jnp.logaddexp), X),
    "scatter_region": (lambda x, i: x.at[i].apply(jnp.sin), X, ROWS[:2]),
}
