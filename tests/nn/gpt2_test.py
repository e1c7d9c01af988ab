# SPDX-License-Identifier: Apache-2.0
# The gpt2 example on a small random model, against the tokenizers package and NumPy.

import functools
import http.server
import json
import os
import random
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

WIDTH, HEADS, LAYERS, POSITIONS = 24, 3, 2, 1024
END = "<|endoftext|>"
# Contractions; letters, digits and marks of several scripts; every kind of space; and controls.
PIECES = [
    *"'s 't 're 've 'm 'll 'd 'S ' ’s the aaa I 7 2024 ² ½ Ⅷ ٣ . ?! _ - <| |>".split(),
    *"é e\u0301 ß Ж ǅ ʰ 語 の 한 ก\u0e34 क\u093f ש 𝒜 😀 👩\u200d🔬 \ufeff \ufffd \xad".split(),
    *"     \t\n\r\x0b\x0c\x1c\x1f\x7f\x85\xa0\u1680\u180e\u2003\u200b\u2028\u202f\u3000",
]


def gibberish(seed, count):
    return "".join(random.Random(seed).choices(PIECES, k=count))


@pytest.fixture(scope="module")
def tokenizer():
    result = Tokenizer(models.BPE())
    # Merges that are learnt across words make any wrong cut between words show.
    result.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(
        vocab_size=4000, special_tokens=[END], initial_alphabet=pre_tokenizers.ByteLevel.alphabet()
    )
    result.train_from_iterator((gibberish(seed, 10) for seed in range(5000)), trainer)
    result.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    result.decoder = decoders.ByteLevel()
    return result


