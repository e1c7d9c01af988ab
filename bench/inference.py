# SPDX-License-Identifier: Apache-2.0
# The inference part of compare.py: its cases, and the calls that run one in Tenzr and in each peer.

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import published_models as models
import torch
from tables import check, median_us, print_row

# Each has an ONNX file, the same model in PyTorch, and inputs.
Case = tuple[Callable[[], Path], Callable[..., torch.nn.Module], list[np.ndarray]]
CASES: dict[str, Case] = {
    "minilm_1x16": (models.minilm_file, models.minilm, models.minilm_inputs(1, 16)),
    "minilm_8x64": (models.minilm_file, models.minilm, models.minilm_inputs(8, 64)),
    "resnet18_1": (models.resnet_file, models.resnet, models.resnet_inputs(1)),
    "resnet18_8": (models.resnet_file, models.resnet, models.resnet_inputs(8)),
}
OTHER_CASES: dict[str, Case] = {
    name: (partial(models.other_file, name), lambda make=make: make().eval(), [example])
    for name, (make, example) in models.OTHERS.items()
}


class Command:
    """The tenzr command on one model, with its inputs saved in `folder`."""

    def __init__(self, programs: Path, model: Path, inputs: list[np.ndarray], folder: Path) -> None:
        self.program, self.folder, self.files = programs / "tenzr", folder, [model]
        for i, array in enumerate(inputs):
            self.files.append(folder / f"input{i}.npy")
            np.save(self.files[-1], array)

    def result(self, *flags: str) -> np.ndarray:
        command = [self.program, "run", *self.files, "--output", self.folder]
        subprocess.run([*map(str, command), *flags], check=True)
        return np.load(self.folder / "0.npy")

    def timing(self, seconds: float, *flags: str) -> dict[str, Any]:
        command = [self.program, "bench", *self.files, "--json", "--seconds", seconds]
        return json.loads(subprocess.check_output([*map(str, command), *flags]))


def onnx_runtime(model: Path, inputs: list[np.ndarray]) -> Callable[[], np.ndarray]:
    """With all its optimisations, on as many threads as OpenMP has."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feed = {port.name: array for port, array in zip(session.get_inputs(), inputs, strict=True)}
    return lambda: session.run(None, feed)[0]


def pytorch(module: torch.nn.Module, inputs: list[np.ndarray]) -> Callable[[], np.ndarray]:
    tensors = [torch.from_numpy(array) for array in inputs]

    @torch.inference_mode()
    def call() -> np.ndarray:
        result = module(*tensors)
        return (result[0] if isinstance(result, tuple) else result).numpy()

    return call


def time_case(
    name: str, programs: Path, backend: str, rounds: int, seconds: float, folder: Path
) -> dict[str, float]:
    """Prints one row. Returns the speed-up over ONNX Runtime in each mode."""
    file, module, inputs = (CASES | OTHER_CASES)[name]
    command = Command(programs, file(), inputs, folder)
    peers = {"ONNX Runtime": onnx_runtime(file(), inputs), "PyTorch": pytorch(module(), inputs)}
    modes = {mode: ["--backend", backend, "--math", mode] for mode in ("fast", "strict")}
    for mode, flags in modes.items():
        result = command.result(*flags)
        for peer, call in peers.items():
            check(f"{name}, {mode}", [result], peer, [call()])
    best, compile_ms = dict.fromkeys([*modes, *peers], np.inf), np.inf
    for _ in range(rounds):
        # Each mode follows a pause, in which the last peer's threads stop spinning.
        for (mode, flags), (peer, call) in zip(modes.items(), peers.items(), strict=True):
            time.sleep(0.1)
            row = command.timing(seconds, *flags)
            best[mode] = min(best[mode], row["median_us"])
            best[peer] = min(best[peer], median_us(call, seconds))
            if mode == "fast":
                compile_ms = min(compile_ms, row["compile_ms"])
    speedups = {mode: best["ONNX Runtime"] / best[mode] for mode in modes}
    print_row(name, *(us / 1e3 for us in best.values()), *speedups.values(), compile_ms)
    return speedups


def compare(programs: Path, names: list[str], backend: str, rounds: int, seconds: float) -> None:
    times = ["fast", "strict", "ORT", "PyTorch"]
    print_row("Inference, ms", *times, "ORT/fast", "ORT/strict", "compile ms")
    with tempfile.TemporaryDirectory() as folder:
        rows = [time_case(name, programs, backend, rounds, seconds, Path(folder)) for name in names]
    for mode in rows[0]:
        ratios = [row[mode] for row in rows]
        mean = statistics.geometric_mean(ratios)
        print(f"{mode} over ONNX Runtime: geometric mean {mean:.2f}, worst {min(ratios):.2f}")
    print()
