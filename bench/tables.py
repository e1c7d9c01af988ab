# SPDX-License-Identifier: Apache-2.0
# What the parts of the comparison share: timing a call, checking a result and printing a row.

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

TOLERANCE = 1e-3

Call = Callable[[], Any]


def median_us(call: Call, seconds: float) -> float:
    times: list[float] = []
    call()
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times) < 3:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times)


def check(
    name: str,
    ours: Sequence[np.ndarray],
    peer: str,
    theirs: Sequence[Any],
    parameters: Sequence[np.ndarray] = (),
) -> None:
    """A training step's results after its loss are held to their change from `parameters`."""
    for i, (actual, expected) in enumerate(zip(ours, map(np.asarray, theirs), strict=True)):
        if actual.shape != expected.shape:
            sys.exit(f"{name}: a result has shape {actual.shape}, and {peer}'s {expected.shape}")
        error = np.linalg.norm(actual.astype(np.float64) - expected)
        before = parameters[i - 1] if parameters and i > 0 else np.zeros(1)
        rounding = np.finfo(before.dtype).eps * np.linalg.norm(before)
        allowed = TOLERANCE * np.linalg.norm(expected - before) + rounding
        allowed *= actual.dtype.kind == "f"
        if not error <= allowed:
            sys.exit(f"{name}: a result is {error:.1e} from {peer}'s; {allowed:.1e} is allowed")


def print_row(name: str, *cells: str | float | None) -> None:
    def text(cell: str | float | None) -> str:
        if cell is None or isinstance(cell, str):
            return cell or ""
        return f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2}f}"

    print(f"{name:24}" + "".join(f"{text(cell):>12}" for cell in cells), flush=True)
