# SPDX-License-Identifier: Apache-2.0
"""The options that every entry point takes."""

import operator
from typing import Literal, SupportsIndex

from tenzr import _core

Math = Literal["strict", "fast"]
Precision = Literal["full", "bfloat16", "int8"]


def integer(name: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, SupportsIndex):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    number = operator.index(value)
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most}, got {number}")
    return number


def options(math: Math, precision: Precision, threads: int = 0) -> _core.Options:
    return _core.options(str(math), str(precision), integer("threads", threads, 0, 2**31 - 1))
