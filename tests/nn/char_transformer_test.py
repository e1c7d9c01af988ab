# SPDX-License-Identifier: Apache-2.0
# The char_transformer example learns, resumes exactly, and guards its checkpoint.

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

TEXT = "Größe and 大きさ both mean size 📏.\nSo does размер.\n" * 20
SMALL = "--layers 1 --width 32 --context 16 --batch 8 --log-every 1 --sample 0".split()


def command(folder, *more, text=TEXT):
    (folder / "text").write_bytes(text.encode() if isinstance(text, str) else text)
    settings = dict(zip(SMALL[::2], SMALL[1::2], strict=True))
    settings |= dict(zip(more[::2], map(str, more[1::2]), strict=True))
    program = Path(os.environ["TENZR_BIN"], "char_transformer")
    flags = [f"{name}={value}" for name, value in settings.items()]
    return [program, folder / "text", "--checkpoint", folder / "saved", *flags]


def train(folder, *more, text=TEXT):
    return subprocess.run(command(folder, *more, text=text), capture_output=True, text=True)


def losses(lines):
    return {int(line.split()[1]): line.split()[3] for line in lines if line.startswith("step ")}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The lines printed by a run that was never stopped, and its checkpoint."""
    folder = tmp_path_factory.mktemp("whole")
    lines = train(folder, "--steps", 300, "--sample", 200).stdout.splitlines()
    return lines, (folder / "saved").read_bytes()


def test_it_learns_the_text(whole):
    lines, _ = whole
    assert lines[0] == f"{len(TEXT)} characters, {len(set(TEXT))} different"
    assert float(losses(lines)[300]) < 0.5 < 3 < float(losses(lines)[1])
    assert "大きさ both mean" in "".join(lines)


def test_a_killed_run_resumes_with_the_same_losses(whole, tmp_path):
    seen = {}
    for _ in range(2):
        # It saves at every step, so the kill is likely to fall in a save.
        arguments = command(tmp_path, "--steps", 10**6, "--save-every", 1)
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
            lines = [process.stdout.readline() for _ in range(9)]
            process.kill()
            seen |= losses([*lines, *process.stdout])
        assert process.returncode == -signal.SIGKILL
    last = max(300, max(seen) + 1)
    lines = train(tmp_path, "--steps", last).stdout.splitlines()
    assert lines[1].startswith("resuming after step") and min(losses(lines)) > 10
    assert (seen | losses(lines)).items() >= losses(whole[0]).items()
    assert last > 300 or (tmp_path / "saved").read_bytes() == whole[1]


@pytest.mark.parametrize(
    "text", ["\ufeff" + TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r")], ids=["dos", "mac"]
)
def test_the_way_a_text_is_saved_makes_no_difference(whole, tmp_path, text):
    (tmp_path / "saved").write_bytes(whole[1])
    assert "resuming after step 300" in train(tmp_path, "--steps", 300, text=text).stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has 0 characters"),
        ("\ufeff" + "é" * 16, "has 16 characters, but must have more than --context"),
        (TEXT.encode("utf-16"), "line 1 is not UTF-8"),
        (("plain " * 9).encode("utf-16-le"), "line 1 is not UTF-8"),
        ("one\ncafé".encode("latin-1"), "line 2 is not UTF-8"),
    ],
    ids=range(5),
)
def test_an_unusable_text_is_refused(tmp_path, text, message):
    result = train(tmp_path, text=text)
    assert result.returncode == 1 and message in result.stderr
    assert not (tmp_path / "saved").exists()


@pytest.mark.parametrize(
    ("flags", "text", "saved", "message"),
    [
        ([], TEXT.replace("size", "zise"), None, "another text"),
        (["--width", 16], TEXT, None, "--width 32, not 16"),
        (["--learning-rate", 0.5], TEXT, None, "--learning-rate 0.003, not 0.5"),
        ([], TEXT, b"a diary of some length", "not a safetensors file"),
        ([], TEXT, save({"x": np.ones(2)}), "not a checkpoint of this program"),
    ],
    ids=range(5),
)
def test_a_checkpoint_that_does_not_fit_is_kept(whole, tmp_path, flags, text, saved, message):
    (tmp_path / "saved").write_bytes(saved or whole[1])
    result = train(tmp_path, *flags, text=text)
    assert result.returncode == 1 and message in result.stderr
    assert (tmp_path / "saved").read_bytes() == (saved or whole[1])
