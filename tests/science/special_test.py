# SPDX-License-Identifier: Apache-2.0
# Holds each special function and its slopes against mpmath, on seeded points from all its range.

import os

import mpmath as mp
import numpy as np
import pytest
from scipy import special

COUNT = int(os.environ.get("TENZR_SWEEP", "40"))
TOLERANCE = {np.float32: 1e-5, np.float64: 1e-13}
mp.mp.dps = 70


def ndtri(p):
    return mp.findroot(lambda x: mp.log(mp.ncdf(x) / p), special.ndtri(float(p)))


def log_ndtr(x):
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


def gamma_tail(a, x, lower):
    if (x < a or x < 1) != lower:
        return 1 - gamma_tail(a, x, not lower)
    if not lower:
        return mp.gammainc(a, x, regularized=True)
    return mp.exp(a * mp.log(x) - x - mp.loggamma(a + 1)) * mp.hyp1f1(1, a + 1, x, maxterms=10**6)


def betainc(a, b, x):
    if x > (a + 1) / (a + b + 2):
        return 1 - betainc(b, a, 1 - x)
    # The continued fraction of DLMF 8.17.22, from its far end.
    rest = 1
    for m in range(60 + int(12 * mp.cbrt(max(a, b))) * 2, -1, -1):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        rest = 1 + odd / (1 + even / rest)
    return x**a * (1 - x) ** b / (a * mp.beta(a, b) * rest)


class Points:
    def __init__(self, dtype):
        self.rng = np.random.default_rng(0)
        self.digits = 300 if dtype == np.float64 else 36

    def even(self, low, high):
        return self.rng.uniform(low, high, COUNT)

    def powers(self, low, high):
        return 10 ** self.even(low, high)

    def signed(self, reach, far):
        return [
            np.r_[
                self.even(-3, 3),
                self.even(-reach, reach),
                self.powers(-9, far) * np.sign(self.even(-1, 1)),
            ]
        ]

    def shares(self):
        return [
            np.r_[
                self.even(0, 1),
                self.powers(-self.digits, 0),
                1 - self.powers(-6, 0),
                0.5 + self.powers(-6, -1),
            ]
        ]

    def parameters(self):
        return np.r_[
            self.powers(-8, 0), self.even(0, 30), np.ceil(self.even(0, 12)), self.powers(1, 4)
        ]

    def of_gamma(self):
        a = self.parameters()
        near = abs(a + np.sqrt(a + 1) * self.rng.normal(0, 4, len(a)))
        return [
            a,
            np.where(self.rng.random(len(a)) < 0.7, near, 10 ** self.rng.uniform(-6, 2.5, len(a))),
        ]

    def of_beta(self):
        a, b = (
            np.minimum(self.parameters(), 2000),
            np.minimum(self.rng.permutation(self.parameters()), 2000),
        )
        logit = np.log((a + 1) / (b + 1)) + np.sqrt(1 / (a + 1) + 1 / (b + 1)) * self.rng.normal(
            0, 3, len(a)
        )
        return [a, b, special.expit(logit)]


FUNCTIONS = {
    "Ndtr": (mp.ncdf, lambda p: p.signed(37, 1.5)),
    "LogNdtr": (log_ndtr, lambda p: p.signed(37, 8)),
    "Ndtri": (ndtri, Points.shares),
    "Erfcx": (lambda x: mp.exp(x * x) * mp.erfc(x), lambda p: p.signed(26, 8)),
    "Gamma": (mp.gamma, lambda p: p.signed(170, 1.5)),
    "Logit": (lambda p: mp.log(p / (1 - p)), Points.shares),
    "I0e": (lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), lambda p: p.signed(20, 8)),
    "I1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), lambda p: p.signed(20, 8)),
    "Erf": (mp.erf, lambda p: p.signed(6, 1)),
    "Erfc": (mp.erfc, lambda p: p.signed(26, 1)),
    "ErfInv": (mp.erfinv, lambda p: [np.r_[p.even(-1, 1), p.powers(-20, 0), 1 - p.powers(-6, 0)]]),
    "Lgamma": (
        lambda x: mp.re(mp.loggamma(x)),
        lambda p: [np.r_[p.even(-20, 20), p.powers(-9, 9)]],
    ),
    "Digamma": (mp.digamma, lambda p: [np.r_[p.even(-20, 20), p.powers(-9, 9)]]),
    "Xlogy": (lambda x, y: x * mp.log(y), lambda p: [p.even(-9, 9), p.powers(-30, 30)]),
    "Xlog1py": (lambda x, y: x * mp.log1p(y), lambda p: [p.even(-9, 9), p.powers(-30, 9)]),
    "Betaln": (
        lambda a, b: mp.log(mp.beta(a, b)),
        lambda p: [np.r_[p.parameters(), p.powers(0, 12)], np.r_[p.powers(0, 12), p.parameters()]],
    ),
    "Gammainc": (lambda a, x: gamma_tail(a, x, True), Points.of_gamma),
    "Gammaincc": (lambda a, x: gamma_tail(a, x, False), Points.of_gamma),
    "Betainc": (betainc, Points.of_beta),
}


