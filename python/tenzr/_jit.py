# SPDX-License-Identifier: Apache-2.0
"""The cache and the call path of tenzr.jit."""

import collections
import contextlib
import functools
import inspect
import operator
from collections.abc import Callable, Iterable
from typing import Any

import jax
import numpy as np

# JAX has no public names for the settings that jax.jit traces again for, such as x64, or for the
# test of whether it is tracing.
from jax._src.config import trace_context
from jax._src.core import trace_state_clean
from tenzr import _core
from tenzr._tracing import JAX_TYPES, UnderTransformation, lower, name_of, unwrap

# The most signatures that one function keeps. The one that was used longest ago goes first.
MAX_SIGNATURES = 512

Statics = tuple[tuple[int | str, type, Any], ...]


class StaticArguments:
    """As in jax.jit, if only numbers or only names are given, the signature gives the others."""

    def __init__(
        self,
        function: Callable[..., Any],
        numbers: int | Iterable[int] | None,
        names: str | Iterable[str] | None,
    ) -> None:
        listed = () if numbers is None else numbers if np.iterable(numbers) else [numbers]
        self.numbers = tuple(operator.index(number) for number in listed)
        self.names = (names,) if isinstance(names, str) else tuple(names or ())
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            return
        either = {i: p.name for i, p in enumerate(parameters) if p.kind is p.POSITIONAL_OR_KEYWORD}
        if numbers is None:
            self.numbers = tuple(i for i, name in either.items() if name in self.names)
        elif names is None:
            self.names = tuple(name for i, name in either.items() if i in self.numbers)

    def split(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Statics, tuple[tuple[Any, ...], dict[str, Any]]]:
        """The static values by their places, and the arguments with None in those places."""
        positional, named = list(args), dict(kwargs)
        places: list[Any] = [i % len(args) for i in self.numbers if -len(args) <= i < len(args)]
        statics = []
        for place in places + [name for name in self.names if name in kwargs]:
            if isinstance(place, int):
                value, positional[place] = args[place], None
            else:
                value, named[place] = kwargs[place], None
            try:
                hash(value)
            except TypeError:
                raise ValueError(
                    f"static argument {place} must be hashable, got {type(value).__name__}"
                ) from None
            # 1, 1.0 and True are equal, but give different programs.
            statics.append((place, type(value), value))
        return tuple(statics), (tuple(positional), named)


def _call_with(
    function: Callable[..., Any], statics: Statics, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    positional = list(args)
    for place, _, value in statics:
        if isinstance(place, int):
            positional[place] = value
        else:
            kwargs[place] = value
    return function(*positional, **kwargs)


@functools.cache
def _tree_of_arrays(count: int) -> Any:
    """The structure of so many arrays by position, which then need no flattening."""
    return jax.tree_util.tree_structure(((0,) * count, {}))


def compiled(
    function: Callable[..., Any],
    static_argnums: int | Iterable[int] | None,
    static_argnames: str | Iterable[str] | None,
    options: _core.Options,
) -> Callable[..., Any]:
    """The result is a plain function, so it can be a method, and is pickled by its name."""
    name_of(function)  # This refuses what is not a function.
    static = StaticArguments(function, static_argnums, static_argnames)
    has_statics = bool(static.numbers or static.names)
    # This also checks the static arguments against the signature.
    on_jax: Any = jax.jit(function, static_argnums=static.numbers, static_argnames=static.names)
    # It has no lock, which a fork could leave held. Threads that race each trace the function, and
    # then share the first entry, so it is compiled once.
    cache: collections.OrderedDict[Any, Any] = collections.OrderedDict()
    latest: tuple[Any, Any] = (None, None)
    flatten, signature = jax.tree_util.tree_flatten, _core.signature

    def find(key: Any, leaves: list[Any]) -> Any:
        entry = cache.get(key)
        if entry is not None:
            with contextlib.suppress(KeyError):  # Another thread may have dropped it.
                cache.move_to_end(key)
            return entry
        if jax.config.jax_disable_jit:  # type: ignore[attr-defined]
            return None
        _, kinds, tree, statics, _ = key
        bound = functools.partial(_call_with, function, statics)
        lowered = lower(function, bound, tree, leaves, kinds)
        with lowered.explaining_errors():
            run = _core.of_stablehlo(lowered.text, options, True).run
        entry = run, lowered.restorers, lowered.result_tree.unflatten
        entry = cache.setdefault(key, entry)
        if len(cache) > MAX_SIGNATURES:
            cache.popitem(last=False)
        return entry

    @functools.wraps(function, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal latest
        if not trace_state_clean():
            return on_jax(*args, **kwargs)
        statics: Statics = ()
        kinds: tuple[Any, ...] = ()
        leaves = [*args]
        types = None if kwargs or has_statics else signature(leaves, JAX_TYPES)
        try:
            if types is not None:
                tree = _tree_of_arrays(len(args))
            else:
                dynamic = args, kwargs
                if has_statics:
                    statics, dynamic = static.split(args, kwargs)
                leaves, tree = flatten(dynamic)
                types = signature(leaves, JAX_TYPES)
                if types is None:
                    kinds = unwrap(leaves, tree)
                    types = signature(leaves, JAX_TYPES)
            key = (types, kinds, tree, statics, trace_context())
            # Most calls repeat the last signature, and need no hash.
            known, entry = latest
            if key != known:
                entry = find(key, leaves)
                latest = key, entry
        except UnderTransformation:
            entry = None
        if entry is not None:
            run, restorers, unflatten = entry
            try:
                results = run(leaves)
            except _core.Error as error:
                # Only JAX can run a callback that was reached. The program is pure, and so may
                # start again.
                if "has reached a callback" not in str(error):
                    raise
            else:
                for i, restore in restorers:
                    results[i] = restore(results[i])
                return unflatten(results)
        return on_jax(*args, **kwargs)

    def clear_cache() -> None:
        nonlocal latest
        latest = None, None
        cache.clear()
        on_jax.clear_cache()

    vars(call).update(clear_cache=clear_cache)
    return call
