# SPDX-License-Identifier: Apache-2.0
# tenzr/nanobind.h, through user_extension.cc.

import gc
import weakref

import jax.numpy as jnp
import numpy as np
import pytest
import tenzr  # noqa: F401 (It loads the library that the extension needs.)
import user_extension as extension

X = np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float16, np.float64, np.complex64])
def test_memory_is_shared_both_ways(dtype):
    x = X.astype(dtype)
    result = extension.same(x)
    assert result.dtype == dtype and (result == x).all()
    assert np.shares_memory(result, x) and not result.flags.writeable
    assert np.shares_memory(extension.same(result), x)


def test_an_input_lives_as_long_as_a_result_that_shares_it():
    x = X.copy()
    reference, result = weakref.ref(x), extension.same(x)
    del x
    gc.collect()
    assert reference() is not None and (result == X).all()
    del result
    assert reference() is None


def test_other_layouts_and_libraries():
    misaligned = np.frombuffer(b"." + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    for x in (X.T, X[::-1, 1::2], misaligned, X[:0], np.array(2.0), jnp.asarray(X)):
        np.testing.assert_array_equal(extension.add(x, x), x + x, strict=True)
    assert [y.shape for y in extension.reversed([X, X[0]])] == [(4,), (3, 4)]
    np.testing.assert_allclose(extension.tanh(X), np.tanh(X), rtol=1e-6)


def test_errors_are_exceptions():
    for wrong in (None, "text", [1.0], X.astype(object), X.astype(">f4"), X.astype(np.longdouble)):
        with pytest.raises(TypeError, match="incompatible function arguments"):
            extension.same(wrong)
    negated = type("Negated", (np.ndarray,), {"is_neg": lambda self: True})
    for wrong in (np.ma.masked_less(X, 3), X.view(negated)):
        with pytest.raises(TypeError, match="incompatible function arguments"):
            extension.same(wrong)
    with pytest.raises(RuntimeError, match=r"f32\[3,4\] and f32\[4,3\]"):
        extension.add(X, X.T)
    with pytest.raises((RuntimeError, TypeError), match="holds nothing|empty|no value"):
        extension.empty()
    with pytest.raises(TypeError, match="bfloat16"):
        extension.narrowed(X)
