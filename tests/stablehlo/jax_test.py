# SPDX-License-Identifier: Apache-2.0
# Tenzr runs what JAX prints, and JAX's compiler runs what Tenzr prints.

import os
import subprocess
from pathlib import Path

import jax
import jax.extend.backend
import numpy as np
import pytest
from jax_functions import GENERAL, RECOGNISED, SPD, X

TENZR = Path(os.environ["TENZR_BIN"], "tenzr")
CASES = RECOGNISED | GENERAL


def tenzr(*arguments):
    done = subprocess.run([TENZR, *arguments], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    assert done.stderr == ""
    return done.stdout


BACKENDS = [line.split(":")[0] for line in tenzr("devices").splitlines() if ":0" in line]


def save(folder, arguments):
    paths = [folder / f"in{i}.npy" for i in range(len(arguments))]
    for path, argument in zip(paths, arguments, strict=True):
        np.save(path, argument)
    return paths


def run(folder, text, arguments, backend="interpreter"):
    (folder / "f.mlir").write_bytes(text.encode())
    inputs = save(folder, arguments)
    out = folder / "out"
    for stale in out.glob("*.npy"):
        stale.unlink()
    tenzr("run", folder / "f.mlir", *inputs, "--backend", backend, "--output", out)
    return [np.load(out / f"{i}.npy") for i in range(len(list(out.iterdir())))]


def run_with_jax(text, arguments):
    client = jax.extend.backend.get_backend("cpu")
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
    executable = client.compile_and_load(text, client.devices()[:1], options)
    return [np.asarray(r) for r in executable.execute([jax.device_put(a) for a in arguments])]


def assert_same(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        got = got.view(wanted.dtype) if got.dtype.kind == "V" else got
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind in "biu":
            np.testing.assert_array_equal(got, wanted)
        else:
            np.testing.assert_allclose(got.astype(complex), wanted.astype(complex), 2e-5, 2e-5)


class Case:
    def __init__(self, name):
        function, *self.arguments = CASES[name]
        self.name = name
        self.jitted = jax.jit(function, keep_unused=True)
        self.lowered = self.jitted.lower(*self.arguments)
        self.expected = [np.asarray(r) for r in jax.tree.leaves(self.jitted(*self.arguments))]


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return Case(request.param)


@pytest.mark.parametrize("backend", BACKENDS)
def test_lowered_text_gives_jaxs_results(case, backend, tmp_path):
    assert_same(run(tmp_path, case.lowered.as_text(), case.arguments, backend), case.expected)


def test_other_ways_of_printing_give_the_same(case, tmp_path):
    module = case.lowered.compiler_ir().operation
    texts = [
        jax.export.export(case.jitted)(*case.arguments).mlir_module(),
        module.get_asm(print_generic_op_form=True, enable_debug_info=True),
        module.get_asm(enable_debug_info=True, use_local_scope=True).replace("\n", "\r\n"),
    ]
    for text in texts:
        assert_same(run(tmp_path, text, case.arguments), case.expected)


def test_export_runs_in_jax_and_imports_again(case, tmp_path):
    path = tmp_path / "first.mlir"
    path.write_text(case.lowered.as_text())
    exported = tenzr("show", path, "--stage", "stablehlo")
    assert_same(run_with_jax(exported, case.arguments), case.expected)
    assert_same(run(tmp_path, exported, case.arguments), case.expected)
    for program in (path, tmp_path / "f.mlir"):
        graph = tenzr("show", program, "--stage", "dot")
        boxes = graph.count("subgraph") if 'label="case' not in graph else 0
        assert (boxes == graph.count('label="scan')) == (case.name in RECOGNISED)


DIFFERENTIABLE = """trigonometric shapes pad reductions initial_value cumulative cumlogsumexp pool
    pool_gradient pool_tangent dynamic_slices convolution fft solve branches scan scan_gradient
    nested_loops checkpoint""".split()


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_an_imported_program_has_jaxs_gradient_even_after_export(name, tmp_path):
    function, first, *others = CASES[name]

    def loss(x):
        results = jax.tree.leaves(function(x, *others))
        return sum(jax.numpy.sin(r).sum() for r in results if r.dtype.kind == "f")

    batch = np.stack([first, first * 0.75])
    expected = jax.jit(jax.vmap(jax.grad(loss)))(batch)
    inputs = save(tmp_path, [batch, *others])
    programs = tmp_path / "f.mlir", tmp_path / "again.mlir"
    programs[0].write_text(jax.jit(function).lower(first, *others).as_text())
    programs[1].write_text(tenzr("show", programs[0], "--stage", "stablehlo"))
    for program in programs:
        gradient = tmp_path / "gradient.npy"
        subprocess.run([TENZR.with_name("differentiate"), program, gradient, *inputs], check=True)
        np.testing.assert_allclose(np.load(gradient), expected, 1e-3, 1e-3)


def test_bytecode_is_named_with_the_remedy(tmp_path):
    exported = jax.export.export(jax.jit(jax.numpy.sin))(X)
    (tmp_path / "f.mlirbc").write_bytes(exported.mlir_module_serialized)
    with pytest.raises(RuntimeError, match=r"bytecode.*mlir_module\(\)"):
        tenzr("run", tmp_path / "f.mlirbc")


def test_a_library_call_is_named(tmp_path):
    with pytest.raises(RuntimeError, match="@lapack_sgeev_ffi is not supported"):
        run(tmp_path, jax.jit(jax.numpy.linalg.eig).lower(SPD).as_text(), [SPD])
