# SPDX-License-Identifier: Apache-2.0
# Runs the tour, and the demo on bad files.

import gzip
import os
import subprocess
from pathlib import Path

import pytest

BIN = Path(os.environ["TENZR_BIN"])
TOUR = Path(__file__).parents[2] / "examples/tour"

# Something that each lesson must print, worked out by hand.
EXPECTED = {
    "01_arrays": "[ 0. -1. -1.] [0. 1. 2.]",
    "02_grad": "0.5 -1.0\n-0.84147",
    "03_trees": " -2.0",
    "04_jit": "5.0\n13.0\ntracing Traced<f32[4]>\n2.0",
    "05_vmap": "[[ 2.  0.]\n [ 0. -8.]\n [ 0.  0.]]",
    "06_jacobians": "velocity [-0.84147",
    "07_control_flow": "[0.  0.5]",
    "08_random": "3.1",
    "09_custom_rules": "[0.3678794",
    "10_new_op": "[ 1.  8. 27.] [ 3. 12. 27.]",
}


@pytest.mark.parametrize("lesson", sorted(path.stem for path in TOUR.glob("*.cc")))
def test_lesson(lesson):
    assert EXPECTED[lesson] in subprocess.check_output(BIN / lesson, text=True)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, "cannot open"),
        (b"not an IDX file at all", "is not an IDX file"),
        (bytes.fromhex("00000803 00000002 0000001c 0000001c 00"), "cut short"),
        (bytes.fromhex("00000803 7fffffff 0000001c 0000001c"), "more than 1 GiB"),
    ],
)
def test_the_demo_names_a_bad_data_file(tmp_path, contents, message):
    path = tmp_path / "train-images-idx3-ubyte.gz"
    if contents:
        path.write_bytes(gzip.compress(contents))
    result = subprocess.run(
        [BIN / "fashion_mnist", "--data", tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 1 and message in result.stderr and str(path) in result.stderr


@pytest.mark.skipif(not (BIN / "mpc_in_c").exists(), reason="needs LLVM")
def test_the_controller_runs_from_c_without_tenzr():
    printed = subprocess.check_output(BIN / "mpc_in_c", text=True)
    assert float(printed.split()[2]) < 0.01
    assert (
        "tenzr"
        not in subprocess.check_output(["objdump", "-p", BIN / "mpc_in_c"], text=True).split(
            "NEEDED", 1
        )[1]
    )
