# SPDX-License-Identifier: Apache-2.0
"""From a JAX function and its arguments to StableHLO whose inputs and results are plain arrays."""

import contextlib
import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.export
import jax.ffi
import numpy as np
from tenzr._core import Error
from tenzr._model import as_array

NUMBERS = (bool, int, float, complex)
DTYPES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64
    float16 bfloat16 float32 float64 complex64 complex128""".split()
# JAX's name for the custom call of a callback.
CALLBACK = "xla_ffi_python_cpu_callback"


class UnderTransformation(Exception):
    """The function's arguments, or values that it closes over, are being traced by JAX."""


@dataclasses.dataclass
class Lowered:
    name: str
    text: bytes
    result_tree: Any
    # For each result that is not a plain array, its position and what restores it.
    restorers: list[tuple[int, Callable[[Any], Any]]]

    @contextlib.contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Replaces a place in the text, which the user never sees, by the op and its source."""
        try:
            yield
        except Error as error:
            found = re.search(r"(\d+):\d+: (.*)", str(error), re.DOTALL)
            if found is None or not str(error).startswith("FromStablehlo"):
                raise
            origin = _origin(self.text.decode(), int(found[1]))
            raise Error(f"Tenzr cannot run {self.name}{origin}: {found[2]}") from None


def _origin(text: str, line: int) -> str:
    """JAX's name for the op on this line, and the innermost frame that made it."""
    locations = dict(re.findall(r"(?m)^(#loc\d+) = (.*)", text))
    location = "".join(text.split("\n")[line - 1 : line])
    op = ""
    while (found := re.search(r"#loc\d+", location)) and found[0] in locations:
        location = locations.pop(found[0])
        if named := re.match(r'loc\("(?:.*/)?([^"/]+)"\(', location):
            op = op or f", which uses {named[1]}"
        elif source := re.match(r'loc\("(.*)":(\d+)', location):
            return f"{op} at {source[1]}:{source[2]}"
    return op


def _is_key(dtype: Any) -> bool:
    return dtype is not None and jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key)


# isinstance(leaf, jax.Array) alone takes as long as a small call, so each type is looked at once.
_UNWRAPPERS: dict[type, Callable[[Any], tuple[Any, Any]]] = {}
# The classes of JAX's plain arrays that have been seen. _core.signature unwraps those itself.
JAX_TYPES: set[type] = set()


def _unwrapper(leaf: Any) -> Callable[[Any], tuple[Any, Any]] | None:
    if isinstance(leaf, jax.core.Tracer):
        raise UnderTransformation
    if isinstance(leaf, jax.Array):
        if _is_key(leaf.dtype):
            return lambda x: (np.asarray(jax.random.key_data(x)), x.aval)
        JAX_TYPES.add(type(leaf))
        return lambda x: (np.asarray(x), x.weak_type)
    if type(leaf) in (np.ndarray, *NUMBERS):
        return lambda x: (x, False)
    if hasattr(type(leaf), "__array__"):
        return lambda x: (as_array(x), getattr(x, "weak_type", False))
    for number in NUMBERS:
        if isinstance(leaf, number):
            return lambda x: (number(x), getattr(x, "weak_type", False))  # noqa: B023
    return None


def unwrap(leaves: list[Any], tree: Any) -> tuple[Any, ...]:
    """Makes each leaf a NumPy array or a Python number, in place, and returns what that lost.

    For a typed PRNG key that is its abstract value, and for any other leaf whether it was weak.
    """
    kinds = []
    for i, leaf in enumerate(leaves):
        unwrapper = _UNWRAPPERS.get(type(leaf))
        if unwrapper is None:
            unwrapper = _unwrapper(leaf)
            if unwrapper is None:
                what = f"the type {type(leaf).__name__}, and is not an array; if it is a setting, "
                what += "close over it, or give jit static_argnums or static_argnames"
                raise _refusal(tree, i, what)
            _UNWRAPPERS[type(leaf)] = unwrapper
        leaves[i], kind = unwrapper(leaf)
        kinds.append(kind)
    return tuple(kinds) if any(kinds) else ()


def _refusal(tree: Any, position: int, what: str) -> TypeError:
    arguments = tree.unflatten(range(tree.num_leaves))
    group, argument, *path = jax.tree_util.tree_flatten_with_path(arguments)[0][position][0]
    name = argument.key if group.idx == 1 else argument.idx
    return TypeError(f"argument {name}{jax.tree_util.keystr(tuple(path))} has {what}")


def _spec(leaf: Any, kind: Any, tree: Any, position: int) -> jax.ShapeDtypeStruct:
    if type(leaf) in NUMBERS:
        shape, dtype, is_weak = (), np.dtype(type(leaf)), type(leaf) is not bool
    else:
        shape, dtype, is_weak = leaf.shape, leaf.dtype, kind is True
    if dtype.name not in DTYPES:
        raise _refusal(tree, position, f"the dtype {dtype}, which Tenzr does not have")
    dtype = jax.dtypes.canonicalize_dtype(jax.numpy.dtype(dtype.name))
    return jax.ShapeDtypeStruct(shape, dtype, weak_type=is_weak)


