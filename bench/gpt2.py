# SPDX-License-Identifier: Apache-2.0
# Compares the gpt2 example with transformers: greedy text, tokens a second and peak memory.

import argparse
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from statistics import median

import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

PROMPTS = [
    "The meaning of life is",
    "In 1969, after 4 days in space, they'd",
    "def fibonacci(n):\n    if n < 2:\n",
    "Q: What's the tallest mountain?\nA:",
    "Größe, 大きさ and размер 📏: 日本の首都は",
]
MIN_SPEED_UP = 1.2
MAX_MEMORY = 1.5  # Times the weights.


@dataclass
class Run:
    text: str
    speed: float  # Tokens a second: with the prompt, but without loading and compiling.
    peak_bytes: int = 0


def run_tenzr(program: str, folder: str, prompt: str, tokens: int) -> Run:
    # A child of this process would count our memory in its peak, so `time` stands in between.
    command = ["time", "-f", "%M", program, "--model", folder, "--prompt", prompt]
    result = subprocess.run([*command, "--tokens", str(tokens)], capture_output=True, check=True)
    speed, kilobytes = re.findall(rb"([\d.]+) tokens a second\s*(\d+)", result.stderr)[0]
    return Run(result.stdout.decode().removesuffix("\n"), float(speed), int(kilobytes) * 1024)


class Transformers:
    def __init__(self, folder: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()
        self.run("Warming up", 4)

    def run(self, prompt: str, tokens: int) -> Run:
        inputs = self.tokenizer(prompt, return_tensors="pt")
        began = time.perf_counter()
        with torch.inference_mode():
            ids = self.model.generate(
                **inputs, max_new_tokens=tokens, do_sample=False, pad_token_id=0
            )[0]
        speed = (len(ids) - inputs.input_ids.shape[1]) / (time.perf_counter() - began)
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return Run(str(self.tokenizer.decode(ids, **options)), speed)


def main() -> None:
    parser = argparse.ArgumentParser(description="Needs torch, transformers and GNU time.")
    parser.add_argument("program", help="the gpt2 executable")
    parser.add_argument("--model", help="a folder; the default is to download GPT-2")
    parser.add_argument("--tokens", type=int, default=48)
    options = parser.parse_args()
    files = ["config.json", "vocab.json", "merges.txt", "model.safetensors"]
    folder = options.model or snapshot_download("openai-community/gpt2", allow_patterns=files)
    peer = Transformers(folder)

    # One more prompt fills the context, which takes the most memory. It is left out of the speed.
    room = peer.model.config.n_positions - options.tokens
    numbers = peer.tokenizer.encode(" ".join(map(str, range(room))))
    longest = str(peer.tokenizer.decode(numbers[:room]))
    pairs = []
    for prompt in [*PROMPTS, longest]:
        ours = run_tenzr(options.program, folder, prompt, options.tokens)
        theirs = peer.run(prompt, options.tokens)
        verdict = "same text" if ours.text == theirs.text else f"{ours.text!r} != {theirs.text!r}"
        print(f"{ours.speed:6.1f} against {theirs.speed:6.1f} tokens a second, {verdict}")
        pairs.append((ours, theirs))

    speed_up = median(ours.speed / theirs.speed for ours, theirs in pairs[:-1])
    weights = sum(parameter.nbytes for parameter in peer.model.parameters())
    peak = max(ours.peak_bytes for ours, _ in pairs)
    print(f"median speed-up {speed_up:.2f}, on {torch.get_num_threads()} threads")
    print(f"peak memory {peak / 1e6:.0f} MB, {peak / weights:.2f} of the weights")
    are_same = all(ours.text == theirs.text for ours, theirs in pairs)
    if not are_same or speed_up < MIN_SPEED_UP or peak >= MAX_MEMORY * weights:
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
