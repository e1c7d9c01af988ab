# SPDX-License-Identifier: Apache-2.0
# NumPy and Tenzr share arrays through the struct of DLPack 1.

import ctypes
import os
from pathlib import Path

import pytest

# Before NumPy, which would load the system's C++ runtime, and that may be older than Tenzr's.
BRIDGE = ctypes.CDLL(Path(os.environ["TENZR_BIN"]).parent / "lib/libdlpack_bridge.so")

import numpy as np  # noqa: E402

BRIDGE.ThroughTenzr.restype = ctypes.c_void_p
BRIDGE.ThroughTenzr.argtypes = [ctypes.c_void_p]
NAME, USED = b"dltensor_versioned", b"used_dltensor_versioned"
API = ctypes.pythonapi
API.PyCapsule_GetPointer.restype = ctypes.c_void_p
API.PyCapsule_New.restype = ctypes.py_object


class ThroughTenzr:
    def __init__(self, array):
        capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0)))
        self.tensor = BRIDGE.ThroughTenzr(API.PyCapsule_GetPointer(capsule, NAME))
        API.PyCapsule_SetName(capsule, USED)

    def __dlpack__(self, **_):
        return API.PyCapsule_New(ctypes.c_void_p(self.tensor), NAME, None)


X = np.arange(6, dtype=np.float32).reshape(2, 3)
X.flags.writeable = False


@pytest.mark.parametrize(
    ("array", "is_shared"),
    [
        (X, True),
        (X[None], True),
        (X[:, None], True),
        (X > 1, True),
        (X.T, False),
        (X[:, ::-2], False),
    ],
)
def test_an_array_comes_back_read_only(array, is_shared):
    back = np.from_dlpack(ThroughTenzr(array))
    np.testing.assert_array_equal(back, array, strict=True)
    assert np.shares_memory(back, array) == is_shared and not back.flags.writeable
