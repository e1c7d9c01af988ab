# SPDX-License-Identifier: Apache-2.0
# Holds the distributions against SciPy's, and the samplers against the distributions.

import numpy as np
import pytest
from scipy import special, stats

INF = np.inf
DISTRIBUTIONS = {
    "Normal": (stats.norm, [(1, 2), (-3, 1e-3)]),
    "LogNormal": (lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)), [(0.5, 0.3), (-2, 3)]),
    "Exponential": (lambda rate: stats.expon(scale=1 / rate), [(2,), (1e-6,)]),
    "Gamma": (
        lambda a, rate: stats.gamma(a, scale=1 / rate),
        [(0.05, 2), (1, 1), (3.5, 0.1), (1e4, 7)],
    ),
    "Beta": (stats.beta, [(0.1, 0.7), (1, 1), (2, 5), (0.5, 1e4), (300, 2000)]),
    "StudentT": (stats.t, [(0.5, 0, 1), (1, 1, 2), (7, 0, 3), (1e6, 0, 1)]),
    "Poisson": (stats.poisson, [(0.01,), (4,), (700,)]),
    "Binomial": (stats.binom, [(1, 0.3), (20, 0.9), (5000, 0.01)]),
}
SHARES = np.array([1e-12, 1e-3, 0.11, 0.4999, 0.6, 0.97, 0.9999])


def log_density(distribution, x):
    return distribution.logpdf(x) if hasattr(distribution.dist, "pdf") else distribution.logpmf(x)


def columns(sets):
    return list(np.float64(sets).T[..., None])


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_functions_and_their_supports(science, name):
    make, sets = DISTRIBUTIONS[name]
    parameters = columns(sets)
    peer = make(*parameters)
    q = np.r_[SHARES, 0, 1, -0.1, 1.1, np.nan]
    x = np.c_[peer.ppf(SHARES), np.tile([-1, 0, 1, 2.5, -INF, np.nan], (len(sets), 1))]
    for method, at, expected in [
        ("Log", x, log_density(peer, x)),
        ("Cdf", x, peer.cdf(x)),
        ("Ppf", q, peer.ppf(q)),
    ]:
        for (got,) in science(f"{name}.{method}", [*parameters, at]):
            np.testing.assert_allclose(
                got, expected, rtol=2e-9, atol=1e-14 * (method == "Log"), err_msg=method
            )
        for (got,) in science(f"{name}.{method}", [*parameters[:-1], -parameters[-1], at]):
            assert np.isnan(got).all()


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_slopes_match_differences(science, name):
    make, sets = DISTRIBUTIONS[name]
    is_discrete = name in ("Poisson", "Binomial")
    point = np.float64(sets[min(2, len(sets) - 2)])
    x = make(*point).ppf(0.3)
    peers = {"Log": log_density, "Cdf": lambda d, v: d.cdf(v), "Ppf": lambda d, v: d.ppf(v)}
    for method in ["Log", "Cdf"] if is_discrete else peers:
        at = np.r_[point, 0.3 if method == "Ppf" else x]
        for i in [len(point) - 1] if is_discrete else range(len(at)):
            step = 1e-6 * np.eye(len(at))[i]
            high, low = (peers[method](make(*v[:-1]), v[-1]) for v in (at + step, at - step))
            [(got,)] = science(f"{name}.{method}", at, (i,), ["eager"])
            assert got == pytest.approx((high - low) / 2e-6, rel=1e-6, abs=1e-8), (method, i)


def test_large_parameters_keep_their_digits_in_float32(science):
    for name, point in [
        ("Poisson", [1e6, 1001000]),
        ("Gamma", [1e6, 1, 999000]),
        ("Binomial", [1e6, 0.25, 250400]),
        ("StudentT", [1e6, 0, 1, 2]),
    ]:
        expected = log_density(DISTRIBUTIONS[name][0](*point[:-1]), point[-1])
        for (got,) in science(f"{name}.Log", np.float32(point)):
            assert got == pytest.approx(expected, rel=1e-5), name


def test_vectors(science):
    rng = np.random.default_rng(0)
    alpha, mean, root = np.array([0.5, 2, 30]), rng.normal(size=3), rng.normal(size=(2, 3, 3))
    x, cov = rng.dirichlet(alpha, 2), root @ root.mT + np.eye(3)
    for (got,) in science("Dirichlet.Log", [alpha, np.r_[x, [[0.5, 0.6, -0.1], [0.2, 0.2, 0.2]]]]):
        np.testing.assert_allclose(
            got, [*stats.dirichlet.logpdf(x.T, alpha), -INF, -INF], rtol=1e-12
        )
    for (got,) in science("Dirichlet.Log", [alpha, x], (1,)):
        np.testing.assert_allclose(got, (alpha - 1) / x, rtol=1e-11)
    for (got,) in science("MultivariateNormal.Log", [mean, cov[0], x]):
        np.testing.assert_allclose(
            got, stats.multivariate_normal.logpdf(x, mean, cov[0]), rtol=1e-12
        )
    for (got,) in science("MultivariateNormal.Log", [mean, np.stack([cov[1], -cov[0]]), x[0]]):
        np.testing.assert_allclose(
            got, [stats.multivariate_normal.logpdf(x[0], mean, cov[1]), np.nan], rtol=1e-12
        )


