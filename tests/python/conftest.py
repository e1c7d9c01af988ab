# SPDX-License-Identifier: Apache-2.0
# What the tests of the Python package share.

import subprocess
import sys

import pytest


@pytest.fixture
def python():
    """A function that runs code in a new interpreter, and returns what it printed."""

    def run(code, *arguments):
        command = [sys.executable, "-c", code, *arguments]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, f"{result.returncode}: {result.stdout}{result.stderr}"
        return result.stdout

    return run


@pytest.fixture
def onnx_file(tmp_path):
    """A function that saves a model from ONNX's text form, and returns its path."""
    import onnx

    def save(graph, name="model.onnx"):
        text = f'<ir_version: 8, opset_import: ["" : 17]> model {graph}'
        onnx.save(onnx.parser.parse_model(text), tmp_path / name)
        return tmp_path / name

    return save
