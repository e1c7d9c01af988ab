# SPDX-License-Identifier: Apache-2.0
# The examples that train on Fashion-MNIST reach their accuracy.

import os
import re
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize(("example", "percent"), [("fashion_mnist", 87), ("cnn", 90)])
def test_accuracy(example, percent):
    lines = subprocess.check_output(Path(os.environ["TENZR_BIN"], example), text=True).splitlines()
    assert float(re.fullmatch(r"test accuracy: (\d+\.\d)%", lines[-1])[1]) >= percent
