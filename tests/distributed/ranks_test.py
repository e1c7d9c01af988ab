# SPDX-License-Identifier: Apache-2.0
# Runs jobs under mpirun on loopback, and holds the collectives against JAX's.

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

os.environ["JAX_NUM_CPU_DEVICES"] = "4"
os.environ["JAX_ENABLE_X64"] = "1"
import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import lax  # noqa: E402

BIN = Path(os.environ["TENZR_BIN"])
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1"
LOOPBACK = "--mca btl self,tcp --mca btl_tcp_if_include lo"
# Open MPI 5 refuses to launch over loopback alone. It ignores this variable, which 4 obeys.
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OMPI_MCA_oob_tcp_if_include": "lo"}


def run(ranks, program, *arguments):
    launcher = f"{MPIRUN} {LOOPBACK} -np {ranks}".split() if ranks else []
    return subprocess.run(
        [*launcher, BIN / program, *arguments],
        env=os.environ | ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=600,
    )


def jax_cases(n):
    groups = {"axis_index_groups": [[3, 0], [1, 2]] if n == 4 else [[1], [0]]}
    cases = {
        "gather": lambda x: lax.all_gather(x, "i"),
        "gather last": lambda x: lax.all_gather(x, "i", axis=2),
        "gather tiled": lambda x: lax.all_gather(x, "i", axis=1, tiled=True),
        "gather groups": lambda x: lax.all_gather(x, "i", **groups),
        "scatter": lambda x: lax.psum_scatter(x, "i", scatter_dimension=1, tiled=True),
        "scatter untiled": lambda x: lax.psum_scatter(x[:n], "i"),
        "scatter groups": lambda x: lax.psum_scatter(x, "i", tiled=True, **groups),
        "all to all": lambda x: lax.all_to_all(x, "i", 0, 0, tiled=True),
        "all to all across": lambda x: lax.all_to_all(x, "i", 1, 0, tiled=True),
        # With two different axes, JAX cannot transpose the untiled form.
        "all to all untiled": lambda x: lax.all_to_all(x[:n], "i", 0, 0).T,
        "all to all groups": lambda x: lax.all_to_all(x, "i", 0, 1, tiled=True, **groups),
        "ring": lambda x: lax.ppermute(x, "i", [(i, (i + 1) % n) for i in range(n)]),
        "one pair": lambda x: lax.ppermute(x, "i", [(1, 0)]),
        "index": lambda x: x * lax.axis_index("i"),
    }
    for suffix, within in {"": {}, " groups": groups}.items():
        cases["sum" + suffix] = lambda x, w=within: lax.psum(x, "i", **w)
        cases["mean" + suffix] = lambda x, w=within: lax.pmean(x, "i", **w)
        # JAX has no product across replicas, and no derivative of pmin or pmax.
        for f in (jnp.prod, jnp.min, jnp.max):
            cases[f.__name__ + suffix] = lambda x, f=f, w=within: f(lax.all_gather(x, "i", **w), 0)
    return cases


@pytest.mark.parametrize("ranks", [2, 4])
def test_ranks_agree_with_vmap_and_vmap_with_jax(ranks, tmp_path):
    result = run(ranks, "ranks", "agree", tmp_path / "results")
    assert result.returncode == 0, result.stderr

    def every_case(x):
        results = {}
        for name, f in jax_cases(ranks).items():
            results[name], pullback = jax.vjp(f, x)
            (results["d " + name],) = pullback(jnp.cos(results[name]) * (lax.axis_index("i") + 1))
        return results

    ours = load_file(tmp_path / "results")
    expected = jax.pmap(every_case, "i")(ours.pop("x"))
    assert set(expected) == {name for name in ours if "also" not in name}
    for name, value in expected.items():
        np.testing.assert_allclose(ours[name], value, atol=1e-11, err_msg=name, strict=True)


def test_solvers_share_a_problem():
    result = run(2, "ranks", "solve")
    assert result.returncode == 0, result.stderr


def test_small_sums_travel_together():
    assert run(2, "ranks", "count").stdout == "sums sent: 1\n" * 2


@pytest.mark.parametrize(
    ("job", "ranks", "totals"),
    [("own_mpi", None, [1]), ("own_question", 2, [2, 2]), ("own_communicator", 3, [1, 2, 2])],
)
def test_the_program_may_own_mpi(job, ranks, totals):
    result = run(ranks, "ranks", job)
    assert result.returncode == 0, result.stderr
    assert sorted(result.stdout.splitlines()) == [f"{total} ranks" for total in totals]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ("other_shapes", "running different programs"),
        ("other_constants", "running different programs"),
        ("other_branches", "different branches of one"),
        ("other_counts", "different branches of one"),
        ("own_errors", "MPI_Allreduce failed"),
        ("own_thread", "at least MPI_THREAD_SERIALIZED"),
        ("own_end", "MPI has been finalised"),
        ("no_name", "give an axis_name"),
        ("same_name", 'already named "i"'),
        ("too_large", "u8[2147483648] is too large for one message"),
    ],
)
def test_misuse_is_told(job, message):
    result = run(2, "ranks", job)
    assert result.returncode != 0 and message in result.stderr, result.stderr


@pytest.mark.parametrize(
    ("fate", "message"),
    [
        ("throws", "rank 1 gives up"),
        # Open MPI 5 reports whichever comes first: the death, or the other rank's lost connection.
        ("dies", "signal 9|Socket closed"),
        ("returns", "another rank has ended"),
    ],
)
def test_a_lost_rank_ends_the_job_and_leaves_a_whole_checkpoint(fate, message, tmp_path):
    result = run(2, "ranks", fate, tmp_path / "state.npy")
    assert result.returncode != 0 and re.search(message, result.stderr + result.stdout)
    state = np.load(tmp_path / "state.npy")
    assert state.size == 1 << 20 and set(state) in ({5}, {6})


@pytest.mark.skipif(not (BIN / "data_parallel").exists(), reason="needs PJRT and the examples")
@pytest.mark.parametrize("ranks", [None, 2, 4])
def test_data_parallel_training_follows_one_device(ranks):
    result = run(ranks, "data_parallel")
    assert result.returncode == 0, result.stderr
    _, one, devices, processes = np.loadtxt(result.stdout.splitlines(), skiprows=1).T
    assert one[-1] < one[0] / 5
    np.testing.assert_allclose(devices, one, rtol=1e-4)
    np.testing.assert_allclose(processes, one, rtol=1e-4)


@pytest.mark.skipif(not (BIN / "data_parallel").exists(), reason="needs PJRT and the examples")
def test_data_parallel_training_resumes_exactly(tmp_path):
    for name, start, stop in [("whole", 0, 70), ("parts", 0, 30), ("parts", 30, 70)]:
        result = run(2, "data_parallel", tmp_path / name, str(stop))
        assert result.returncode == 0 and f"start at step {start}\n" in result.stdout, result.stderr
    assert (tmp_path / "parts").read_bytes() == (tmp_path / "whole").read_bytes()
