# SPDX-License-Identifier: Apache-2.0
# Holds the everyday functions, Eig, the interpolants and the rotations against NumPy and SciPy.

import os
import subprocess
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import interpolate, linalg
from scipy.spatial.transform import Rotation

RNG = np.random.default_rng(0)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def agrees(science):
    def check(name, operands, expected, tolerance=1e-12):
        for results in science(name, operands):
            for i, (got, wanted) in enumerate(zip(results, expected, strict=True)):
                assert got.shape == np.shape(wanted), i
                np.testing.assert_allclose(got, wanted, tolerance, tolerance, err_msg=f"result {i}")

    return check


def with_nans(shape):
    x = np.where(RNG.random(shape) < 0.2, np.nan, RNG.normal(size=shape))
    x[1] = np.nan
    return x


@pytest.mark.parametrize(
    "x", [RNG.normal(size=(4, 7, 3)), with_nans((4, 7, 3)), RNG.integers(0, 9, (2, 1, 5))]
)
@pytest.mark.parametrize("q", [0.3, [[0, 0.5], [0.77, 1]]])
def test_quantiles(agrees, x, q):
    expected = [
        np.quantile(x, q),
        np.quantile(x, q, 1, keepdims=True),
        np.nanquantile(x, np.ravel(q), (0, 2)).reshape(*np.shape(q), -1),
    ]
    agrees(
        "Quantile",
        [x, q],
        [*expected, np.percentile(x, 30, 0, method="nearest"), np.nanmedian(x, -1)],
    )


def test_covariances(agrees):
    x = RNG.normal(1e3, 1, (3, 9))
    agrees(
        "Cov",
        [x],
        [
            np.cov(x),
            np.cov(x, rowvar=False, ddof=0),
            np.cov(x[0]),
            np.corrcoef(x),
            np.corrcoef(x[0], x[1]),
        ],
        1e-11,
    )


def test_counts(agrees):
    x, edges = np.r_[RNG.normal(size=50), -1, 0, 2, 2, np.nan, np.inf], np.array([-1, 0, 0.1, 2])
    w, ids = RNG.random(56), RNG.integers(-2, 9, 30)
    agrees(
        "Histogram",
        [x, edges, w],
        [np.histogram(x, edges)[0], np.histogram(x, edges, weights=w, density=True)[0]],
    )
    data, hits = RNG.normal(size=(30, 2)), np.arange(7)[:, None] == ids
    agrees("Bincount", [ids, data], [hits.sum(1), hits @ data[:, 0], hits @ data])


def test_reductions_that_skip_nan(agrees):
    x = with_nans((5, 6))
    by_row = [
        np.nansum(x, 1),
        np.nanprod(x, 1),
        np.nanmean(x, 1),
        np.nanvar(x, 1, ddof=1),
        np.nanstd(x, 1),
        np.nanmax(x, 1),
        np.nanmin(x, 1),
    ]
    agrees(
        "Nan",
        [x],
        [*by_row, np.nanargmax(x, 0), np.nanargmin(x), np.nancumsum(x, 1), np.nancumprod(x)],
    )


def test_sets(agrees):
    x, some = RNG.integers(-3, 4, (3, 5)).astype(np.float32), np.float32([2, -3, 9])
    agrees("Nonzero", [x], jnp.nonzero(x, size=20))
    values, indices, inverse, counts = np.unique_all(x)
    agrees(
        "Unique",
        [x, some],
        [jnp.unique(x, size=12), values[:4], indices[:4], inverse, counts[:4], np.isin(x, some)],
    )


def test_polynomials_and_integrals(agrees):
    x, y, p = np.sort(RNG.uniform(1, 5, 9)), RNG.normal(size=(9, 2)), RNG.normal(size=5)
    agrees(
        "Polynomials", [x, y, p], [np.polyfit(x, y, 3), np.polyval(p, x), np.vander(x, 4)], 1e-10
    )
    agrees(
        "Trapezoid", [x, y], [np.trapezoid(y, x, axis=0), np.trapezoid(y), np.trapezoid(y, dx=0.5)]
    )
    for a, v in [(x, p), (p[:4], x), (x, p[:1]), (np.arange(6), np.arange(4))]:
        agrees("Convolve", [a, v], [np.convolve(a, v, mode) for mode in ("full", "same", "valid")])


