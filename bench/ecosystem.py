# SPDX-License-Identifier: Apache-2.0
# The ecosystem part of compare.py: programs that were written for JAX, with no change.

import statistics
from pathlib import Path

import jax
from ecosystem_programs import CASES
from exported import Exported
from tables import print_row


def compare(programs: Path, folder: Path, rounds: int, seconds: float, math: str) -> None:
    print_row("Ecosystem, us", "Tenzr", "JAX", "speed-up", "compile ms", "JAX")
    speedups = []
    for name, make in CASES.items():
        with jax.enable_x64(name.endswith("f64")):
            program = Exported(name, *make(), programs / "tenzr", folder, math)
            turns = [program.turn(seconds) for _ in range(rounds)]
        ours, theirs, compile_ms = map(min, zip(*turns, strict=True))
        speedups.append(theirs / ours)
        print_row(name, ours, theirs, theirs / ours, compile_ms, program.jax_compile_ms)
    mean = statistics.geometric_mean(speedups)
    print(f"Over JAX: geometric mean {mean:.2f}, worst {min(speedups):.2f}\n")
