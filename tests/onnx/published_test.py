# SPDX-License-Identifier: Apache-2.0
# Published models against ONNX Runtime. `./run release-check models` runs this, and downloads them.

import os
from pathlib import Path

import inference
import numpy as np
import published_models as models
import pytest


def check(file, inputs, folder):
    expected = inference.onnx_runtime(file, inputs)()
    command = inference.Command(Path(os.environ["TENZR_BIN"]), file, inputs, folder)
    for math in ("strict", "fast"):
        actual = command.result("--math", math)
        assert actual.shape == expected.shape
        error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
        print(f"{file.name} {inputs[0].shape} {math}: {error:.1e}")
        assert error < 1e-4


@pytest.mark.parametrize("shape", [(1, 16), (8, 64), (3, 37)], ids=str)
def test_minilm(shape, tmp_path):
    check(models.minilm_file(), models.minilm_inputs(*shape), tmp_path)


@pytest.mark.parametrize("batch", [1, 8])
@pytest.mark.parametrize("dynamo", [False, True])
def test_resnet(dynamo, batch, tmp_path):
    check(models.resnet_file(dynamo), models.resnet_inputs(batch), tmp_path)
