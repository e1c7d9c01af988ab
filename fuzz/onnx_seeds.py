# SPDX-License-Identifier: Apache-2.0
"""Writes the small models among ONNX's node tests into a folder, as the fuzzer's first inputs."""

import sys
import warnings
from pathlib import Path

from onnx.backend.test.case.node import collect_testcases

with warnings.catch_warnings(action="ignore"):
    for case in collect_testcases(None):
        if case.model is not None and case.model.ByteSize() < 4096:
            Path(sys.argv[1], case.name).write_bytes(case.model.SerializeToString())
