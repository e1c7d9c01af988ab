# SPDX-License-Identifier: Apache-2.0
# The types of the extension module, which module.cc defines.

from typing import Any

from numpy.typing import NDArray

version: str

class Error(RuntimeError): ...
class Options: ...

class Function:
    def run(self, inputs: list[Any], /) -> list[NDArray[Any]]: ...

def options(math: str, precision: str, threads: int, /) -> Options: ...
def signature(leaves: list[Any], jax_types: set[type], /) -> bytes | None: ...
def of_stablehlo(text: bytes, options: Options, converts: bool, /) -> Function: ...
def of_symbolic_stablehlo(text: bytes, options: Options, /) -> Function: ...
def of_onnx(
    path: bytes, options: Options, seed: int, /
) -> tuple[Function, list[str], list[str]]: ...
def export_library(
    text: bytes,
    folder: bytes,
    name: str,
    options: Options,
    target: str,
    cpu: str,
    casadi: bool,
    casadi_int: str,
    /,
) -> None: ...
