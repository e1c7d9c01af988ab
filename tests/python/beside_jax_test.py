# SPDX-License-Identifier: Apache-2.0
# tenzr.jit within JAX's own machinery: its traces, settings and callbacks.

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import tenzr

X = np.arange(3, dtype=np.float32)


def test_under_jaxs_transformations_it_is_jax_jit():
    inner = tenzr.jit(lambda x, n: jnp.sin(x) * n, static_argnums=1)

    def f(x):
        closing = tenzr.jit(lambda y: x * y)
        return jax.vmap(jax.grad(lambda x: inner(x, 2)))(x) + closing(2.0) + inner(X + 1, 3)

    for transformed in (f, jax.jit(f), tenzr.jit(f)):
        expected = 2 * np.cos(X) + 2 * X + 3 * np.sin(X + 1)
        np.testing.assert_allclose(transformed(X), expected, atol=1e-5)
    assert jax.grad(lambda x: tenzr.jit(lambda y: x * y)(3.0))(1.0) == 3


def test_so_it_is_when_no_argument_is_traced():
    def results(jit):
        twice, table = jit(lambda y: y * 2), jit(lambda n: jnp.arange(5.0) * n)
        noise, key = jit(lambda key: jax.random.normal(key, ())), jax.random.key(0)
        rank = jit(lambda: jax.lax.axis_index("i"))
        return [
            jit(lambda x: x * twice(3))(np.uint8(100)),
            jit(lambda x: x * twice(0.5))(np.float16(1)),
            jit(lambda x: x + noise(key))(1.0),
            jit(lambda i: table(2.0).at[0].set(7)[i])(1),
            jax.vmap(lambda x: x + rank(), axis_name="i")(X),
        ]

    for ours, theirs in zip(results(tenzr.jit), results(jax.jit), strict=True):
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)


def test_disabling_jit_and_clearing_the_cache():
    scale = [1.0]
    f = tenzr.jit(lambda x: x * scale[0])
    assert f(1.0) == 1
    scale[0] = 2.0
    with jax.disable_jit():
        assert f(1.0) == 2 and tenzr.jit(lambda x: x if x > 0 else -x)(-1.0) == 1
    assert f(1.0) == 1
    f.clear_cache()
    assert f(1.0) == 2


def test_a_tracing_error_names_the_users_line():
    with pytest.raises(jax.errors.TracerBoolConversionError, match=r"beside_jax_test.py:\d+ for"):
        tenzr.jit(lambda x: x if x > 0 else -x)(1.0)


def on_negative(callback):
    def step(x, _):
        return jax.lax.cond(
            x.min() < 0, lambda: jax.pure_callback(callback, X, x), lambda: x - 1
        ), ()

    return lambda x: jax.lax.scan(step, x, length=3)[0]


def test_a_callback_in_a_branch_runs_on_jax_only_when_it_is_reached():
    f = tenzr.jit(on_negative(np.abs))
    assert type(f(X + 5)) is np.ndarray and (f(X + 5) == X + 2).all()
    np.testing.assert_array_equal(f(X), [0, -1, 0])


def test_so_such_a_callback_can_raise():
    def complain(x):
        raise ValueError("it went negative")

    with pytest.raises(Exception, match="it went negative"):
        jax.block_until_ready(tenzr.jit(on_negative(complain))(X))


def test_a_callback_with_an_effect_is_refused_in_a_branch_too():
    f = tenzr.jit(lambda x: jax.lax.cond(x < 0, lambda: jax.debug.print("{}", x), lambda: None))
    with pytest.raises(tenzr.Error, match="uses debug_(print|callback)"):
        f(1.0)
