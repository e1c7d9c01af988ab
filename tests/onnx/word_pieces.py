# SPDX-License-Identifier: Apache-2.0
# Hard texts, and a comparison of the embeddings example's tokens with those of `tokenizers`.

import os
import random
import subprocess
from pathlib import Path

from tokenizers import Tokenizer

PROGRAM = Path(os.environ["TENZR_BIN"]) / "embeddings"

SENTENCES = [
    "",
    " \t\n",
    "Héllo, unbelievably tokenised world! It's $3.50 (or 4€) -- a_b^c|d~e.",
    "Café cafe\u0301 CAFÉ naïve Ångström İstanbul ıI Straße ẞ ǅ ﬁn Việt Łódź",
    "ΟΔΟΣ οδός ΣΑΣ. Привет, Ёж й",
    "東京タワーはがぎぐ、高い。中文abc字 \uf900\uf902 \U0002b820\U0002b920 a\U00030000b 〇々",
    "한국어 안녕 ภาษาไทยน้ำ हिन्दी مَرْحَبًا שָׁלוֹם",
    "a😀b 👩\u200d🔬 ❤\ufe0f 1\ufe0f\u20e3 🇫🇷 👍🏽 a\U0001fae8b a\U0001faf9b",
    "a\x01b a\x0bb a\x0cb a\x1cb a\x7fb a\x85b a\xadb a\u200bb a\ufeffb a\ufffdb a\ue000b a\u0378b",
    "a\tb\nc\rd\xa0e\u2003f\u2028g\u3000h",
    "“quoted” — dash… ¿qué? a·b ≠ ≮ \u1fef \u037e ＡＢＣ！",
    "[MASK]",
    "[a, b]",
    "a[MASK]b [mask] [SEP][CLS] [PAD] [[UNK]] [MA\u200bSK] [MASK",
    "-a",
    *(letter * count for letter in "aéж" for count in (100, 101)),
    "한" * 33 + " " + "한" * 34,
]
PIECES = [*sorted(set("".join(SENTENCES))), *"[MASK] [SEP] ## un ing the".split(), *" " * 30]


def gibberish(count, pieces):
    draw = random.Random(0)
    return ["".join(draw.choices(pieces, k=draw.randrange(1, 12))) for _ in range(count)]


def in_words(points):
    """Each character between letters, which shows whether it is dropped, kept or a word's end."""
    words = [f"a{chr(point)}b" for point in points if not 0xD800 <= point < 0xE000]
    return [" ".join(words[i : i + 64]) for i in range(0, len(words), 64)]


def load(folder):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def ids(folder, texts):
    rows = []
    for i in range(0, len(texts), 1000):
        command = [PROGRAM, "--model", folder, "--ids", "--", *texts[i : i + 1000]]
        rows += [[*map(int, row.split())] for row in subprocess.check_output(command).splitlines()]
    return rows


def check(folder, texts):
    rows = zip(texts, ids(folder, texts), load(folder).encode_batch_fast(texts), strict=True)
    wrong = [ascii(text) for text, ours, theirs in rows if ours != theirs.ids]
    assert not wrong, f"{len(wrong)} of {len(texts)} differ, such as {wrong[:5]}"
