# SPDX-License-Identifier: Apache-2.0
"""Times tenzr.jit beside jax.jit, on the smallest call and on an MJX humanoid's step.

The tenzr package must be importable. This fails if a call adds more than MOST_OVERHEAD_US, if the
humanoid gains less than LEAST_SPEEDUP, or if its result differs from JAX's.
"""

import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import tenzr
from ecosystem_programs import mjx_humanoid
from tables import TOLERANCE

MOST_OVERHEAD_US = 5
LEAST_SPEEDUP = 5
TURNS = 9


def microseconds(calls: list[Callable[[], Any]], number: int) -> list[float]:
    """The median time of each call. They take turns, so that a slow spell hits them all."""
    for call in calls:
        call()
    turns = [[timeit.timeit(call, number=number) for call in calls] for _ in range(TURNS)]
    return [1e6 * statistics.median(times) / number for times in zip(*turns, strict=True)]


def smallest_call() -> float:
    ours, theirs = tenzr.jit(lambda x: x + 1), jax.jit(lambda x: x + 1)
    x = np.ones(4, np.float32)
    placed = jax.device_put(x)
    times = microseconds(
        [lambda: ours(x), lambda: ours(placed), lambda: theirs(placed).block_until_ready()], 5000
    )
    print(
        "x + 1 on 4 elements: {:.2f} us from a NumPy array, {:.2f} us from a JAX array; "
        "jax.jit {:.2f} us".format(*times)
    )
    return max(times[:2])


def humanoid() -> float:
    step, placed = mjx_humanoid(1)
    state = jax.device_get(placed)
    theirs, strict, fast = jax.jit(step), tenzr.jit(step), tenzr.jit(step, math="fast")
    expected = np.concatenate(theirs(*placed))
    for ours in (strict, fast):
        error = np.linalg.norm(np.concatenate(ours(*state)) - expected)
        if not error <= TOLERANCE * np.linalg.norm(expected):
            sys.exit("the humanoid's step differs from JAX's")
    on_jax, on_strict, on_fast = microseconds(
        [
            lambda: jax.block_until_ready(theirs(*placed)),
            lambda: strict(*state),
            lambda: fast(*state),
        ],
        100,
    )
    print(
        f"MJX humanoid step: jax.jit {on_jax:.0f} us; tenzr.jit {on_strict:.0f} us "
        f"({on_jax / on_strict:.1f}x), with fast maths {on_fast:.0f} us ({on_jax / on_fast:.1f}x)"
    )
    return on_jax / on_strict


def main() -> None:
    overhead, speedup = smallest_call(), humanoid()
    if overhead > MOST_OVERHEAD_US:
        sys.exit(f"a call takes more than {MOST_OVERHEAD_US} us")
    if speedup < LEAST_SPEEDUP:
        sys.exit(f"the humanoid is less than {LEAST_SPEEDUP} times as fast as on JAX")


if __name__ == "__main__":
    main()
