# SPDX-License-Identifier: Apache-2.0
# Calls the scientific library from Python, through the program `science`.

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file


@dataclass
class ScienceCall:
    name: str
    operands: Sequence[Any]
    mode: str = "cpu"  # A back end, or "eager".
    slopes: Sequence[int] = ()  # The operands to differentiate for, in turn.
    results: list[np.ndarray] = field(default_factory=list)
    us: float = 0


def run(programs: Path, calls: Sequence[ScienceCall], seconds: float = 0) -> None:
    """Fills in the results of each call, and its time if `seconds` is not 0."""
    listed = [
        {"id": f"{i}.", "name": call.name, "mode": call.mode, "slopes": list(call.slopes)}
        for i, call in enumerate(calls)
    ]
    arrays = {
        f"{i}.{j}": np.array(x, order="C")
        for i, call in enumerate(calls)
        for j, x in enumerate(call.operands)
    }
    with tempfile.TemporaryDirectory() as folder:
        save_file(arrays, f"{folder}/in", {"calls": json.dumps(listed)})
        subprocess.run(
            [programs / "science", f"{folder}/in", f"{folder}/out", str(seconds)], check=True
        )
        results = load_file(f"{folder}/out")
    for i, call in enumerate(calls):
        call.us = float(results.pop(f"{i}.us", 0))
        count = sum(name.startswith(f"{i}.") for name in results)
        call.results = [results[f"{i}.{j}"] for j in range(count)]
