# SPDX-License-Identifier: Apache-2.0
# A JAX function as it runs on XLA, and as the tenzr command runs its text.

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from tables import TOLERANCE, median_us


class Exported:
    """It keeps its files in `folder`, and exits if the two results differ."""

    def __init__(
        self,
        name: str,
        f: Callable[..., Any],
        arguments: Sequence[Any],
        tenzr: Path,
        folder: Path,
        math: str = "strict",
    ) -> None:
        leaves, tree = jax.tree.flatten(arguments)
        self.tenzr, self.flags, self.inputs = tenzr, ["--math", math], jax.device_put(leaves)
        jitted = jax.jit(
            lambda *x: jax.tree.leaves(f(*jax.tree.unflatten(tree, x))), keep_unused=True
        )
        lowered = jitted.lower(*self.inputs)
        start = time.perf_counter()
        lowered.compile()
        self.jax_compile_ms = 1e3 * (time.perf_counter() - start)
        self.call = lambda: jax.block_until_ready(jitted(*self.inputs))
        self.files = [folder / "program.mlir"]
        self.files[0].write_text(lowered.as_text())
        for i, array in enumerate(self.inputs):
            self.files.append(folder / f"input{i}.npy")
            np.save(self.files[-1], array)
        subprocess.run([tenzr, "run", *self.files, *self.flags, "--output", folder], check=True)
        # Some results are all rounding error, so they are judged together.
        theirs = np.concatenate([np.ravel(x) for x in self.call()])
        ours = np.concatenate(
            [np.load(folder / f"{i}.npy").ravel() for i in range(len(self.call()))]
        )
        if not np.linalg.norm(ours - theirs) <= TOLERANCE * np.linalg.norm(theirs):
            sys.exit(f"{name}: the result differs from JAX's")

    def turn(self, seconds: float) -> tuple[float, float, float]:
        """The microseconds of a call on Tenzr and on JAX, and Tenzr's milliseconds to compile."""
        command = [
            self.tenzr,
            "bench",
            *self.files,
            *self.flags,
            "--json",
            "--seconds",
            str(seconds),
        ]
        ours = json.loads(subprocess.check_output([*map(str, command)]))
        return ours["median_us"], median_us(self.call, seconds), ours["compile_ms"]