def truth(f, point):
    """The value and each slope, with how far a relative change of the arguments moves each."""
    step = mp.mpf("1e-18")

    def moved(*axes):
        return f(*[x * (1 + step) ** axes.count(i) for i, x in enumerate(point)])

    axes = range(len(point))
    value, once = moved(), [moved(i) for i in axes]
    rows = [(value, sum(abs(y - value) for y in once) / step)]
    for i in axes:
        bend = sum(abs(moved(i, j) - once[i] - once[j] + value) for j in axes)
        rows.append(((once[i] - value) / step / point[i], bend / step**2 / abs(point[i])))
    # A slope so far below its function is lost in these digits.
    lost = [abs(y - value) < 1e-40 * abs(value) for y in once]
    return [
        (np.nan, 0) if is_lost else row for row, is_lost in zip(rows, [False, *lost], strict=True)
    ]


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_slopes(science, name, dtype):
    f, points = FUNCTIONS[name]
    x = [column.astype(dtype) for column in points(Points(dtype))]
    rows = [truth(f, [mp.mpf(float(v)) for v in point]) for point in zip(*x, strict=True)]
    table, limits = np.array(rows, float), np.finfo(dtype)
    for column, slopes in enumerate([(), *[(i,) for i in range(len(x))]]):
        expected, sensitivity = table[:, column].T
        is_held = (abs(expected) > 1e3 * limits.tiny) & (abs(expected) < limits.max / 1e3)
        if name == "I1e" and slopes:
            is_held &= abs(abs(x[0]) - 1.545) > 0.25  # The slope has a zero there.
        assert is_held.mean() > 0.4
        allowed = TOLERANCE[dtype] * abs(expected) + 4 * limits.eps * sensitivity
        for (got,) in science(name, x, slopes):
            assert got.dtype == dtype
            with np.errstate(all="ignore"):
                excess = np.where(
                    is_held, np.nan_to_num(abs(got - expected) / allowed, nan=np.inf), 0
                )
            worst = np.argmax(excess)
            assert excess[worst] <= 1, (slopes, [v[worst] for v in x], got[worst], expected[worst])


EDGES = [-np.inf, -200.5, -2, -0.0, 0, 1e-300, 0.5, 1, 2, 21, 1e300, np.inf, np.nan]


@pytest.mark.parametrize(
    "name", "Ndtr LogNdtr Ndtri Erfcx Gamma Logit I0e I1e Xlogy Xlog1py Gammainc Gammaincc".split()
)
def test_edges_are_those_of_scipy(science, name):
    f = special.log_ndtr if name == "LogNdtr" else getattr(special, name.lower())
    x = [v.ravel() for v in np.meshgrid(*[EDGES] * f.nin)]
    for (got,) in science(name, x):
        np.testing.assert_allclose(got, f(*x), rtol=1e-12, atol=1e-305)


def test_huge_parameters_end_with_the_normal_limit(science):
    z, a = np.linspace(-5, 5, 11), np.full(11, 2.0**80)
    for (got,) in science("Gammainc", [a, a + z * 2.0**40]):
        np.testing.assert_allclose(got, special.ndtr(z), rtol=1e-9)
    for (got,) in science("Betainc", [a, a, 0.5 + z * 2.0**-41]):
        np.testing.assert_allclose(got, special.ndtr(z * 2**0.5), rtol=1e-9)


@pytest.mark.parametrize(
    "name", ["Ndtri", "LogNdtr", "Erfcx", "Gamma", "I1e", "Betaln", "Gammainc", "Betainc"]
)
def test_second_derivatives(science, name):
    point = {"Betaln": [2, 2], "Gammainc": [3, 5], "Betainc": [2, 3, 0.25]}.get(name, [0.5])
    for other in range(len(point)):
        orders = np.bincount([0, other], minlength=len(point)).tolist()
        expected = mp.diff(FUNCTIONS[name][0], point, orders, h=mp.mpf("1e-15"), addprec=0)
        for (got,) in science(name, np.float64(point), (0, other)):
            assert got == pytest.approx(float(expected), rel=1e-10, abs=1e-13)
