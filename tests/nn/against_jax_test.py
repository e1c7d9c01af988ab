# SPDX-License-Identifier: Apache-2.0
# Holds the values and gradients of layers, losses and optimisers against JAX and Optax.

import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax import lax, nn
from jax.flatten_util import ravel_pytree
from safetensors import safe_open

HEADERS = Path(__file__).parents[2] / "include/tenzr"
QUICK = {"xla_backend_optimization_level": 0, "xla_cpu_use_fusion_emitters": False}


def flat(tree):
    return ravel_pytree(tree)[0]


def conv(x, w, strides=None, padding="VALID", dilation=None, groups=1):
    axes = "XYZ"[: w.ndim - 2]
    layouts = (f"N{axes}C", f"{axes}IO", f"N{axes}C")
    strides = strides or [1] * len(axes)
    return lax.conv_general_dilated(x, w, strides, padding, None, dilation, layouts, groups)


def transposed(y, w, shape, *options):
    return jax.linear_transpose(lambda x: conv(x, w, *options), jnp.zeros(shape, y.dtype))(y)[0]


def pool(x, op, window, strides, padding):
    start = -np.inf if op is lax.max else 0.0
    return lax.reduce_window(x, start, op, (1, *window, 1), (1, *strides, 1), padding)


def batch_norm(x, scale, bias):
    mean, variance, outputs = 0, 1, []
    for batch in (x, x * x):
        outputs.append(nn.standardize(batch, (0, 1)) * scale + bias)
        mean = lax.stop_gradient(0.9 * mean + 0.1 * batch.mean((0, 1)))
        variance = lax.stop_gradient(0.9 * variance + 0.1 * batch.var((0, 1)))
    last = nn.standardize(x, mean=mean, variance=variance) * scale + bias
    return flat([*outputs, mean, variance, last])


def heads(x, context, w, b, **options):
    parts = [(y @ w[i] + b[i]).reshape(2, -1, 2, 3) for i, y in enumerate([x, context, context])]
    return nn.dot_product_attention(*parts, **options).reshape(x.shape) @ w[3] + b[3]


def gru(start, xs, w_x, w_h, b_x, b_h):
    def step(h, x):
        (xr, xz, xn), (hr, hz, hn) = jnp.split(x @ w_x + b_x, 3, 1), jnp.split(h @ w_h + b_h, 3, 1)
        n = jnp.tanh(xn + nn.sigmoid(xr + hr) * hn)
        return (n + nn.sigmoid(xz + hz) * (h - n),) * 2

    return lax.scan(step, start, xs)


def lstm(start, xs, w_x, w_h, b):
    def step(state, x):
        i, f, g, o = jnp.split(x @ w_x + state[0] @ w_h + b, 4, 1)
        c = nn.sigmoid(f) * state[1] + nn.sigmoid(i) * jnp.tanh(g)
        h = nn.sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    return lax.scan(step, start, xs)


def descend(optimizer, *start):
    params = list(start)
    state = optimizer.init(params)
    for i in range(4):
        grads = [jnp.sin(params[0] * params[1]) + 1.5, params[1] - i]
        updates, state = optimizer.update(grads, state, params)
        params = optax.apply_updates(params, updates)
    moments = [leaf for leaf in jax.tree.leaves(state) if leaf.ndim > 0]
    return flat([params, jnp.asarray(4, start[0].dtype), moments])


NAMES = vars(jnp) | globals() | {"init": nn.initializers, "random": jax.random, "vmap": jax.vmap}


def evaluate(expression, inputs):
    def f(*arrays):
        given = dict(zip("abcde", arrays, strict=False))
        return eval(expression, NAMES, given | {"key": jax.random.key(7)})

    value, pullback = jax.vjp(f, *inputs)
    weights = ((np.arange(value.size) * 5 % 7 - 2.5) / 4).reshape(value.shape)
    return value, *pullback(jnp.asarray(weights, value.dtype))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("cases")
    subprocess.check_call([Path(os.environ["TENZR_BIN"], "nn_cases"), path])
    return path


def read(path):
    """Each case's JAX expression, and its lists of arrays: the inputs, and each mode's results."""
    file, lists = safe_open(path, "np"), defaultdict(lambda: defaultdict(list))
    for name in sorted(file.keys()):
        case, kind, _ = name.rsplit(" ", 2)
        lists[case][kind].append(file.get_tensor(name))
    return file.metadata(), lists


# float64 is for the cases with constants, which could have been rounded to float32 on the way.
@pytest.mark.parametrize(
    ("dtype", "tolerance", "chosen"),
    [("float32", 2e-5, ""), ("float64", 1e-10, r"elu|he_|LayerNorm|mask=\[|ClipBy|Decay")],
)
def test_cases(folder, dtype, tolerance, chosen):
    expressions, lists = read(folder / dtype)
    lists = {case: arrays for case, arrays in lists.items() if re.search(chosen, case)}
    inputs = {case: arrays.pop("input") for case, arrays in lists.items()}
    with jax.enable_x64(dtype == "float64"):
        expected = jax.jit(
            lambda given: {case: evaluate(expressions[case], given[case]) for case in given},
            compiler_options=QUICK,
        )(inputs)
    faults = []
    for case, modes in lists.items():
        for mode, results in modes.items():
            for i, (got, want) in enumerate(zip(results, expected[case], strict=True)):
                error = np.abs(got - np.asarray(want)).max() if got.shape == want.shape else np.inf
                if got.dtype != want.dtype or not error <= tolerance * max(1, np.abs(got).max()):
                    faults.append(f"{case}: result {i} in {mode} is {got.dtype}, off by {error}")
    assert not faults, "\n".join(faults)


def test_every_function_and_layer_has_a_case():
    code = Path(__file__).with_name("cases.cc").read_text()
    paths = [*HEADERS.glob("nn/*.h"), HEADERS / "optim/optimizers.h", HEADERS / "optim/schedules.h"]
    for path in paths:
        for name in re.findall(r"^(?:Array|Schedule|struct) (\w+)", path.read_text(), re.M):
            # Frozen has no formula of its own. tests/optim holds it against the plain optimiser.
            assert name.endswith(("Options", "Frozen")) or re.search(rf"\b{name}\b", code), name