DRAWS = 20_000
SAMPLERS = {
    "Gamma": (stats.gamma, [(0.1,), (0.9,), (1,), (4.2,), (1e6,)]),
    "LogGamma": (stats.loggamma, [(1e-4,), (0.3,), (50,)]),
    "Beta": (stats.beta, [(0.1, 0.6), (1, 1), (2, 5), (0.5, 1e5), (1e4, 3e4)]),
    "StudentT": (stats.t, [(0.3,), (1,), (5,), (1e8,)]),
    "TruncatedNormal": (
        stats.truncnorm,
        [(-1, 2), (-INF, INF), (0, INF), (8, 9), (-41, -40), (0, 1e-6), (1, 1.004)],
    ),
    "Poisson": (stats.poisson, [(0.002,), (3,), (9.99,), (10,), (77,), (1e9,)]),
    "Binomial": (
        stats.binom,
        [(1, 0.5), (30, 0.9), (20, 0.5), (1e7, 1e-7), (1e7, 0.7), (500, 0.97)],
    ),
}


def is_uniform(u):
    return stats.kstest(u.ravel(), "uniform").pvalue > 1e-3


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", SAMPLERS)
def test_draws_follow_their_distribution(science, name, dtype):
    make, sets = SAMPLERS[name]
    parameters = [p.astype(dtype) for p in columns(sets)]
    (eager,), (compiled,) = science(f"random.{name}", [*parameters, np.ones((len(sets), DRAWS))])
    np.testing.assert_allclose(eager, compiled, rtol=1e-4, atol=1e-5)
    peer, x = make(*np.float64(parameters)), np.float64(compiled)
    u = peer.cdf(x)
    if name in ("Poisson", "Binomial"):  # A count takes a random place within its step of the CDF.
        u -= np.random.default_rng(0).random(u.shape) * (u - peer.cdf(x - 1))
    for row, one in zip(u, sets, strict=True):
        assert is_uniform(row), one


def test_invalid_parameters_end_without_a_number(science):
    bad, like = np.array([-1, np.nan, -INF, INF]), np.zeros(4)
    for name, parameters in [
        ("Gamma", [bad]),
        ("Beta", [bad, 1.0]),
        ("Binomial", [bad, 0.5]),
        ("Binomial", [9.0, bad]),
        ("TruncatedNormal", [-np.fmin(bad, 0) + 2, 1.0]),
    ]:
        for (got,) in science(f"random.{name}", [*parameters, like]):
            assert np.isnan(got).all(), name
    for (got,) in science("random.Poisson", [bad, like]):
        assert (got == -1).all()


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("Gamma", [0.3]),
        ("Gamma", [250]),
        ("Beta", [2, 0.5]),
        ("TruncatedNormal", [-1, 2]),
        ("TruncatedNormal", [6, INF]),
    ],
)
def test_the_mean_slope_is_the_slope_of_the_mean(science, name, point):
    step = 1e-5 * np.eye(len(point))[0]
    high, low = (SAMPLERS[name][0](*v).mean() for v in (point + step, point - step))
    for (got,) in science(f"random.{name}", [*np.float64(point), np.ones(DRAWS)], (0,)):
        assert got / DRAWS == pytest.approx((high - low) / 2e-5, rel=0.03)


def test_other_draws(science):
    alpha, cov, like = np.array([0.2, 1, 6]), np.array([[2, -1], [-1, 3.0]]), np.ones(DRAWS)
    for (x,) in science("random.Exponential", [like]):
        assert is_uniform(stats.expon.cdf(x))
    for (x,) in science("random.Dirichlet", [alpha, like]):
        assert all(map(is_uniform, special.betainc(alpha, alpha.sum() - alpha, x).T))
    for (x,) in science("random.MultivariateNormal", [alpha[:2], cov, like]):
        assert is_uniform(special.ndtr(np.linalg.solve(np.linalg.cholesky(cov), (x - alpha[:2]).T)))
    for (x,) in science("random.Choice", [np.array([0, 1, 0, 3, 4, 0.0]), like]):
        counts = np.bincount(x, minlength=6)
        assert stats.chisquare(counts[[1, 3, 4]], DRAWS * np.array([1, 3, 4]) / 8).pvalue > 1e-3


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sobol_points_fill_the_boxes_that_those_of_scipy_fill(science, dtype):
    plain = stats.qmc.Sobol(300, scramble=False).random(1024)
    for (x,) in science("random.Sobol", [np.ones((1024, 300), dtype)]):
        assert x.dtype == dtype
        assert ((x > 0) & (x < 1)).all()
        assert (np.sort(np.floor(1024 * x), 0) == np.arange(1024)[:, None]).all()
        assert is_uniform(x[0])
        for d in range(299):
            boxes = [np.unique(np.floor(32 * p[:, d : d + 2]) @ [32, 1]).size for p in (x, plain)]
            assert boxes[0] == boxes[1], d
