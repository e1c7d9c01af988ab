# SPDX-License-Identifier: Apache-2.0
# The cases of compare.py's inference part, and the calls that run one in Tenzr and in each peer.

import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import published_models as models
import torch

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
