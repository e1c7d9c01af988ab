# SPDX-License-Identifier: Apache-2.0
# The chat example on a small random model, against the tokenizers package and NumPy.

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

WIDTH, HEADS, GROUPS, SIZE, HIDDEN, LAYERS = 64, 4, 2, 16, 96, 2
START, END = "<|im_start|>", "<|im_end|>"
SPECIAL = ["<|endoftext|>", START, END, "<file>"]
CONFIG = {
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_key_value_heads": GROUPS,
    "num_hidden_layers": LAYERS,
    "max_position_embeddings": 2048,
    "rms_norm_eps": 0.01,
    "rope_theta": 500,
    "tie_word_embeddings": True,
}
TEXT = "In 1969,  4 of them said it's 100 km to the <file> café. " * 3
# It has no token for the control character, as SmolLM2 has none for some bytes.
QUESTIONS = ["What is 1969 +  100?", "the\x04m <file>"]


@pytest.fixture(scope="module")
def tokenizer():
    result = Tokenizer(models.BPE())
    # Merges that are learnt across words and digits make any wrong cut show.
    result.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(vocab_size=150, special_tokens=SPECIAL)
    result.train_from_iterator([TEXT, QUESTIONS[0], "system\nuser\nassistant\n"], trainer)
    words = pre_tokenizers.ByteLevel(add_prefix_space=False)
    result.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Digits(True), words])
    return result


@pytest.fixture(scope="module")
def weights(tokenizer):
    layer = {"input_layernorm": [WIDTH], "post_attention_layernorm": [WIDTH]}
    layer |= {f"self_attn.{name}_proj": [WIDTH, WIDTH] for name in "qo"}
    layer |= {f"self_attn.{name}_proj": [GROUPS * SIZE, WIDTH] for name in "kv"}
    layer |= {f"mlp.{name}_proj": [HIDDEN, WIDTH] for name in ("gate", "up")}
    layer |= {"mlp.down_proj": [WIDTH, HIDDEN]}
    shapes = {f"layers.{i}.{name}": shape for i in range(LAYERS) for name, shape in layer.items()}
    shapes |= {"embed_tokens": [tokenizer.get_vocab_size(), WIDTH], "norm": [WIDTH]}
    rng = np.random.default_rng(0)
    arrays = {name: rng.normal("norm" in name, 0.2, shape) for name, shape in shapes.items()}
    for name in (name for name in arrays if re.search("mlp|o_proj", name)):
        arrays[name] = np.clip(np.round(arrays[name] * 16), -8, 7) / 16
        arrays[name][:, ::32] = -0.5
    return {name: array.astype(ml_dtypes.bfloat16) for name, array in arrays.items()}


def save_weights(weights, folder):
    named = {f"model.{name}.weight": array for name, array in weights.items()}
    save_file(named, folder / "model.safetensors")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tokenizer, weights):
    path = tmp_path_factory.mktemp("model")
    tokenizer.model.save(str(path))
    save_weights(weights, path)
    added = {i: {"content": token} for i, token in enumerate(SPECIAL)}
    (path / "tokenizer_config.json").write_text(json.dumps({"added_tokens_decoder": added}))
    (path / "config.json").write_text(json.dumps(CONFIG))
    return path


def rounded(matrix):
    """To 8-bit multiples of a bfloat16 scale for each 32 inputs."""
    groups = matrix.astype(np.float32).reshape(-1, 32)
    scale = (abs(groups).max(1, keepdims=True) / 127).astype(matrix.dtype).astype(np.float32)
    return (np.clip(np.round(groups / scale), -127, 127) * scale).reshape(matrix.shape)


def as_kept(weights, name):
    """The matrices that get 4 bits lie on such a grid already."""
    parts = {"int8": "embed|proj", "int4": "embed|[qkv]_proj"}.get(name, "^$")
    return {key: rounded(x) if re.search(parts, key) else x for key, x in weights.items()}


