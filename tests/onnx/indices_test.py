# SPDX-License-Identifier: Apache-2.0
# Indices out of range: an error on the host, as in ONNX Runtime, and NaN on XLA.

import numpy as np
import pytest
from graphs import Refused, parse, run

X = np.arange(6, dtype=np.float32).reshape(3, 2)
UPDATES = {"rows": np.zeros((1, 2), np.float32), "one": np.zeros((1, 1), np.float32)}
NODES = [
    "Gather(x, i)",
    "GatherElements(x, i)",
    "GatherND(x, i)",
    "ScatterND(x, i, rows)",
    "ScatterElements(x, i, one)",
]


def result(folder, node, index, backend):
    model = parse(f"(float[3,2] x, int64[1,1] i) => (float[] y) {{ y = {node} }}", **UPDATES)
    return run(folder, model, [X, np.array([[index]])], "--backend", backend)[0]


@pytest.mark.parametrize("node", NODES)
@pytest.mark.parametrize("backend", ["cpu", "interpreter", "xla"])
def test_an_index_must_be_in_range(tmp_path, node, backend):
    last = result(tmp_path, node, 2, backend)
    assert np.isfinite(last).all()
    np.testing.assert_array_equal(result(tmp_path, node, -1, backend), last)
    for index in (3, -4):
        if backend == "xla":
            assert np.isnan(result(tmp_path, node, index, backend)).all()
            continue
        with pytest.raises(Refused, match=f"the index {index} is out of range for axis 0"):
            result(tmp_path, node, index, backend)


def test_a_rotary_position_must_be_in_the_cache(tmp_path):
    graph = "(float[1,1,1,4] x, int64[1,1] i) => (float[] y) { y = RotaryEmbedding(x, t, t, i) }"
    model, x = parse(graph, opset=23, t=X), np.ones((1, 1, 1, 4), np.float32)
    assert run(tmp_path, model, [x, np.array([[2]])])[0].ravel().tolist() == [0, 0, 8, 10]
    with pytest.raises(Refused, match="the position 3 is out of range"):
        run(tmp_path, model, [x, np.array([[3]])])
