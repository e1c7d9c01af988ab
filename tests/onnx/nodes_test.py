# SPDX-License-Identifier: Apache-2.0
# Each node test of the onnx package passes, or is refused by name. The manual lists the ops.

import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import Refused, run
from onnx.backend.test.case.node import collect_testcases

MANUAL = (Path(__file__).parents[2] / "docs/onnx.md").read_text()
LISTED = set(re.findall(r"`([A-Z]\w+)`", MANUAL.split("## Ops")[1].split("\n#")[0]))
# What may stop a model whose ops are all listed.
REFUSALS = (
    r"the element type \d+.* is not supported|is not declared as a tensor|its opset is"
    r"|(training_mode|and dilations|'mean') is not supported"
    r"|ops are not supported:(\n  \w+ with .*)+\n$"
)
with warnings.catch_warnings(action="ignore"):
    CASES = collect_testcases(None)


def as_array(value):
    """A value that .npy cannot hold stands as any array, since the model's types are refused."""
    if isinstance(value, onnx.TensorProto):
        value = onnx.numpy_helper.to_array(value)
    is_plain = isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "OU"
    return np.asarray(value) if is_plain else np.zeros(1)


def ops_of(case):
    def within(graph):
        for node in graph.node:
            yield f"{node.domain}.{node.op_type}".lstrip(".")
            for attribute in node.attribute:
                yield from within(attribute.g)

    return set(within(case.model.graph))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_node(case, tmp_path):
    for inputs, expected in case.data_sets:
        try:
            outputs = run(tmp_path, case.model, [*map(as_array, inputs)])
        except Refused as error:
            if "its opset is" not in str(error):
                assert all(f"\n  {op}, in '" in str(error) for op in ops_of(case) - LISTED)
            assert ops_of(case) - LISTED or re.search(REFUSALS, str(error))
            pytest.skip("refused by name")
        assert ops_of(case) <= LISTED
        for actual, wanted in zip(outputs, map(as_array, expected), strict=True):
            rtol, atol = case.rtol, case.atol
            if "_expanded" in case.name and wanted.dtype.kind == "f":
                # The expected values are the fused op's, without the rounding of each step.
                rounding = 2 * np.finfo(wanted.dtype).eps
                rtol, atol = max(rtol, rounding), atol or rounding
            if ops_of(case) & {"DFT", "STFT"}:
                # The expected values come from float64, and some are 0 by cancellation.
                atol = max(atol, np.finfo(wanted.dtype).eps * np.abs(wanted).max())
            if wanted.dtype.name == "bfloat16":
                actual, rtol = actual.view(wanted.dtype), 2**-6
            assert (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype)
            if ops_of(case) & {"Bernoulli", "RandomUniformLike"}:
                continue  # The expected values are one draw of NumPy's.
            if wanted.dtype.kind in "biu":
                np.testing.assert_array_equal(actual, wanted)
            else:
                wide = [array.astype(np.float64) for array in (actual, wanted)]
                np.testing.assert_allclose(*wide, rtol=rtol, atol=atol)
