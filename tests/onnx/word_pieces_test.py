# SPDX-License-Identifier: Apache-2.0
# The embeddings example's tokeniser on a small vocabulary, against the tokenizers package.

import subprocess
import unicodedata

import pytest
import word_pieces
from tokenizers.implementations import BertWordPieceTokenizer


def save(folder, **options):
    text = "".join(word_pieces.SENTENCES)
    letters = set(unicodedata.normalize("NFD", text + text.lower() + "ςσ")) - set("😀東q")
    pieces = [*sorted(letters), *"un the believ ably ing cafe aa aaaa οδοσ οδος".split()]
    tokens = [*"[PAD] [UNK] [CLS] [SEP] [MASK]".split(), *pieces, *("##" + p for p in pieces)]
    vocabulary = {token: i for i, token in enumerate(tokens)}
    BertWordPieceTokenizer(vocabulary, **options).save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save(tmp_path_factory.mktemp("model"))


def test_sentences(folder):
    word_pieces.check(folder, word_pieces.SENTENCES)


def test_gibberish(folder):
    word_pieces.check(folder, word_pieces.gibberish(2000, word_pieces.PIECES))


def test_every_character_of_the_first_two_planes_and_some_beyond(folder):
    points = [*range(1, 0x20000), *range(0x20000, 0x110000, 61), *range(0xE0000, 0xE0200)]
    word_pieces.check(folder, word_pieces.in_words(points))


def test_bytes_that_are_not_utf8_are_dropped(folder):
    broken, whole = word_pieces.ids(folder, [b"a\xffb \xe6\x9d", b"ab"])
    assert broken == whole


def test_a_cased_tokeniser_is_refused(tmp_path):
    command = [word_pieces.PROGRAM, "--model", save(tmp_path, lowercase=False), "--ids", "a"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and "uncased BERT" in result.stderr
