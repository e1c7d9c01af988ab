# SPDX-License-Identifier: Apache-2.0
"""Runs JAX functions, ONNX models and StableHLO on Tenzr's compiler, with NumPy arrays."""

from tenzr._api import export_library, jit
from tenzr._core import Error
from tenzr._core import version as __version__
from tenzr._model import Model, load

__all__ = ["Error", "Model", "__version__", "export_library", "jit", "load"]
