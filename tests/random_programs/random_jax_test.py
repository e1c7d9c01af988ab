# SPDX-License-Identifier: Apache-2.0
# JAX's own compiler accepts the exported random programs, and agrees with eager mode.

import os
import subprocess
from pathlib import Path

import jax
import jax.extend.backend
import numpy as np
import pytest
import safetensors.numpy

jax.config.update("jax_enable_x64", True)

COUNT = int(os.environ.get("RANDOM_PROGRAMS", 40))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("programs")
    flags = f"--count {COUNT} --backends-only --backends interpreter --export".split()
    subprocess.run([Path(os.environ["TENZR_BIN"], "random_programs"), *flags, path], check=True)
    return path


def load(path):
    arrays = safetensors.numpy.load_file(path)
    return [arrays[str(i)] for i in range(len(arrays))]


@pytest.mark.parametrize("seed", range(COUNT))
def test_jax_agrees(folder, seed):
    client = jax.extend.backend.get_backend("cpu")
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
    text = (folder / f"{seed}.mlir").read_text()
    executable = client.compile_and_load(text, client.devices()[:1], options)
    results = executable.execute([jax.device_put(x) for x in load(folder / f"{seed}.inputs")])
    for got, wanted in zip(results, load(folder / f"{seed}.results"), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-9, atol=1e-9, strict=True)
