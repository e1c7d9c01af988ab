# SPDX-License-Identifier: Apache-2.0
# Writing small ONNX models, and running them with the command.

import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

COMMAND = Path(os.environ["TENZR_BIN"], "tenzr")


def parse(graph, opset=17, **initializers):
    """From ONNX's text format: `graph` is a signature and a body."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> test {graph}')
    for name, value in initializers.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    return model


def tenzr(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True)


def save_inputs(folder, inputs):
    paths = [folder / f"input{i}.npy" for i in range(len(inputs))]
    for path, array in zip(paths, inputs, strict=True):
        np.save(path, array)
    return paths


class Refused(Exception):
    pass


def run(folder, model, inputs=(), *flags):
    """The outputs of a model, or of the file at that path. Raises Refused with any error."""
    path = model if isinstance(model, Path) else folder / "model.onnx"
    if path is not model:
        path.write_bytes(model.SerializeToString())
    outputs = folder / "outputs"
    result = tenzr("run", path, *save_inputs(folder, inputs), "--output", outputs, *flags)
    if result.returncode == 1:
        raise Refused(result.stderr)
    assert result.returncode == 0, result.stderr
    return [np.load(outputs / f"{i}.npy") for i in range(len(list(outputs.iterdir())))]
