# SPDX-License-Identifier: Apache-2.0
"""jit and export_library. They import JAX when they are called, so the rest works without it."""

import functools
import importlib.util
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, ParamSpec, overload

from tenzr import _core
from tenzr._options import Math, Precision, options

P = ParamSpec("P")


def _require_jax(user: str) -> None:
    if importlib.util.find_spec("jax") is None:
        raise ModuleNotFoundError(f"tenzr.{user} needs JAX: pip install jax", name="jax")


@overload
def jit(
    function: Callable[P, Any],
    /,
    *,
    static_argnums: int | Iterable[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    math: Math = "strict",
    precision: Precision = "full",
    threads: int = 0,
) -> Callable[P, Any]: ...


@overload
def jit(
    *,
    static_argnums: int | Iterable[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    math: Math = "strict",
    precision: Precision = "full",
    threads: int = 0,
) -> Callable[[Callable[P, Any]], Callable[P, Any]]: ...


def jit(
    function: Any = ...,
    /,
    *,
    static_argnums: int | Iterable[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    math: Math = "strict",
    precision: Precision = "full",
    threads: int = 0,
) -> Any:
    """Like jax.jit, but the function runs on Tenzr and returns trees of NumPy arrays.

    JAX traces `function` on the first call with each signature: the arguments' structure, shapes,
    dtypes and static values, and JAX's configuration. That call raises Error, with the op's name,
    if Tenzr cannot run the program. Without `function`, this returns a decorator.

    With math="fast", arithmetic may be rewritten as if it were exact. `precision` says what large
    float32 products may be narrowed to. `threads` is the most that a call uses, where 0 means
    OMP_NUM_THREADS or else every core.
    """
    _require_jax("jit")
    from tenzr._jit import compiled

    decorate = functools.partial(
        compiled,
        static_argnums=static_argnums,
        static_argnames=static_argnames,
        options=options(math, precision, threads),
    )
    return decorate if function is ... else decorate(function)


def export_library(
    function: Callable[..., Any],
    example_args: Sequence[Any],
    folder: str | os.PathLike[str],
    name: str,
    *,
    target: str = "native",
    cpu: str = "default",
    math: Math = "strict",
    precision: Precision = "full",
    casadi: bool = False,
    casadi_int: Literal["long long", "int"] = "long long",
) -> None:
    """Writes a JAX function into `folder` as a C library that needs only libm.

    The files are NAME.h and libNAME.a, or NAME.c with target="c". The C function takes the leaves
    of the arguments and then those of the result, in JAX's order. `example_args` gives the
    arguments' shapes and dtypes, as arrays or as jax.ShapeDtypeStruct. The other options are those
    of `tenzr compile`.
    """
    _require_jax("export_library")
    from tenzr._tracing import lower_example

    chosen = options(math, precision)
    if not isinstance(example_args, tuple | list):
        raise TypeError(
            "example_args must be a tuple of the function's arguments, such as (x,), "
            f"got {type(example_args).__name__}"
        )
    path = os.fsencode(folder)
    lowered = lower_example(function, tuple(example_args))
    with lowered.explaining_errors():
        _core.export_library(
            lowered.text, path, name, chosen, target, cpu, bool(casadi), casadi_int
        )
