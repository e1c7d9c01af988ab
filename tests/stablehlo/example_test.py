# SPDX-License-Identifier: Apache-2.0
# The jax_import example finds the throws that a search in JAX finds.

import os
import runpy
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

EXPORT = Path(__file__).parents[2] / "examples/jax_import/export.py"


@pytest.mark.parametrize("fresh", [False, True])
def test_the_example_finds_the_best_throws(fresh, tmp_path):
    arguments = [tmp_path / "throw.mlir"] if fresh else []
    if fresh:
        subprocess.run([sys.executable, EXPORT, *arguments], check=True)
    printed = subprocess.check_output([Path(os.environ["TENZR_BIN"], "jax_import"), *arguments])
    table = np.loadtxt(printed.splitlines(), skiprows=1)
    assert len(table) == 4
    distances = jax.jit(jax.vmap(runpy.run_path(EXPORT)["throw"], (0, None)))
    degrees = np.arange(25, 55, 0.1, dtype=np.float32)
    for drag, best_angle, distance in table:
        with jax.enable_x64(False):
            searched = np.asarray(distances(np.radians(degrees), np.float32(drag)))
        assert best_angle == pytest.approx(degrees[searched.argmax()], abs=0.3)
        assert distance == pytest.approx(float(searched.max()), abs=0.01)
