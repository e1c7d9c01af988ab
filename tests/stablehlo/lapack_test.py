# SPDX-License-Identifier: Apache-2.0
# Tenzr runs and differentiates the LAPACK calls in JAX's programs, and exports them as plain ops.

import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax._src.lax.linalg import geqrf
from jax_test import BACKENDS, TENZR, assert_same, run, run_with_jax, save, tenzr

la = jnp.linalg
RANDOM = np.random.default_rng(0).uniform(-1, 1, (2, 2, 5, 5))
QUICK = {"xla_backend_optimization_level": 0, "xla_cpu_use_fusion_emitters": False}
MATRICES = {"real": RANDOM[0], "complex": RANDOM[0] + 1j * RANDOM[1]}


def differentiable(a):
    """Absolute values hide the phases of vectors, which are free."""
    tall, wide = a[..., :3], a[..., :3, :]
    free = la.eigh(a), la.svd(tall, full_matrices=False), la.svdvals(wide)
    return (
        (la.solve(a, tall), la.inv(a), la.det(a), la.slogdet(a), lax.linalg.lu(wide)[0]),
        (la.qr(tall), la.qr(wide), la.qr(tall, "complete"), la.pinv(wide)),
        jax.tree.map(abs, free),
    )


def everything(a):
    packed, scales = geqrf(a[..., :3])
    u, _, vh = lax.linalg.svd(a[..., :3], algorithm=lax.linalg.SvdAlgorithm.QR)
    return (
        differentiable(a),
        (packed, scales, lax.linalg.householder_product(a[..., :4], scales), lax.linalg.lu(a)),
        [
            lax.linalg.ormqr(packed, scales, a, left=left, transpose=transpose)
            for left in (False, True)
            for transpose in (False, True)
        ],
        (abs(u[..., :3]), abs(vh), lax.linalg.eigh(a, lower=False, symmetrize_input=False)[1]),
    )


@pytest.mark.parametrize("kind", MATRICES)
def test_results_are_jaxs(kind, tmp_path):
    a = MATRICES[kind]
    with jax.enable_x64():
        lowered = jax.jit(everything).lower(a)
        expected = [np.asarray(r) for r in jax.tree.leaves(lowered.compile(QUICK)(a))]
        for backend in sorted(set(BACKENDS) - {"xla"}):
            assert_same(run(tmp_path, lowered.as_text(), [a], backend), expected)
        exported = tenzr("show", tmp_path / "f.mlir", "--stage", "stablehlo")
        assert "custom_call" not in exported
        assert_same(run(tmp_path, exported, [a]), expected)


def test_an_export_runs_in_jax(tmp_path):
    a = RANDOM[0, 0].astype(np.float32)
    f = jax.jit(lambda a: (la.slogdet(a), la.qr(a), la.eigvalsh(a), la.svdvals(a)))
    (tmp_path / "f.mlir").write_text(f.lower(a).as_text())
    exported = tenzr("show", tmp_path / "f.mlir", "--stage", "stablehlo")
    assert_same(run_with_jax(exported, [a]), jax.tree.leaves(jax.device_get(f(a))))


@pytest.mark.parametrize(
    ("function", "batch"),
    [(differentiable, RANDOM[0]), (la.qr, np.eye(3)[None])],
    ids=["all", "qr_of_the_identity"],
)
def test_gradients_are_jaxs(function, batch, tmp_path):
    def loss(a):
        return sum(jnp.sin(r).sum() for r in jax.tree.leaves(function(a)))

    program, gradient = tmp_path / "f.mlir", tmp_path / "gradient.npy"
    with jax.enable_x64():
        expected = jax.jit(jax.vmap(jax.grad(loss)), compiler_options=QUICK)(batch)
        program.write_text(jax.jit(function).lower(batch[0]).as_text())
    command = [TENZR.with_name("differentiate"), program, gradient, *save(tmp_path, [batch])]
    subprocess.run(command, check=True)
    np.testing.assert_allclose(np.load(gradient), expected, 1e-8, 1e-8)
