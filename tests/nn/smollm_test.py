# SPDX-License-Identifier: Apache-2.0
# The chat example on the published SmolLM2, against transformers in float32.
# `./run release-check models` runs this, and downloads the model.

import os
import subprocess
from pathlib import Path

import pytest
import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

FILES = ["config.json", "tokenizer*.json", "vocab.json", "merges.txt", "model.safetensors"]
FOLDER = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=FILES)
MODEL = AutoModelForCausalLM.from_pretrained(FOLDER, dtype=torch.float32).eval()
TOKENIZER = PreTrainedTokenizerFast(tokenizer_file=f"{FOLDER}/tokenizer.json")
TEXT = (Path(__file__).parents[2] / "LICENSE").read_text()[:3000]


def chat(*arguments):
    command = [Path(os.environ["TENZR_BIN"], "chat"), "--model", FOLDER, "--weights", "float32"]
    return subprocess.check_output([*command, *arguments], text=True)


@pytest.mark.parametrize(
    "prompt",
    [
        "Tell me a story about a lighthouse.",
        "What is 1234 +  56?",
        "Write a Python function that reverses a list.",
        "Größe, 大きさ and размер 📏: what do they mean?",
        "Summarise this:\n" + TEXT[:1200],
    ],
    ids=len,
)
def test_greedy_tokens(prompt):
    text = AutoTokenizer.from_pretrained(FOLDER).apply_chat_template(
        [{"role": "user", "content": prompt}], add_generation_prompt=True, tokenize=False
    )
    ids, end = TOKENIZER.encode(text), MODEL.config.eos_token_id
    answer = MODEL.generate(torch.tensor([ids]), max_new_tokens=64, do_sample=False)[0, len(ids) :]
    expected = [token for token in answer.tolist() if token != end]
    assert [*map(int, chat("--prompt", prompt, "--tokens", "64", "--ids").split())] == expected


def test_perplexity(tmp_path):
    (tmp_path / "text").write_text(TEXT)
    ids = torch.tensor([TOKENIZER.encode(TEXT)])
    with torch.inference_mode():
        expected = MODEL(ids, labels=ids).loss.exp().item()
    printed = chat("--perplexity", tmp_path / "text", "--window", "1024").split()
    assert int(printed[3]) == ids.numel() - 1
    assert float(printed[1]) == pytest.approx(expected, rel=1e-4)
