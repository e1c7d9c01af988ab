# SPDX-License-Identifier: Apache-2.0
# Holds the values, types and gradients of every public array function against JAX.

import json
import os
import re
import subprocess
from pathlib import Path

import jax
import jax.flatten_util
import jax.numpy as jnp
import jax.scipy.special
import numpy as np
import pytest

DATA = json.loads(subprocess.check_output(Path(os.environ["TENZR_BIN"], "array_cases")))
HEADERS = Path(__file__).parents[2] / "include/tenzr"
PREFIXES = {"i": "int", "u": "uint", "f": "float", "bf": "bfloat", "c": "complex"}
TOLERANCES = {"float16": 2e-2, "float32": 2e-5, "complex64": 2e-5, "float64": 1e-10}
# Hundreds of tiny programs are compiled, and each runs once.
QUICK = {"xla_backend_optimization_level": 0, "xla_cpu_use_fusion_emitters": False}


def dtype_of(name):
    return jnp.dtype(re.sub(r"^[a-z]+(?=\d)", lambda m: PREFIXES[m[0]], name))


def decode(array):
    return np.array(array["bytes"], np.uint8).view(dtype_of(array["dtype"])).reshape(array["shape"])


def odd(a, i):
    return jnp.where(i == 0, np.nan, jnp.where(i == 1, np.inf, jnp.where(i == -1, -np.inf, a)))


def narrow(x):
    return x.astype(np.int32) if x.dtype == np.uint32 else x


def widen(x):
    return x.astype(np.int32) if x.dtype == np.uint8 else x


NAMES = vars(jnp) | {"lax": jax.lax, "nn": jax.nn, "random": jax.random, "odd": odd}
NAMES |= {"special": jax.scipy.special, "ravel_pytree": jax.flatten_util.ravel_pytree}
NAMES |= {"narrow": narrow, "widen": widen, "__builtins__": {"bool": bool}}


def in_jax(case, i, j):
    """The case as a function of a, b and c that gives its value and, if wanted, its gradients."""

    def f(a, b, c):
        fixed = {"i": jnp.array(i), "j": jnp.array(j), "mask": i > 0, "key": jax.random.key(7)}
        return eval(case["jax"], NAMES, fixed | {"a": a, "b": b, "c": c})

    def with_gradients(*inputs):
        value, pullback = jax.vjp(f, *inputs)
        weights = ((np.arange(value.size) * 5 % 7 - 2.5) / 4).reshape(value.shape)
        return value, *pullback(jnp.asarray(weights, value.dtype))

    return with_gradients if "gradients" in case else lambda *inputs: (f(*inputs),)


def difference(case, expected):
    if "error" in case:
        return case["error"]
    ours = [decode(array) for array in (case["value"], *case.get("gradients", []))]
    coarsest = max(TOLERANCES.get(array.dtype.name, 0) for array in ours)
    for what, got, want in zip(("value", "d/da", "d/db", "d/dc"), ours, expected, strict=False):
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            return f"{what} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
        if not np.allclose(got, want, rtol=coarsest, atol=coarsest, equal_nan=True):
            return f"{what} is\n{got}\nnot\n{want}"
    return None


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", DATA["types"])
def test_cases(dtype):
    *inputs, i, j = map(decode, DATA["types"][dtype]["inputs"])
    # Without 64-bit types, JAX's defaults for indices and bare numbers are Tenzr's.
    with jax.enable_x64(dtype in ("i64", "u64", "f64")):
        cases, functions = [], []
        for case in DATA["types"][dtype]["cases"]:
            function = jax.jit(in_jax(case, i, j))
            try:
                function.trace(*inputs)
            except (TypeError, ValueError):
                assert dtype != "f32" or "error" in case, f"JAX refuses {case['jax']}"
                continue
            cases.append(case)
            functions.append(function)
        results = jax.jit(lambda *x: [f(*x) for f in functions], compiler_options=QUICK)(*inputs)
    faults = [(c["code"], difference(c, r)) for c, r in zip(cases, results, strict=True)]
    assert not (report := "\n".join(f"{code}: {fault}" for code, fault in faults if fault)), report


def test_every_public_function_has_a_case():
    code = " ".join(case["code"] for group in DATA["types"].values() for case in group["cases"])
    # The tests in `science` hold the rest against NumPy and SciPy.
    for path in ("bench/science/functions.cc", "tests/science/science_test.cc"):
        code += (HEADERS.parents[1] / path).read_text()
    paths = [*HEADERS.glob("ops/*.h"), *HEADERS.glob("random/*.h")]
    for path in [*paths, HEADERS / "frontend/array.h"]:
        text = re.sub(
            r"namespace [a-z:]*detail \{.*?\}  // namespace", "", path.read_text(), flags=re.S
        )
        returns = (
            r"^(?:  static |  \[\[nodiscard\]\] )?(?:Array|Key|bool|auto|std::\S+>|std::pair<.*>)"
        )
        for name in re.findall(returns + r" (\w+)\(", text, re.M):
            if name not in ("From", "Borrow", "FromData"):
                assert re.search(rf"\b{name}\b", code), f"{name} of {path.name} has no case"


def test_promotion():
    with jax.enable_x64():
        for a, b, result in DATA["promotion"]:
            assert jnp.promote_types(dtype_of(a), dtype_of(b)) == dtype_of(result), (a, b)


@pytest.mark.parametrize(("array", "text"), DATA["printed"], ids=range(len(DATA["printed"])))
def test_printing(array, text):
    assert text == str(decode(array))
