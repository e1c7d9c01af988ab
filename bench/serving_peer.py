# SPDX-License-Identifier: Apache-2.0
# What serving.cc does, on ONNX Runtime. It is a process of its own, so that its memory shows.

import json
import os
import re
import sys
import time
from pathlib import Path

import numpy as np


def megabytes(field: str) -> float:
    return 1.024e-3 * int(
        re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    )


def inputs_of(kind: str, size: int, last: list[np.ndarray]) -> list[np.ndarray]:
    positions = np.arange(size)[None]
    if kind == "minilm":
        return [positions + 1000, 0 * positions + 1, 0 * positions]
    if kind == "resnet":
        return [np.ones((1, 3, size, 480 - size), np.float32)]
    cache = [np.zeros((1, 12, 1, 64), np.float32)] * 12 if size == 1 else last[1:]
    return [np.full((1, 1), 1000 + size), *cache]


def main(kind: str, path: str, *sizes: str) -> None:
    of_python = megabytes("VmRSS")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    times = [time.perf_counter()]
    session = onnxruntime.InferenceSession(path, options)
    names = [port.name for port in session.get_inputs()]
    results: list[np.ndarray] = []
    for _ in range(3):
        total = 0.0
        for size in map(int, sizes):
            results = session.run(
                None, dict(zip(names, inputs_of(kind, size, results), strict=True))
            )
            total += float(np.square(results[0]).sum())
        times.append(time.perf_counter())
    peak = megabytes("VmHWM") - of_python
    print(json.dumps({"seconds": np.diff(times).tolist(), "total": total, "peak": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
