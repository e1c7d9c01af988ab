# SPDX-License-Identifier: Apache-2.0
# tenzr.jit against jax.jit.

import collections
import dataclasses
import enum
import functools
import gc
import inspect
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.experimental
import jax.numpy as jnp
import numpy as np
import pytest
import tenzr
from tenzr import _jit
from tenzr._tracing import DTYPES

X = np.random.default_rng(0).standard_normal((20, 30)).astype(np.float32)
enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64
Pair = collections.namedtuple("Pair", "first second")


@functools.partial(jax.tree_util.register_dataclass, data_fields=["value"], meta_fields=["power"])
@dataclasses.dataclass
class Powered:
    value: object
    power: int


def assert_same(ours, theirs):
    assert jax.tree.structure(ours) == jax.tree.structure(theirs)
    for a, b in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        assert type(a) is np.ndarray and (a.shape, a.dtype) == (b.shape, b.dtype)
        if a.dtype.kind in "biu":
            np.testing.assert_array_equal(a, b)
        else:
            wide = np.complex128
            np.testing.assert_allclose(a.astype(wide), np.asarray(b, wide), rtol=1e-5, atol=1e-5)


def check(f, *args, **kwargs):
    assert_same(tenzr.jit(f)(*args, **kwargs), jax.jit(f)(*args, **kwargs))


def counted(f, **options):
    """The compiled function, and a list that grows with each trace."""
    traces = []

    @functools.wraps(f)
    def noting(*args, **kwargs):
        traces.append(None)
        return f(*args, **kwargs)

    return tenzr.jit(noting, **options), traces


def test_trees_and_keywords():
    def f(tree, pair, *, scale, nothing=None):
        return {"b": [tree["x"] * scale, None], "a": Pair(pair.second, tree["y"][0].sum()), "c": ()}

    check(f, {"y": [X], "x": jnp.asarray(X)}, Pair(1, X[0]), scale=2.5, nothing=None)


def test_no_arguments_no_results_and_unused_arguments():
    check(lambda: (jnp.arange(3), 2.0, True))
    check(lambda x: None, X)
    check(lambda unused, x, also: x + 1, X, X[0], 3)
    check(lambda x: (x + 1, x.sum()), np.zeros((0, 3), np.float32))


@pytest.mark.parametrize("x64", [False, True])
def test_every_dtype(x64):
    arrays = [np.arange(600).astype(jnp.dtype(name)) for name in [*DTYPES, "longlong"]]
    with enable_x64(x64):
        check(lambda arrays: [x[::-1] for x in arrays], arrays)


@pytest.mark.parametrize("x64", [False, True])
def test_numbers_are_weak_and_numpy_scalars_are_not(x64):
    level = enum.IntEnum("Level", "low")
    with enable_x64(x64):
        numbers = [2, 0.1, True, 1j, np.float32(2), np.float64(2), np.int8(2), level.low]
        numbers += [jnp.asarray(2.0), jnp.float32(2)]
        for x in (X.astype(np.float16), np.arange(3, dtype=np.int8)):
            check(lambda x, numbers: [x * number for number in numbers], x, numbers)


def test_an_integer_that_does_not_fit_is_refused():
    f = tenzr.jit(lambda n: n + 1)
    assert f(1) == 2
    with pytest.raises(OverflowError, match="int32"):
        f(2**31)


def test_one_trace_for_each_signature():
    def doubled(x):
        return jax.tree.map(lambda a: a * np.float16(2), x)

    f, traces = counted(doubled)
    different = [X, X.T, X[0], X.astype(np.int32), [X], (X,), {"a": X}, {"b": X}, 1.0, 1, True]
    different += [np.float32(1), jnp.asarray(1.0), Powered(X, 2), Powered(X, 3)]
    theirs = jax.jit(doubled)
    for x in different * 2:
        assert_same(f(x), theirs(x))
    for x in (X + 1, jnp.asarray(X), 2.0, jnp.float32(3)):
        f(x)
    assert len(traces) == len(different)


def test_the_signature_used_longest_ago_is_dropped(monkeypatch):
    monkeypatch.setattr(_jit, "MAX_SIGNATURES", 2)
    f, traces = counted(lambda x: x)
    for size in (1, 2, 1, 3, 1):
        f(X[:size])
    assert len(traces) == 3
    f(X[:2])
    assert len(traces) == 4


def test_jaxs_configuration_is_part_of_the_signature():
    f, third = tenzr.jit(lambda x: x / 3), np.ones(2)
    assert f(third).dtype == np.float32
    with enable_x64(True):
        assert f(third)[0] == 1 / 3
    assert f(third).dtype == np.float32

    def draw():
        return jax.random.bits(jax.random.key(0), (4,))

    ours = tenzr.jit(draw)
    for partitionable in (True, False):
        with jax.threefry_partitionable(partitionable):
            assert_same(ours(), draw())


