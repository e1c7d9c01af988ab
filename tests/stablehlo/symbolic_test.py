# SPDX-License-Identifier: Apache-2.0
# JAX's exports with symbolic sizes give JAX's results at any size, and its names survive import.

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax_test import run, tenzr


def attention(x):
    scores = jnp.where(jnp.tri(x.shape[0], dtype=bool), x @ x.T, -jnp.inf)
    return jax.nn.softmax(scores) @ x


def recurrence(x):
    return lax.scan(lambda h, row: (jnp.tanh(h + row), h * row), jnp.zeros_like(x[0]), x)[1]


def convolution(x):
    kernel = jnp.arange(18, dtype=x.dtype).reshape(3, 6, 1)
    return lax.conv_general_dilated(
        x[None], kernel, (2,), "SAME", dimension_numbers=("NWC", "WIO", "NWC")
    )


FUNCTIONS = {
    "attention": attention,
    "mean": lambda x: x - x.mean(0) + jnp.arange(x.shape[0])[:, None],
    "reshape": lambda x: jnp.concatenate([x, x]).reshape(-1, 3).T,
    "slices": lambda x: jnp.pad(x[1:] - x[:-1], ((x.shape[0], 1), (0, 0)))[::-1],
    "gather": lambda x: x[:, jnp.array([4, 0])] + x[jnp.argmax(x[:, 0])].sum(),
    "scatter": lambda x: x.at[jnp.argsort(x[:, 1])].add(x),
    "scan": recurrence,
    "gradient": jax.grad(lambda x: (recurrence(x) * attention(x)).sum()),
    "loop": lambda x: lax.fori_loop(0, x.shape[0], lambda i, y: y.at[i].mul(i + 1.0), x),
    "branch": lambda x: lax.cond(x[0, 0] > 0, lambda: x * x.shape[0], lambda: jnp.ones_like(x)),
    "cumsum": lambda x: jnp.cumsum(x, 0),
    "pool": lambda x: lax.reduce_window(x, -jnp.inf, lax.max, (2, 2), (2, 1), "SAME"),
    "convolution": convolution,
    "top_k": lambda x: lax.top_k(x, 2)[0] + lax.top_k(x.T, x.shape[0] - 1)[0].sum(),
    "cholesky": lambda x: jnp.linalg.cholesky(x @ x.T + jnp.eye(x.shape[0])),
    "random": lambda x: x + jax.random.normal(jax.random.key(0), x.shape),
}


def exported(function, sizes="n, 6"):
    shape = jax.export.symbolic_shape(sizes, constraints=["n >= 2"])
    return jax.export.export(jax.jit(function))(
        jax.ShapeDtypeStruct(shape, np.float32)
    ).mlir_module()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_any_size(name, tmp_path):
    text = exported(FUNCTIONS[name])
    for rows in (4, 7):
        x = np.random.default_rng(rows).standard_normal((rows, 6), np.float32)
        np.testing.assert_allclose(
            run(tmp_path, text, [x])[0], jax.jit(FUNCTIONS[name])(x), 1e-4, 1e-4
        )


def test_sizes_that_do_not_fit_are_refused(tmp_path):
    text = exported(jnp.sin, "2 * n, 6")
    with pytest.raises(RuntimeError, match=r"do not fit the export: .*remainder 1"):
        run(tmp_path, text, [np.ones((5, 6), np.float32)])
    with pytest.raises(RuntimeError, match=r"input 0 is f32\[\?,6\], and cannot be f32\[4,5\]"):
        run(tmp_path, text, [np.ones((4, 5), np.float32)])
    with pytest.raises(RuntimeError, match=r"f.mlir:\d+:\d+: .*dynamic shapes.*--shape"):
        tenzr("show", tmp_path / "f.mlir")
    assert "f32[8,6] = sin" in tenzr("show", tmp_path / "f.mlir", "--shape", "0=8x6")


def test_named_scopes_survive_import(tmp_path):
    def loss(x):
        with jax.named_scope("encoder"), jax.named_scope("block3"):
            return jnp.sin(x).sum()

    (tmp_path / "f.mlir").write_text(exported(jax.grad(loss)))
    program = tenzr("show", tmp_path / "f.mlir", "--shape", "0=2x6")
    assert "# encoder/block3\n" in program and "# backward/encoder/block3\n" in program