def test_matrices(science, agrees):
    a, la = RNG.normal(size=(3, 5, 5)), np.linalg
    agrees(
        "Matrices",
        [a],
        [la.matrix_power(a, 5), la.matrix_power(a, -2), la.matrix_rank(a), np.vecdot(a, a[0])],
        1e-10,
    )
    for parts in science("Eig", [a]):
        w, v = (real + 1j * imaginary for real, imaginary in parts)
        np.testing.assert_allclose(np.sort(w), np.sort(la.eigvals(a)), atol=1e-12)
        np.testing.assert_allclose(a @ v, v * w[:, None], atol=1e-12)
        np.testing.assert_allclose(la.norm(v, axis=1), 1)


@pytest.mark.parametrize("count", [2, 3, 4, 12])
def test_interpolants(agrees, count):
    x, y = np.cumsum(RNG.uniform(0.1, 1, count)), np.round(RNG.normal(size=(count, 3)), 0)
    at = np.r_[x, RNG.uniform(x[0] - 1, x[-1] + 1, 20 - count)].reshape(4, 5)
    ends = enumerate(["not-a-knot", "natural", "clamped"])
    agrees(
        "CubicSpline",
        [x, y, at],
        [interpolate.CubicSpline(x, y, bc_type=end)(at, order) for order, end in ends],
        1e-10,
    )
    agrees("Pchip", [x, y, at], [interpolate.PchipInterpolator(x, y)(at)], 1e-11)


def test_rotations_and_poses_from_the_identity_to_a_half_turn(agrees):
    angles = np.r_[0, 1e-160, 1e-9, 1e-3, 0.48, 0.5, 0.999, 1.001, 2, np.pi - 1e-3, np.pi - 1e-12]
    v = angles[:, None] * Rotation.random(len(angles), rng=1).apply([1, 0, 0])
    turns, twists = Rotation.from_rotvec(v), np.c_[v, RNG.normal(size=v.shape)]
    generators = np.zeros((len(v), 4, 4))
    generators[:, :3, :3], generators[:, :3, 3] = np.cross(np.eye(3), v[:, None]), twists[:, 3:]
    agrees("RotationExp", [v], [turns.as_matrix()], 2e-15)
    agrees("RotationLog", [turns.as_matrix()], [v], 2e-15)
    agrees("PoseExp", [twists], [linalg.expm(generators)], 1e-14)
    agrees("PoseLog", [linalg.expm(generators)], [twists], 1e-14)
    agrees("QuaternionToMatrix", [1e200 * turns.as_quat()], [turns.as_matrix()], 2e-15)
    agrees("MatrixToQuaternion", [turns.as_matrix()], [turns.as_quat(canonical=True)], 2e-15)


def test_heston_prices_are_the_published_ones(agrees):
    """From F. Fang and C. Oosterlee, SIAM J. Sci. Comput. 31 (2008), section 5.2."""
    model = [0.0175, 1.5768, 0.0398, 0.5751, -0.5711]
    agrees("heston", [model, [1.0, 1.0], [1.0, 10.0]], [[0.05785155450, 0.22318945791]], 2e-6)


def test_the_heston_example_fits_to_within_the_noise(tmp_path):
    text = subprocess.check_output(
        [Path(os.environ["TENZR_BIN"], "heston"), tmp_path / "fit.svg"], text=True
    )
    true, fitted = (np.float64(line.split()[1:]) for line in text.splitlines()[1:3])
    np.testing.assert_allclose(fitted, true, rtol=0.15)
    assert (tmp_path / "fit.svg").read_text().count("<circle") == 39