@pytest.mark.parametrize("how", [{"static_argnums": 1}, {"static_argnames": "n"}])
def test_static_arguments(how):
    f, traces = counted(lambda x, n=1: x * n if n else x, **how)
    x = np.arange(3, dtype=np.int32)
    for _ in range(2):
        results = [f(x, 2), f(x, n=3), f(x, 2.0), f(x, None), f(x)]
    assert [(y[1], y.dtype.kind) for y in results] == [*zip((2, 3, 2, 1, 1), "iifii", strict=True)]
    assert len(traces) == 5
    with pytest.raises(ValueError, match="static argument 1 must be hashable, got list"):
        f(x, [1])


def test_static_arguments_from_the_end_and_out_of_range():
    f = tenzr.jit(lambda *args: getattr(jnp, args[-1])(args[0]), static_argnums=(-1,))
    assert_same([f(X, "sin"), f(X, "cos")], [np.sin(X), np.cos(X)])
    with pytest.raises(ValueError, match="static_argnums"):
        tenzr.jit(lambda x: x, static_argnums=3)


@pytest.mark.parametrize("impl", ["threefry2x32", "rbg"])
def test_typed_keys_go_in_and_come_out(impl):
    def f(keys):
        return jax.random.split(keys[1]), jax.random.uniform(keys[0], (5,))

    keys = jax.random.split(jax.random.key(7, impl=impl))
    (our_keys, ours), (their_keys, theirs) = tenzr.jit(f)(keys), f(keys)
    assert our_keys.dtype == their_keys.dtype and (our_keys == their_keys).all()
    assert_same(ours, theirs)


def test_a_key_and_its_data_are_different_signatures():
    f, key = tenzr.jit(lambda key: key.ndim), jax.random.key(0)
    assert (f(key), f(jax.random.key_data(key)), f(key)) == (0, 1, 0)


def test_the_gradient_with_respect_to_an_integer():
    slopes = tenzr.jit(jax.grad(lambda p: p[0] * p[1].sum(), allow_int=True))((2.0, np.arange(3)))
    assert slopes[0] == 3 and (slopes[1].dtype, slopes[1].shape) == (jax.dtypes.float0, (3,))


def test_any_layout_of_an_input():
    f = tenzr.jit(lambda x: x * 2 + 1)
    misaligned = np.frombuffer(b"." + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    shifted = np.frombuffer(b"...." + X.tobytes(), np.float32, offset=4).reshape(X.shape)
    wide, row = np.repeat(X, 2, axis=1), np.broadcast_to(X[0], X.shape)
    subclass = X.view(np.recarray)
    for x in (
        misaligned,
        shifted,
        X[::-1, ::-1],
        np.asfortranarray(X),
        wide[:, ::2],
        row,
        subclass,
    ):
        np.testing.assert_array_equal(f(x), x * 2 + 1)
    for x in (X.astype(">f4"), X.astype(np.float64)):
        np.testing.assert_array_equal(f(x), X * 2 + 1)


def test_jax_arrays_of_every_kind():
    f, x = tenzr.jit(lambda x: x * 2), jnp.asarray(X)
    for y in 2 * [x, x.T, x[0, 0], x[:0], x > 0, x.astype(jnp.bfloat16), jnp.asarray(2.0), x + 1j]:
        assert_same(f(y), y * 2)


def test_results_share_memory_with_nothing():
    def f(x):
        doubled = 2 * x
        return x, x.reshape(-1), doubled, doubled, jnp.asarray(X), jnp.zeros(X.shape)

    compiled, x = tenzr.jit(f), X.copy()
    expected = [np.array(y) for y in f(X)]
    first = compiled(x)
    x[:] = 7
    for result, wanted in zip(first, expected, strict=True):
        np.testing.assert_array_equal(result, wanted)
        result[:] = -1
    assert (x == 7).all()
    second = compiled(X.copy())
    del compiled, first
    gc.collect()
    assert_same(list(second), expected)


def test_an_input_that_changes_in_place_is_read_again():
    f, weights = tenzr.jit(lambda x, w: x @ w), np.ones((256, 256), np.float32)
    for value in range(1, 5):
        weights[:] = value
        assert (f(np.ones((64, 256), np.float32), weights) == 256 * value).all()


def test_large_arrays_are_not_copied():
    import tracemalloc

    f, x = tenzr.jit(lambda x: x + 1), np.ones(1 << 20, np.float32)
    for argument in (x, jnp.asarray(x)):
        f(argument)
        tracemalloc.start()
        result = f(argument)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < x.nbytes / 100 and result[-1] == 2


def test_nothing_keeps_an_input_or_a_function_alive():
    def f(x):
        return x

    compiled, x = tenzr.jit(f), X.copy()
    result = compiled(x)
    references = [weakref.ref(each) for each in (x, compiled)]
    del x, compiled
    gc.collect()
    assert [reference() for reference in references] == [None, None] and (result == X).all()


def test_closed_over_arrays():
    large, key = np.random.default_rng(1).standard_normal((30, 400)), jax.random.key(3)
    on_jax = jnp.asarray(large)
    check(lambda x: (x @ large + x @ on_jax, jax.random.uniform(key, (2,))), X / 10)


def test_loops_and_linear_algebra():
    def f(x):
        matrix = x @ x.T + 30 * jnp.eye(20)
        _, sums = jax.lax.scan(lambda total, row: (total + row, total.sum()), x[0], x / 10)
        return sums, jnp.linalg.solve(matrix, x), jnp.linalg.eigvalsh(matrix)

    check(f, X)


@pytest.mark.skipif(not hasattr(jax.lax.linalg, "ormqr"), reason="this JAX has no ormqr")
def test_a_lapack_call_that_jax_does_not_export_by_default():
    check(lambda x: jax.scipy.linalg.qr_multiply(x.T, x[:, :1].T @ x, mode="right")[0], X[:3, :5])


def test_matrices_that_are_large_enough_for_lapack():
    def f(x):
        q, r = jnp.linalg.qr(x)
        u, s, vh = jnp.linalg.svd(x, full_matrices=False)
        return q @ r, u * s @ vh

    x = np.random.default_rng(2).standard_normal((300, 200))
    with enable_x64(True):
        assert_same(tenzr.jit(f)(x), (x, x))


@tenzr.jit(math="fast", precision="full", threads=1)
def decorated(x, y=2):
    """Scales."""
    return x * y


def test_it_behaves_as_a_function():
    class Layer:
        @tenzr.jit(static_argnums=0)
        def apply(self, x):
            return x + 1

    assert (decorated.__doc__, str(inspect.signature(decorated))) == ("Scales.", "(x, y=2)")
    assert pickle.loads(pickle.dumps(decorated))(3) == 6
    assert Layer().apply(1) == 2
    assert tenzr.jit(functools.partial(jax.jit(jnp.add), 1))(2) == 3


def test_the_math_option_reaches_the_compiler():
    assert np.isnan(tenzr.jit(lambda x: x * 0)(np.inf))
    assert tenzr.jit(lambda x: x * 0, math="fast")(np.inf) == 0


def test_threads_share_one_function():
    f = tenzr.jit(lambda x, k: (x * k).sum(0))

    def work(k):
        x = np.ones((2 + k % 3, 500), np.float32)
        return all((f(x, k) == len(x) * k).all() for _ in range(200))

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(12)))


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda x: jnp.linalg.eig(x[:, :20]), r"uses eig at .*jit_test.py:\d+: .*lapack_sgeev"),
        (lambda x: jax.pure_callback(np.sin, X, x), "uses pure_callback"),
        (lambda x: jax.debug.print("{}", x), "uses debug_(print|callback)"),
        (lambda x: jax.ffi.ffi_call("my_kernel", X)(x), "uses (ffi_call .*@)?my_kernel"),
        (lambda x: x.astype(jnp.float8_e4m3fn), "f8E4M3FN is not supported"),
    ],
)
def test_an_op_that_cannot_run_is_named(f, message):
    with pytest.raises(tenzr.Error, match=f"Tenzr cannot run <lambda>.*{message}"):
        tenzr.jit(f)(X)


