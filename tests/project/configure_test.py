# SPDX-License-Identifier: Apache-2.0
# What configuring says when dependencies are missing, and on a host that cpu does not know.

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
LIBRARY_ONLY = [f"-DTENZR_BUILD_{part}=OFF" for part in ("COMMAND", "EXAMPLES", "TESTS")]


def configure(folder, *options):
    """Returns the exit status, and the messages with their lines joined."""
    command = ["cmake", "-G", "Ninja", "-S", ROOT, "-B", folder, "-DTENZR_WITH_MPI=OFF", *options]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, " ".join((result.stdout + result.stderr).split())


def finding_nothing(folder):
    modes = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{x}=ONLY" for x in ("INCLUDE", "LIBRARY", "PACKAGE")]
    return [f"-DCMAKE_FIND_ROOT_PATH={folder / 'nothing'}", *modes]


def test_all_that_is_missing_is_named_at_once(tmp_path):
    options = [*finding_nothing(tmp_path), "-DTENZR_REQUIRE=LLVM;BOOST"]
    status, text = configure(tmp_path, *options)
    assert status != 0
    assert "conda-forge fmt dlpack nlohmann_json cli11 eigen zlib gtest gmock " in text
    assert "TENZR_REQUIRE names LLVM" in text and "TENZR_REQUIRE names BOOST" in text

    status, text = configure(tmp_path, *options, *LIBRARY_ONLY)
    assert "apt install libfmt-dev libdlpack-dev nlohmann-json3-dev conda install" in text


def test_an_unknown_host_gets_the_interpreter(tmp_path):
    status, text = configure(tmp_path, *LIBRARY_ONLY, "-DCMAKE_CXX_FLAGS=-U__linux__")
    assert status == 0, text
    assert "LLVM off" in text and "Jit will use the interpreter" in text


def test_a_setting_that_names_nothing_is_an_error(tmp_path):
    options = ["-DTENZR_REQUIRE=lapack;OPENBLAS", "-DTENZR_WITH_LAPACK=OFF"]
    status, text = configure(tmp_path, *LIBRARY_ONLY, *options, "-DTENZR_LLVM_CONFIG=/no/such")
    assert status != 0
    assert "names LAPACK, which was not found" in text and "names OPENBLAS, which is not" in text
    assert "/no/such, which does not run" in text


def test_another_llvm_can_be_chosen_later(tmp_path):
    for major in (20, 21):
        prefix = tmp_path / f"llvm{major}"
        for name in ("include/llvm-c/LLJIT.h", f"lib/libLLVM-{major}.so", "bin/llvm-config"):
            (file := prefix / name).parent.mkdir(parents=True)
            file.touch(0o755)
        file.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo {major}.1.0 || echo {prefix}\n')
        status, text = configure(tmp_path / "build", *LIBRARY_ONLY, f"-DTENZR_LLVM_CONFIG={file}")
        assert status == 0 and f"LLVM is {prefix}/lib/libLLVM-{major}.so" in text, text