def logits(w, ids):
    """The model without a cache, in float64."""

    def linear(name, x):
        return x @ w[name].astype(float).T

    def norm(name, x):
        return x / np.sqrt((x**2).mean(1, keepdims=True) + 0.01) * w[name].astype(float)

    def heads(name, x):
        y = linear(name, x).reshape(len(ids), -1, SIZE).swapaxes(0, 1)
        return y.repeat(HEADS // len(y), 0)

    def turn(x):
        angles = np.outer(np.arange(len(ids)), 500.0 ** (-np.arange(0, SIZE, 2) / SIZE))
        turned = (x[..., : SIZE // 2] + 1j * x[..., SIZE // 2 :]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    x = w["embed_tokens"][ids].astype(float)
    for layer in (f"layers.{i}." for i in range(LAYERS)):
        y = norm(layer + "input_layernorm", x)
        q, k, v = (heads(f"{layer}self_attn.{name}_proj", y) for name in "qkv")
        p = np.tril(np.exp(turn(q) @ turn(k).mT / np.sqrt(SIZE)))
        mixed = (p / p.sum(2, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
        x = x + linear(layer + "self_attn.o_proj", mixed)
        y = norm(layer + "post_attention_layernorm", x)
        gate, up = (linear(f"{layer}mlp.{name}_proj", y) for name in ("gate", "up"))
        x = x + linear(layer + "mlp.down_proj", gate / (1 + np.exp(-gate)) * up)
    return linear("embed_tokens", norm("norm", x))


def answers(weights, tokenizer, tokens):
    ids, result = tokenizer.encode(f"{START}system\nthe{END}\n").ids, []
    for question in QUESTIONS:
        ids += tokenizer.encode(f"{START}user\n{question}{END}\n{START}assistant\n").ids
        result.append([])
        while len(result[-1]) < tokens:
            token = int(logits(weights, ids + result[-1])[-1].argmax())
            if token == tokenizer.token_to_id(END):
                break
            result[-1].append(token)
        ids += result[-1] + tokenizer.encode(END + "\n").ids
    return result


def run(folder, *arguments, status=0):
    command = [Path(os.environ["TENZR_BIN"], "chat"), "--model", folder, "--system", "the"]
    lines = "\n".join(QUESTIONS)
    result = subprocess.run([*command, *arguments], input=lines, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result.stderr if status else result.stdout


def printed_ids(folder, *arguments):
    return [[*map(int, line.split())] for line in run(folder, "--ids", *arguments).splitlines()]


@pytest.mark.parametrize("name", ["float32", "bfloat16", "int8", "int4"])
def test_a_conversation_equals_numpy(folder, tokenizer, weights, name):
    expected = answers(as_kept(weights, name), tokenizer, 8)
    assert len(set(sum(expected, []))) > 5
    flags = ["--weights", name, "--tokens", "8", "--exact"]
    assert printed_ids(folder, *flags) == expected


def test_an_answer_stops_at_the_end_token(folder, tokenizer, weights, tmp_path):
    # The end token gets a longer copy of the row of some token that the answer has.
    for token in answers(weights, tokenizer, 8)[0]:
        table = weights["embed_tokens"].copy()
        table[tokenizer.token_to_id(END)] = 1.5 * table[token]
        changed = weights | {"embed_tokens": table}
        expected = answers(changed, tokenizer, 8)
        if len(expected[0]) < 8:
            break
    assert len(expected[0]) < 8
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    save_weights(changed, tmp_path)
    assert printed_ids(tmp_path, "--tokens", "8", "--capacity", "128") == expected


def test_draws_follow_the_seed(folder):
    flags = ["--prompt", "the", "--tokens", "8", "--capacity", "30", "--temperature", "2"]
    a, b, c = (printed_ids(folder, *flags, "--seed", seed) for seed in "112")
    assert a == b != c


# The long window makes the cache grow. int8 also rounds the activations, and the cache.
@pytest.mark.parametrize(
    ("name", "size", "error"), [("bfloat16", 40, 1e-4), ("float32", 150, 1e-4), ("int8", 150, 0.02)]
)
def test_perplexity_equals_numpy(folder, tokenizer, weights, tmp_path, name, size, error):
    ids, surprises = tokenizer.encode(4 * TEXT).ids, []
    for window in (ids[start : start + size] for start in range(0, len(ids) - 1, size)):
        scores = logits(as_kept(weights, name), window[:-1])
        surprises += [*np.log(np.exp(scores).sum(1)) - scores[range(len(scores)), window[1:]]]
    (tmp_path / "text").write_text(4 * TEXT)
    flags = ["--perplexity", tmp_path / "text", "--window", str(size), "--weights", name]
    printed = run(folder, *flags).split()
    assert int(printed[3]) == len(surprises) > size
    assert float(printed[1]) == pytest.approx(np.exp(np.mean(surprises)), rel=error)


def test_speed_counts_each_matrix_once(folder, weights):
    printed = run(folder, "--speed", "--weights", "float32", "--capacity", "64", "--tokens", "3")
    size = 4 * sum(array.size for array in weights.values() if array.ndim == 2)
    assert re.fullmatch(rf"[\d.]+ tokens/s, [\d.]+ GB/s of {size / 1e6:.3f} MB.*\n", printed)


def test_what_does_not_fit_is_refused(folder, tmp_path):
    assert "raise --capacity" in run(folder, "--capacity", "8", status=1)
    assert "exceeds the model's 2048" in run(folder, "--capacity", "2049", status=1)
    assert "fewer than two tokens" in run(folder, "--perplexity", os.devnull, status=1)
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    for change, message in [
        ({"model_type": "gpt2"}, 'model_type must be "llama"'),
        ({"num_key_value_heads": 0}, "must be a positive integer"),
        ({"tie_word_embeddings": False}, "has no lm_head.weight"),
    ]:
        (tmp_path / "config.json").write_text(json.dumps(CONFIG | change))
        assert message in run(tmp_path, status=1)