@pytest.mark.skipif(not hasattr(jax, "new_ref"), reason="this JAX has no mutable arrays")
def test_a_mutable_array_is_refused_unless_it_is_local():
    def local(x):
        ref = jax.new_ref(x)
        ref[0] += 1
        return ref[...]

    check(local, X)
    outer = jax.new_ref(jnp.zeros(()))
    with pytest.raises(tenzr.Error, match="closes over a mutable array"):
        tenzr.jit(lambda x: x + outer[...])(X)
    with pytest.raises(TypeError, match="argument 0 has the type .*Ref"):
        tenzr.jit(lambda ref: ref[...])(outer)


def test_bad_arguments_are_named():
    f = tenzr.jit(lambda *args, **kwargs: 0)
    with pytest.raises(TypeError, match=r"argument 1\['mode'\] has the type str.*static_argnums"):
        f(X, {"mode": "same"})
    for dtype in (object, str, np.longdouble, jnp.float8_e5m2, "datetime64[s]"):
        with pytest.raises(TypeError, match="argument data has the dtype"):
            f(data=np.zeros(2, dtype))
    with pytest.raises(TypeError, match="masked array"):
        f(np.ma.masked_less(X, 0))
    deleted = jnp.ones(3)
    deleted.delete()
    with pytest.raises(RuntimeError, match="deleted"):
        f(deleted)
    with pytest.raises(ZeroDivisionError):
        tenzr.jit(lambda x: 1 / 0)(X)
    with pytest.raises(tenzr.Error, match="out of memory"):
        tenzr.jit(lambda x: x + jnp.zeros((1 << 24, 1 << 24)))(1.0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"math": "quick"}, "math must be 'strict' or 'fast', got 'quick'"),
        ({"precision": 16}, "precision must be 'full', 'bfloat16' or 'int8', got '16'"),
        ({"threads": -1}, "threads must be from 0"),
        ({"threads": 1.5}, "threads must be an integer"),
    ],
)
def test_bad_options_are_refused_at_once(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tenzr.jit(**options)


def test_only_a_function_is_taken():
    with pytest.raises(TypeError, match="expected a function, got NoneType"):
        tenzr.jit(None)
