# SPDX-License-Identifier: Apache-2.0
# The random ops: their distributions, and which draws are independent.

import numpy as np
from graphs import parse, run

COUNT = 20000


def test_distributions_and_seeds(tmp_path):
    model = parse(
        f"""(float[n] x)
        => (float a, float b, double c, float16 d, bool e, int64 f, float g, float h) {{
          a = RandomNormal <shape = [{COUNT}], mean = 3.0, scale = 2.0> ()
          b = RandomNormalLike(x)
          c = RandomUniform <shape = [{COUNT}], low = -1.0, high = 3.0, dtype = 11> ()
          d = RandomUniformLike <dtype = 10> (x)
          e = Bernoulli <dtype = 9> (x)
          f = Multinomial <sample_size = {COUNT}, dtype = 7> (logits)
          g = RandomNormalLike <seed = 1.5> (x)
          h = RandomNormalLike <seed = 1.5> (x)
        }}""",
        logits=np.log(np.float32([[1, 3], [9, 1]])),
    )
    inputs = [np.full(COUNT, 0.3, np.float32)]
    a, b, c, d, e, f, g, h = first = run(tmp_path, model, inputs)
    moments = a.mean(), a.std(), b.std(), c.min(), c.max(), d.mean(), e.mean(), *f.mean(1)
    np.testing.assert_allclose(moments, [3, 2, 1, -1, 3, 0.5, 0.3, 0.75, 0.1], atol=0.04)
    assert np.abs(np.corrcoef([a, b, c, d, e, g]) - np.eye(6)).max() < 0.04
    np.testing.assert_array_equal(g, h)
    assert all(map(np.array_equal, first, run(tmp_path, model, inputs, "--seed", "0")))
    assert not any(map(np.array_equal, first, run(tmp_path, model, inputs, "--seed", "1")))


def test_each_step_of_a_loop_draws_anew(tmp_path):
    loop = """Loop(three, ) <body = b (int64 i, bool c) => (bool d, float[2] r) {
                d = Identity(c) r = RandomUniform <shape = [2]> () }>"""
    model = parse(
        f"""(float[3] x) => (float y, float z) {{
          y = {loop}
          z = Scan(x) <num_scan_inputs = 1,
                       body = s (float row) => (float[3,2] rows) {{ rows = {loop} }}>
        }}""",
        three=np.int64(3),
    )
    y, z = run(tmp_path, model, [np.zeros(3, np.float32)])
    assert len({*y.flat, *z.flat}) == 24
