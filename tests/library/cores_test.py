# SPDX-License-Identifier: Apache-2.0
# tenzr_add_library gives a microcontroller its own core's code, or an error.

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TENZR = Path(os.environ["TENZR_BIN"], "tenzr")
HARD = "-mthumb -mfloat-abi=hard"
PROGRAM = """func.func @main(%x: tensor<f64>) -> tensor<f64> {
  %y = stablehlo.multiply %x, %x : tensor<f64>
  return %y : tensor<f64>
}"""


def build(folder, processor, flags, arguments=""):
    """What CMake printed if it failed, or else None."""
    (folder / "f.mlir").write_text(PROGRAM)
    (folder / "user.c").write_text('#include "f.h"\n')
    (folder / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.21)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR {processor})
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_C_FLAGS "{flags}")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(App C)
set(Tenzr_COMMAND {TENZR})
include({ROOT}/cmake/TenzrLibrary.cmake)
tenzr_add_library(f PROGRAM f.mlir {arguments})
add_library(user user.c)
target_link_libraries(user PRIVATE f)
""")
    for command in (["cmake", "-G", "Ninja", "-B", "build"], ["cmake", "--build", "build"]):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            return " ".join((done.stdout + done.stderr).split())
    return None


@pytest.mark.parametrize(
    ("processor", "flags", "core"),
    [
        ("cortex-m4", "-march=armv7e-m+fp", "cortex-m4"),
        ("arm", "-mcpu=cortex-m33", "cortex-m33"),
        ("arm", "-mcpu=cortex-m7", "cortex-m7"),
        ("cortex-m7", "-mcpu=cortex-m7 -mfpu=fpv5-sp-d16", "cortex-m4"),
    ],
)
def test_the_core_follows_the_toolchain(tmp_path, processor, flags, core):
    assert build(tmp_path, processor, f"{flags} {HARD}") is None
    assert f"processor {core}," in (tmp_path / "build/f_library/f.h").read_text()
    archive = tmp_path / "build/f_library/libf.a"
    code = subprocess.check_output(["arm-none-eabi-objdump", "-d", archive], text=True)
    assert ("vmul.f64" in code) == (core == "cortex-m7")


@pytest.mark.parametrize(
    ("processor", "flags", "arguments", "message"),
    [
        ("cortex-m0", "", "", "no target for cortex-m0"),
        ("arm", "-mcpu=cortex-r5", "", "no target for cortex-r5"),
        ("arm", "", "", "name it with CPU"),
        ("arm", f"-mcpu=cortex-m4 {HARD}", "CPU cortex-m7", "libf.a needs a cortex-m7"),
        ("arm", f"-mcpu=cortex-m33+nodsp {HARD}", "", "libf.a needs a cortex-m33"),
    ],
)
def test_any_other_core_is_an_error(tmp_path, processor, flags, arguments, message):
    assert message in build(tmp_path, processor, flags, arguments)
