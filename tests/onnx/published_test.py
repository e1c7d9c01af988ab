# SPDX-License-Identifier: Apache-2.0
# Published models against ONNX Runtime. `./run release-check models` runs this, and downloads them.

import os
import re
import subprocess
from pathlib import Path

import inference
import numpy as np
import published_models as models
import pytest
import safetensors.numpy
import torch

BIN = Path(os.environ["TENZR_BIN"])


def distance(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def check(file, inputs, folder):
    expected = inference.onnx_runtime(file, inputs)()
    command = inference.Command(BIN, file, inputs, folder)
    for math in ("strict", "fast"):
        actual = command.result("--math", math)
        assert actual.shape == expected.shape
        error = distance(actual, expected)
        print(f"{file.name} {inputs[0].shape} {math}: {error:.1e}")
        assert error < 1e-4


@pytest.mark.parametrize("shape", [(1, 16), (8, 64), (3, 37)], ids=str)
def test_minilm(shape, tmp_path):
    check(models.minilm_file(), models.minilm_inputs(*shape), tmp_path)


@pytest.mark.parametrize("batch", [1, 8])
@pytest.mark.parametrize("dynamo", [False, True])
def test_resnet(dynamo, batch, tmp_path):
    check(models.resnet_file(dynamo), models.resnet_inputs(batch), tmp_path)


@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.parametrize("name", models.OTHERS)
def test_other_models(name, dynamo, tmp_path):
    if name == "distilgpt2" and not dynamo:
        pytest.skip("TorchScript's exporter cannot export it")
    check(models.other_file(name, dynamo), [models.OTHERS[name][1]], tmp_path)


def test_quantised_minilm(tmp_path):
    """Rounding to 8 bits magnifies any difference, so both are held against the float model."""
    file, inputs = models.minilm_file("model_quantized"), models.minilm_inputs(3, 37)
    exact = inference.onnx_runtime(models.minilm_file(), inputs)()
    theirs = inference.onnx_runtime(file, inputs)()
    ours = inference.Command(BIN, file, inputs, tmp_path).result()
    print(f"from floats {distance(ours, exact):.3f}, and ORT {distance(theirs, exact):.3f}")
    print(f"from ORT {distance(ours, theirs):.3f}")
    assert distance(ours, exact) < 1.2 * distance(theirs, exact)


def test_the_gradient_of_minilm(tmp_path):
    inputs, module = models.minilm_inputs(2, 19), models.minilm()
    files = inference.Command(BIN, models.minilm_file(), inputs, tmp_path).files
    subprocess.run([BIN / "onnx_gradient", files[0], tmp_path / "out", *files[1:]], check=True)
    saved = safetensors.numpy.load_file(tmp_path / "out")
    module(*map(torch.from_numpy, inputs))[0].sin().sum().backward()
    ours, theirs = [], []
    for name, parameter in module.named_parameters():
        # The file's matrices are transposed and have lost their names, so they are found by value.
        turn = np.transpose if parameter.ndim == 2 and "embeddings" not in name else np.asarray
        value = turn(parameter.detach().numpy())
        (key,) = (key for key in saved if key[0] == "0" and np.array_equal(saved[key], value))
        ours.append(saved["1" + key[1:]].ravel())
        theirs.append(turn(parameter.grad.numpy()).ravel())
        if "word_embeddings" in name:
            # PyTorch leaves out the gradient of the padding token, which ONNX does not record.
            ours[-1][: value.shape[1]] = 0
    error = distance(np.concatenate(ours), np.concatenate(theirs))
    print(f"gradient: {error:.1e}")
    assert error < 1e-4


def test_resnet_as_a_library(tmp_path):
    (images,), file = models.resnet_inputs(1), models.resnet_file()
    flags = ["--shape", "input=1x3x224x224", "--name", "net", "--output", tmp_path]
    subprocess.run([BIN / "tenzr", "compile", file, *flags], check=True)
    (tmp_path / "main.c").write_text("""#include <stdio.h>
        #include "net.h"
        static _Alignas(64) char work[NET_WORK_BYTES];
        static float in[NET_IN0_SIZE], out[NET_OUT0_SIZE];
        int main(void) {
          return !fread(in, sizeof in, 1, stdin) || net(in, out, work) ||
                 !fwrite(out, sizeof out, 1, stdout);
        }""")
    subprocess.run(["cc", "main.c", "libnet.a", "-lm"], cwd=tmp_path, check=True)
    logits = np.frombuffer(
        subprocess.check_output(tmp_path / "a.out", input=images.tobytes()), np.float32
    )
    assert distance(logits, inference.onnx_runtime(file, [images])()[0]) < 1e-4


def test_the_example_embeds_as_transformers_does_and_learns():
    sentences = ["Héllo, unbelievably tokenised world!", "A cat sat on the 2nd mat."]
    words = models.transformers.AutoTokenizer.from_pretrained("Xenova/all-MiniLM-L6-v2")
    with torch.no_grad():
        a, b = (
            models.minilm()(**words(text, return_tensors="pt"))[0][0].mean(0) for text in sentences
        )
    printed = subprocess.check_output([BIN / "embeddings", *sentences], text=True)
    assert float(re.findall(r"-?\d\.\d+", printed)[1]) == pytest.approx(
        torch.cosine_similarity(a, b, 0).item(), abs=1e-3
    )
    losses = re.findall(r"loss (\S+)", subprocess.check_output([BIN / "embeddings"], text=True))
    assert float(losses[-1]) < 0.2 * float(losses[0])
