# SPDX-License-Identifier: Apache-2.0
# Each header compiles alone. A unity build would hide one that leans on its neighbours' includes.

import itertools
import json
import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMANDS = Path(os.environ["TENZR_BIN"]).parent / "compile_commands.json"


def test_each_header_stands_alone(tmp_path):
    """With the library's own flags, and so its precompiled standard headers."""
    commands = [entry["command"] for entry in json.loads(COMMANDS.read_text())]
    library = next(command for command in commands if "unity_src_txpr" in command)
    # Only the kernels are built with OpenMP, whose pragmas their headers have.
    flags = [*shlex.split(library.split(" -o ")[0]), "-Wno-unknown-pragmas"]
    # Some headers need what only other targets are given, such as MPI, Eigen or ONNX's schema.
    words = [word for command in commands for word in shlex.split(command)]
    folders = {folder for flag, folder in itertools.pairwise(words) if flag == "-isystem"}
    flags += [f"-isystem{folder}" for folder in sorted(folders)]
    headers = [path for top in ("include", "src") for path in (ROOT / top).rglob("*.h")]
    # tests/python compiles this one alone, with the headers of nanobind and Python.
    headers.remove(ROOT / "include/tenzr/nanobind.h")
    # The `urdf` example includes this one first, with the headers of Pinocchio.
    headers.remove(ROOT / "include/tenzr/pinocchio.h")
    assert headers
    sources = [tmp_path / f"{i}.cc" for i in range(len(headers))]
    for source, header in zip(sources, headers, strict=True):
        source.write_text(f'#include "{header}"\n')
    result = subprocess.run([*flags, "-fsyntax-only", *sources], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
