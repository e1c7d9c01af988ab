# SPDX-License-Identifier: Apache-2.0
# Requests of changing sizes, from a cold start, through plain Jit and through ONNX Runtime.

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import published_models as models
from tables import check, print_row

PEER = [sys.executable, Path(__file__).with_name("serving_peer.py")]
CASES = {
    "minilm": (models.minilm_file, np.random.default_rng(1).integers(8, 129, 100)),
    "resnet": (models.resnet_of_any_size_file, np.random.default_rng(1).integers(160, 321, 100)),
    "decoder": (models.decoder_file, np.arange(1, 129)),
}


def report_of(*command: Any) -> dict[str, Any]:
    return json.loads(subprocess.check_output([*map(str, command)]))


def compare(programs: Path, rounds: int, math: str) -> None:
    print_row("Serving", "cold s", "ORT", "warm s", "ORT", "peak MB", "ORT", "new ms", "new MB")
    for kind, (make, sizes) in CASES.items():
        commands = [programs / "serving", kind, make(), math], [*PEER, kind, make()]
        runs = [[report_of(*one, *sizes) for one in commands] for _ in range(rounds)]
        ours, theirs = zip(*runs, strict=True)
        check(kind, [np.array(ours[0]["total"])], "ONNX Runtime", [theirs[0]["total"]])
        times = [min(run["seconds"][i] for run in side) for i in (0, -1) for side in (ours, theirs)]
        firsts = np.sort(np.unique(sizes, return_index=True)[1])[1:]
        calls = np.min([run["calls"] for run in ours], axis=0)
        extra_ms = 1e3 * np.median((calls[0] - calls[-1])[firsts])
        growth = np.median(np.diff(ours[0]["megabytes"])[firsts - 1])
        print_row(kind, *times, ours[0]["peak"], theirs[0]["peak"], extra_ms, growth)
    print()
