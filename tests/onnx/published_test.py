# SPDX-License-Identifier: Apache-2.0
# Published models against ONNX Runtime. `./run release-check models` runs this, and downloads them.

import os
import re
import subprocess
from pathlib import Path

import inference
import numpy as np
import onnx
import onnxruntime
import published_models as models
import pytest
import safetensors.numpy
import torch
import word_pieces
from graphs import parse, run
from huggingface_hub import hf_hub_download
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.optimizer import optimize_model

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


def onnx_runtime(file, inputs):
    session = onnxruntime.InferenceSession(file)
    names = [port.name for port in session.get_inputs()]
    return session.run(None, dict(zip(names, inputs, strict=True)))


def test_minilm_as_onnx_runtime_fuses_it(tmp_path):
    fused = optimize_model(str(models.minilm_file()), num_heads=12, hidden_size=384, opt_level=0)
    assert fused.get_fused_operator_statistics()["SkipLayerNormalization"] > 0
    fused.save_model_to_file(str(tmp_path / "fused.onnx"))
    inputs = [x.astype(np.int64) for x in models.minilm_inputs(3, 37)]
    check(tmp_path / "fused.onnx", inputs, tmp_path)


def test_minilm_in_four_bits(tmp_path):
    quantizer = MatMulNBitsQuantizer(onnx.load(models.minilm_file()), block_size=32)
    quantizer.process()
    quantizer.model.save_model_to_file(str(tmp_path / "narrow.onnx"))
    check(tmp_path / "narrow.onnx", models.minilm_inputs(3, 37), tmp_path)


def test_piper_without_its_noise(tmp_path):
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    phonemes = np.zeros((1, 121), np.int64)
    phonemes[0, 1::2] = np.random.default_rng(0).integers(14, 60, 60)
    inputs = [phonemes, np.array([121]), np.float32([0, 1, 0])]
    check(Path(hf_hub_download("rhasspy/piper-voices", name)), inputs, tmp_path)


def kokoro(name):
    """The model, and phonemes, a style and a speed for it."""
    rng = np.random.default_rng(0)
    phonemes = np.pad(rng.integers(43, 69, 18), 1)[None]
    inputs = [phonemes, np.float32(0.1 * rng.standard_normal((1, 256))), np.float32([1])]
    file = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", f"onnx/{name}.onnx")
    return onnx.load(file), inputs


def expose(model, *names):
    for name in names:
        model.graph.output.append(onnx.helper.make_tensor_value_info(name, 1, None))


def test_kokoro(tmp_path):
    """The phases of its source signal's spectrum depend on rounding. So the two are compared up to
    that spectrum, and then onwards from the same one."""
    model, inputs = kokoro("model")
    (join,) = (node for node in model.graph.node if node.name.endswith("generator/Concat_3"))
    expose(model, join.output[0])
    ours = run(tmp_path, model, inputs)
    theirs = onnx_runtime(tmp_path / "model.onnx", inputs)
    assert ours[0].std() == pytest.approx(theirs[0].std(), rel=0.2)
    assert distance(ours[1][:, :11], theirs[1][:, :11]) < 0.01  # The magnitudes.
    value = onnx.numpy_helper.from_array(theirs[1])
    join.CopyFrom(onnx.helper.make_node("Constant", [], join.output, value=value))
    error = distance(run(tmp_path, model, inputs)[0], theirs[0])
    print(f"Kokoro, from the same spectrum: {error:.1e}")
    assert error < 1e-4


def test_quantised_kokoro(tmp_path):
    """Both are held against the float model, on the phonemes' durations."""
    (exact, inputs), (model, _) = kokoro("model"), kokoro("model_quantized")
    for each in (exact, model):
        expose(each, "/encoder/Div_output_0")
    wanted = onnx_runtime(exact.SerializeToString(), inputs)
    ours = run(tmp_path, model, inputs)
    theirs = onnx_runtime(tmp_path / "model.onnx", inputs)
    errors = [distance(results[1], wanted[1]) for results in (ours, theirs)]
    print(f"durations from floats {errors[0]:.3f}, and ORT {errors[1]:.3f}")
    assert errors[0] < max(1.2 * errors[1], 0.15)
    assert ours[0].std() == pytest.approx(wanted[0].std(), rel=0.3)


def test_a_model_over_two_gigabytes_is_saved_with_external_data(tmp_path):
    model, path = parse("(int64 i) => (float[1024] y) { y = Gather(w, i) }"), tmp_path / "big.onnx"
    w = model.graph.initializer.add(name="w", dims=[2**19 + 1, 1024], data_type=1, data_location=1)
    w.external_data.add(key="location", value="big.onnx.data")
    path.write_bytes(model.SerializeToString())
    with open(tmp_path / "big.onnx.data", "wb") as data:
        data.seek(2**31)
        data.write(np.ones(1024, np.float32).tobytes())
    subprocess.run([BIN / "onnx_resave", path, path], check=True)
    (tmp_path / "big.onnx.data").unlink()
    last = [np.array(2**19)]
    assert (onnx_runtime(path, last)[0] == 2).all() and (run(tmp_path, path, last)[0] == 2).all()
    (tmp_path / "big.onnx.1.data").unlink()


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


def test_the_example_tokenises_as_tokenizers_does():
    file = Path(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "tokenizer.json"))
    vocabulary = [*word_pieces.load(file.parent).get_vocab()]
    pieces = [piece.removeprefix("##") for piece in sorted(vocabulary)]
    texts = word_pieces.SENTENCES + word_pieces.gibberish(5000, pieces + word_pieces.PIECES * 200)
    word_pieces.check(file.parent, texts + word_pieces.in_words(range(1, 0x110000)))


def test_the_example_embeds_as_transformers_does_and_learns():
    sentences = ["Héllo, unbelievably tokenised world!", "[A cat, 猫, [PAD] sat on the 2nd mat]"]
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
