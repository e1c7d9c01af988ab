# SPDX-License-Identifier: Apache-2.0
"""load: ONNX models and StableHLO programs as functions of NumPy arrays."""

import os
import re
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from tenzr import _core
from tenzr._options import Math, Precision, integer, options


class Model:
    """What `load` returns. It is compiled on the first call with each set of shapes.

    `input_names` and `output_names` are those of an ONNX graph, in its order. For StableHLO they
    are None.
    """

    def __init__(
        self,
        function: _core.Function,
        input_names: list[str] | None = None,
        output_names: list[str] | None = None,
    ) -> None:
        self._run = function.run
        self.input_names = None if input_names is None else tuple(input_names)
        self.output_names = None if output_names is None else tuple(output_names)

    def __call__(self, /, *arrays: ArrayLike, **named: ArrayLike) -> list[NDArray[Any]]:
        """Takes the inputs in order, or those of an ONNX model by name, and gives the outputs."""
        if named:
            arrays += self._in_order(len(arrays), named)
        return self._run([x if type(x) is np.ndarray else as_array(x) for x in arrays])

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Model cannot be pickled or copied; call tenzr.load in each process")

    def _in_order(self, given: int, named: dict[str, ArrayLike]) -> tuple[ArrayLike, ...]:
        if self.input_names is None:
            raise TypeError("the inputs of a StableHLO program have no names; pass them in order")
        wanted = self.input_names[given:]
        if named.keys() != set(wanted):
            raise TypeError(
                f"the model's inputs are {list(self.input_names)}, but it got {given} by position "
                f"and {list(named)} by name"
            )
        return tuple(named[name] for name in wanted)


def as_array(value: object) -> NDArray[Any]:
    """Shares the memory of a JAX array or a PyTorch tensor that is on the CPU."""
    if isinstance(value, np.ndarray) and isinstance(value, np.ma.MaskedArray):
        raise TypeError("a masked array would lose its mask; pass array.filled() instead")
    if isinstance(value, dict):
        raise TypeError("an input is a dict; to pass inputs by name, write model(**inputs)")
    return np.asarray(value)


def load(
    source: str | os.PathLike[str],
    *,
    math: Math = "strict",
    precision: Precision = "full",
    threads: int = 0,
    seed: int = 0,
) -> Model:
    """Reads an ONNX model from a path that ends in .onnx, or StableHLO from any other path.

    `source` may also be StableHLO's text itself. `math`, `precision` and `threads` are as for
    `jit`, and `seed` is that of an ONNX model's random ops. Raises Error for a file that is damaged
    or has an op that Tenzr lacks, and OSError for one that cannot be read.
    """
    chosen = options(math, precision, threads)
    seed = integer("seed", seed, -(2**63), 2**63 - 1)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"load takes a path or StableHLO text, got {type(source).__name__}")
    if isinstance(source, str) and "func.func" in source and "{" in source:
        return Model(_of_stablehlo(source.encode(), chosen))
    path = Path(source)
    if path.suffix.lower() == ".onnx":
        path.open("rb").close()
        return Model(*_core.of_onnx(os.fsencode(path), chosen, seed))
    try:
        return Model(_of_stablehlo(path.read_bytes(), chosen))
    except _core.Error as error:
        note = (
            "" if path.suffix == ".mlir" else " (it was read as StableHLO, not being a .onnx file)"
        )
        raise _core.Error(f"{path}: {error}{note}") from None


def _of_stablehlo(text: bytes, chosen: _core.Options) -> _core.Function:
    # Symbolic sizes come from the inputs, so such a program is imported when it is called.
    if re.search(rb"tensor<[0-9x]*\?", text):
        return _core.of_symbolic_stablehlo(text, chosen)
    return _core.of_stablehlo(text, chosen, False)