def _key_wrapper(key: Any) -> Callable[[Any], Any]:
    impls = []
    jax.eval_shape(lambda traced: impls.append(jax.random.key_impl(traced)), key)
    return functools.partial(jax.random.wrap_key_data, impl=impls[0])


@functools.cache
def _callback_without_code() -> tuple[Any, Any]:
    """The primitive of jax.pure_callback, and a lowering that leaves out its Python function.

    Export refuses the usual one. The importer takes a callback in a branch, and fails if it runs.
    """
    (equation,) = jax.make_jaxpr(lambda: jax.pure_callback(bool, np.array(False)))().eqns
    rule = jax.ffi.ffi_lowering(CALLBACK)
    return equation.primitive, lambda context, *operands, **_: rule(context, *operands)


def lower(
    function: Any, call: Callable[..., Any], tree: Any, leaves: list[Any], kinds: tuple[Any, ...]
) -> Lowered:
    """Traces call(args, kwargs), which calls `function`. `tree` is the structure of that pair."""
    name = name_of(function)
    kinds = kinds or (False,) * len(leaves)
    specs = [_spec(leaf, kinds[i], tree, i) for i, leaf in enumerate(leaves)]
    wrappers = {
        i: _key_wrapper(jax.ShapeDtypeStruct(kind.shape, kind.dtype))
        for i, kind in enumerate(kinds)
        if not isinstance(kind, bool)
    }
    lowered = Lowered(name, b"", None, [])

    def flat(*leaves: Any) -> list[Any]:
        inputs = [wrappers[i](x) if i in wrappers else x for i, x in enumerate(leaves)]
        results, lowered.result_tree = jax.tree_util.tree_flatten(call(*tree.unflatten(inputs)))
        lowered.restorers = []
        for i, result in enumerate(results):
            dtype = getattr(result, "dtype", None)
            if _is_key(dtype):
                results[i] = jax.random.key_data(result)
                lowered.restorers.append((i, _key_wrapper(result)))
            elif dtype == jax.dtypes.float0:  # The gradient with respect to an integer.
                results[i] = jax.numpy.zeros(result.shape, bool)
                lowered.restorers.append((i, lambda x: np.zeros(x.shape, jax.dtypes.float0)))
        return results

    # JAX's errors then point to the user's function.
    flat.__name__ = flat.__qualname__ = name
    vars(flat).update(__signature__=inspect.signature(flat), __wrapped__=function)
    jitted = jax.jit(flat, keep_unused=True)
    jaxpr = jitted.trace(*specs).jaxpr
    # The tracers and mutable arrays that a function closes over are constants or further inputs.
    hidden = jaxpr.in_avals[: len(jaxpr.in_avals) - len(specs)]
    outer = [*hidden, *(variable.aval for variable in jaxpr.jaxpr.constvars)]
    if any(not isinstance(aval, jax.core.ShapedArray) for aval in outer):
        raise Error(
            f"Tenzr cannot run {name}, which closes over a mutable array (jax.new_ref); "
            "pass its value as an argument, and return the new one"
        )
    if hidden or any(isinstance(x, jax.core.Tracer) for x in jaxpr.consts):
        raise UnderTransformation
    # Unlike lower(), this keeps captured arrays in the text in every version of JAX. Which custom
    # calls can run is for the importer to say, though JAX 0.6 does not know "ALL".
    export = jax.export.export(
        jitted,
        platforms=["cpu"],
        disabled_checks=[*map(jax.export.DisabledSafetyCheck.custom_call, ("ALL", CALLBACK))],
        _override_lowering_rules=(_callback_without_code(),),
    )
    try:
        lowered.text = export(*specs).mlir_module().encode()
    except (NotImplementedError, ValueError) as error:
        ops = re.findall(r"\b((?:io|debug)_callback|debug_print)\[", str(jaxpr))
        ops += re.findall(r"custom_call @([\w.$]+)", str(error))
        ops = ops or re.findall("host_callbacks", str(error))
        if not ops:
            raise
        raise Error(
            f"Tenzr cannot run {name}, which uses {', '.join(sorted(set(ops)))}: it calls code "
            "outside the program; remove that step, or do it outside the function"
        ) from error
    return lowered


def name_of(function: Any) -> str:
    if not callable(function):
        raise TypeError(f"expected a function, got {type(function).__name__}")
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))


def lower_example(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Lowered:
    """The same for positional arguments, whose leaves may also be jax.ShapeDtypeStruct."""
    leaves, tree = jax.tree_util.tree_flatten((arguments, {}))
    for i, leaf in enumerate(leaves):
        if not isinstance(leaf, jax.ShapeDtypeStruct):
            continue
        if any(jax.export.is_symbolic_dim(size) for size in leaf.shape):
            raise _refusal(tree, i, f"the symbolic shape {leaf.shape}; a library has fixed sizes")
        zero = jax.numpy.zeros((), leaf.dtype)
        leaves[i] = jax.numpy.full(leaf.shape, zero.item() if leaf.weak_type else zero)
    try:
        return lower(function, lambda args, _: function(*args), tree, leaves, unwrap(leaves, tree))
    except UnderTransformation:
        raise Error("export_library cannot take values that JAX is tracing") from None
