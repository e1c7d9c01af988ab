# SPDX-License-Identifier: Apache-2.0
# The cnn example reaches its accuracy.

import os
import re
import subprocess
from pathlib import Path


def test_it_reaches_ninety_percent():
    lines = subprocess.check_output(Path(os.environ["TENZR_BIN"], "cnn"), text=True).splitlines()
    assert float(re.fullmatch(r"test accuracy: (\d+\.\d)%", lines[-1])[1]) >= 90