@pytest.fixture(scope="module")
def weights(tokenizer):
    shapes = {"wte.weight": (tokenizer.get_vocab_size(), WIDTH), "wpe.weight": (POSITIONS, WIDTH)}
    parts = {"ln_1": [1], "ln_2": [1], "attn.c_attn": [1, 3], "attn.c_proj": [1, 1]}
    parts |= {"mlp.c_fc": [1, 4], "mlp.c_proj": [4, 1]}
    layers = {f"h.{i}.{name}": sizes for i in range(LAYERS) for name, sizes in parts.items()}
    for name, sizes in (layers | {"ln_f": [1]}).items():
        shapes[name + ".weight"] = [WIDTH * size for size in sizes]
        shapes[name + ".bias"] = WIDTH * sizes[-1]
    rng = np.random.default_rng(0)
    arrays = {name: rng.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    # With small biases, the next token depends on those before.
    return {name: x / 4 if "bias" in name else x + ("ln_" in name) for name, x in arrays.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tokenizer, weights):
    path = tmp_path_factory.mktemp("model")
    tokenizer.model.save(str(path))
    save_file(weights, path / "model.safetensors")
    config = {"n_embd": WIDTH, "n_head": HEADS, "n_layer": LAYERS, "layer_norm_epsilon": 0.01}
    (path / "config.json").write_text(json.dumps(config))
    return path


def next_token(w, ids):
    """The model without a cache, in float64."""

    def linear(name, x):
        return x @ w[name + ".weight"] + w[name + ".bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 0.01)
        return x * w[name + ".weight"] + w[name + ".bias"]

    x = w["wte.weight"][ids].astype(float) + w["wpe.weight"][: len(ids)]
    for block in (f"h.{i}." for i in range(LAYERS)):
        parts = linear(block + "attn.c_attn", norm(block + "ln_1", x))
        q, k, v = parts.reshape(len(ids), 3, HEADS, -1).transpose(1, 2, 0, 3)
        p = np.tril(np.exp(q @ k.mT / np.sqrt(WIDTH / HEADS)))
        mixed = (p / p.sum(2, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
        x = x + linear(block + "attn.c_proj", mixed)
        y = linear(block + "mlp.c_fc", norm(block + "ln_2", x))
        y = y / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3)))
        x = x + linear(block + "mlp.c_proj", y)
    return int(np.argmax(w["wte.weight"] @ norm("ln_f", x)[-1]))


def run(*arguments, **environment):
    command = [Path(os.environ["TENZR_BIN"], "gpt2"), *arguments]
    return subprocess.run(command, capture_output=True, env=os.environ | environment)


def output(folder, prompt, tokens, *more):
    result = run("--model", folder, "--prompt", prompt, "--tokens", str(tokens), *more)
    assert result.returncode == 0, result.stderr
    return result.stdout.decode().removesuffix("\n")


def test_tokens_equal_those_of_tokenizers(folder, tokenizer):
    texts = [gibberish(-seed, 300) for seed in range(1, 13)] + ["a" * 999, f"a {END} b{END}", "  "]
    for text in texts:
        assert [*map(int, output(folder, text, 0, "--ids").split())] == tokenizer.encode(text).ids
    assert output(folder, texts[0], 0) == texts[0]


@pytest.mark.parametrize("prompt", ["", "Ж 語's 😀", gibberish(1, 200)], ids=len)
def test_greedy_text_equals_numpy(folder, tokenizer, weights, prompt):
    ids = tokenizer.encode(prompt or END).ids
    for _ in range(12):
        ids.append(next_token(weights, ids))
    assert len(set(ids[-12:])) > 3
    assert output(folder, prompt, 12) == tokenizer.decode(ids)


def test_stops_at_the_end_of_text_and_reads_prefixed_halves(folder, tokenizer, weights, tmp_path):
    ids, table = tokenizer.encode("the").ids, weights["wte.weight"].copy()
    table[tokenizer.token_to_id(END)] = 2 * table[next_token(weights, ids)]
    changed = weights | {"wte.weight": table}
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    halves = {"transformer." + name: array.astype(np.float16) for name, array in changed.items()}
    save_file(halves, tmp_path / "model.safetensors")
    printed = output(tmp_path, "the", 9, "--ids").split()
    assert [*map(int, printed)] == [*ids, tokenizer.token_to_id(END)]


def test_draws_follow_the_seed(folder):
    a, b, c = (output(folder, "I", 8, "--temperature", "2", "--seed", seed) for seed in "112")
    assert a == b != c


def test_downloads_once_and_keeps_no_partial_file(folder, tmp_path):
    served = shutil.copytree(folder, tmp_path / "hub/org/tiny/resolve/main")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "hub")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        settings["XDG_CACHE_HOME"] = str(tmp_path / "cache")
        missing = run("--hub", "org/none", **settings)
        assert missing.returncode == 1 and b"cannot download" in missing.stderr
        assert not list(tmp_path.glob("cache/*/*/*"))
        for _ in range(2):
            result = run("--hub", "org/tiny", "--prompt", "the", "--tokens", "0", **settings)
            assert result.stdout == b"the\n"
            shutil.rmtree(served, ignore_errors=True)
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("vocab.json", "{", "vocab.json does not hold a JSON object"),
        ("vocab.json", '{"!": 7}', "vocab.json has no valid id for '!'"),
        ("merges.txt", "", "cannot read merges"),
        ("config.json", '{"activation_function": "relu"}', "activation_function must be"),
        ("config.json", '{"n_embd": 24, "n_head": 0}', "n_head must be a positive integer"),
        ("config.json", '{"n_embd": 24, "n_head": 5, "n_layer": 2}', "n_head must divide"),
        ("config.json", '{"n_embd": 24, "n_head": 3, "n_layer": 3}', "has no h.2.ln_1"),
        ("config.json", None, "cannot open"),
        ("model.safetensors", "cut", "too short to be a safetensors file"),
    ],
)
def test_a_damaged_file_is_named(folder, tmp_path, name, contents, message):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(name))
    if contents is not None:
        (tmp_path / name).write_text(contents)
    result = run("--model", tmp_path)
    assert result.returncode == 1 and message in result.stderr.decode()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--prompt", b"caf\xe9"], b"not UTF-8"), (["--tokens", "1024"], b"exceed the model's 1024")],
)
def test_a_bad_request_is_refused(folder, arguments, message):
    result = run("--model", folder, *arguments)
    assert result.returncode == 1 and message in result.stderr and not result.stdout
