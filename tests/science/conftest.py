# SPDX-License-Identifier: Apache-2.0
# Lets these tests call the scientific library.

import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2] / "bench"))


@pytest.fixture
def science():
    """Takes a name, operands and optionally slopes. Gives the results eagerly, and on cpu."""
    from science_calls import ScienceCall, run

    def call(name, operands, slopes=(), modes=("eager", "cpu")):
        calls = [ScienceCall(name, operands, mode, slopes) for mode in modes]
        run(Path(os.environ["TENZR_BIN"]), calls)
        return [each.results for each in calls]

    return call
