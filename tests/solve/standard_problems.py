# SPDX-License-Identifier: Apache-2.0
# The problems of Moré, Garbow and Hillstrom, "Testing Unconstrained Optimization Software" (1981),
# with their numbers and standard starts. Osborne 2 (19) is left out for its long table of data.

import jax.numpy as jnp
import numpy as np

PROBLEMS = {}


def problem(number, *start):
    def add(f):
        PROBLEMS[f"{number}_{f.__name__}"] = (lambda x: jnp.hstack(f(x)), np.hstack(start) * 1.0)

    return add


def count(n):
    return np.arange(1.0, n + 1)


def neighbours(x):
    padded = jnp.pad(x, 1)
    return padded[:-2], padded[2:]


GRID = count(10) / 11


@problem(1, -1.2, 1)
def rosenbrock(x):
    return 10 * (x[1] - x[0] ** 2), 1 - x[0]


@problem(2, 0.5, -2)
def freudenstein_roth(x):
    a, b = x
    return a - 13 + ((5 - b) * b - 2) * b, a - 29 + ((b + 1) * b - 14) * b


@problem(3, 0, 1)
def powell_badly_scaled(x):
    return 1e4 * x[0] * x[1] - 1, jnp.exp(-x).sum() - 1.0001


@problem(4, 1, 1)
def brown_badly_scaled(x):
    return x[0] - 1e6, x[1] - 2e-6, x[0] * x[1] - 2


@problem(5, 1, 1)
def beale(x):
    return [y - x[0] * (1 - x[1] ** i) for i, y in enumerate([1.5, 2.25, 2.625], 1)]


@problem(6, 0.3, 0.4)
def jennrich_sampson(x):
    i = count(10)
    return [2 + 2 * i - jnp.exp(i * x[0]) - jnp.exp(i * x[1])]


@problem(7, -1, 0, 0)
def helical_valley(x):
    turn = jnp.arctan(x[1] / x[0]) / (2 * np.pi) + 0.5 * (x[0] < 0)
    return 10 * (x[2] - 10 * turn), 10 * (jnp.hypot(x[0], x[1]) - 1), x[2]


@problem(8, 1, 1, 1)
def bard(x):
    y = np.array([14, 18, 22, 25, 29, 32, 35, 39, 37, 58, 73, 96, 134, 210, 439]) / 100
    u = count(15)
    return [y - x[0] - u / ((16 - u) * x[1] + np.minimum(u, 16 - u) * x[2])]


@problem(9, 0.4, 1, 0)
def gaussian(x):
    half = [9, 44, 175, 540, 1295, 2420, 3521]
    y = np.array([*half, 3989, *half[::-1]]) / 1e4
    return [x[0] * jnp.exp(-x[1] * ((8 - count(15)) / 2 - x[2]) ** 2 / 2) - y]


@problem(10, 0.02, 4000, 250)
def meyer(x):
    y = [34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744]
    y += [8261, 7030, 6005, 5147, 4427, 3820, 3307, 2872]
    return [x[0] * jnp.exp(x[1] / (45 + 5 * count(16) + x[2])) - np.array(y)]


@problem(11, 5, 2.5, 0.15)
def gulf(x):
    t = count(10) / 100
    return [jnp.exp(-(abs(25 + (-50 * np.log(t)) ** (2 / 3) - x[1]) ** x[2]) / x[0]) - t]


@problem(12, 0, 10, 20)
def box(x):
    t = count(10) / 10
    return [jnp.exp(-t * x[0]) - jnp.exp(-t * x[1]) - x[2] * (np.exp(-t) - np.exp(-10 * t))]


def powell(x):
    a, b, c, d = x.reshape(-1, 4).T
    return a + 10 * b, 5**0.5 * (c - d), (b - 2 * c) ** 2, 10**0.5 * (a - d) ** 2


problem(13, 3, -1, 0, 1)(powell)
problem(22, *[3, -1, 0, 1] * 3)(powell)


@problem(14, -3, -1, -3, -1)
def wood(x):
    a, b, c, d = x
    valleys = [10 * (b - a * a), 1 - a, 90**0.5 * (d - c * c), 1 - c]
    return [*valleys, 10**0.5 * (b + d - 2), (b - d) / 10**0.5]


@problem(15, 0.25, 0.39, 0.415, 0.39)
def kowalik_osborne(x):
    y = np.array([1957, 1947, 1735, 1600, 844, 627, 456, 342, 323, 235, 246]) / 1e4
    u = np.array([4, 2, 1, 0.5, 0.25, 0.167, 0.125, 0.1, 0.0833, 0.0714, 0.0625])
    return [y - x[0] * u * (u + x[1]) / (u * (u + x[2]) + x[3])]


@problem(16, 25, 5, -5, -1)
def brown_dennis(x):
    t = count(20) / 5
    return [(x[0] + t * x[1] - np.exp(t)) ** 2 + (x[2] + x[3] * np.sin(t) - np.cos(t)) ** 2]


@problem(17, 0.5, 1.5, -1, 0.01, 0.02)
def osborne(x):
    y = [844, 908, 932, 936, 925, 908, 881, 850, 818, 784, 751, 718, 685, 658, 628, 603, 580]
    y += [558, 538, 522, 506, 490, 478, 467, 457, 448, 438, 431, 424, 420, 414, 411, 406]
    t = 10 * np.arange(33.0)
    return [np.array(y) / 1e3 - x[0] - x[1] * jnp.exp(-t * x[3]) - x[2] * jnp.exp(-t * x[4])]


@problem(18, 1, 2, 1, 1, 1, 1)
def biggs(x):
    t = count(13) / 10
    y = np.exp(-t) - 5 * np.exp(-10 * t) + 3 * np.exp(-4 * t)
    return [x[2] * jnp.exp(-t * x[0]) - x[3] * jnp.exp(-t * x[1]) + x[5] * jnp.exp(-t * x[4]) - y]


@problem(20, np.zeros(9))
def watson(x):
    powers = (count(29)[:, None] / 29) ** np.arange(9)
    return powers[:, :-1] @ (count(8) * x[1:]) - (powers @ x) ** 2 - 1, x[0], x[1] - x[0] ** 2 - 1


@problem(21, *[-1.2, 1] * 5)
def extended_rosenbrock(x):
    return 10 * (x[1::2] - x[::2] ** 2), 1 - x[::2]


@problem(23, count(10))
def penalty_1(x):
    return 1e-5**0.5 * (x - 1), x @ x - 0.25


@problem(24, np.full(10, 0.5))
def penalty_2(x):
    grown, y, weight = jnp.exp(x / 10), np.exp(count(10) / 10), 1e-5**0.5
    pairs = grown[1:] + grown[:-1] - y[1:] - y[:-1]
    singles = grown[1:] - np.exp(-0.1)
    return x[0] - 0.2, weight * pairs, weight * singles, count(10)[::-1] @ x**2 - 1


@problem(25, 1 - count(10) / 10)
def variably_dimensioned(x):
    total = count(10) @ (x - 1)
    return x - 1, total, total**2


@problem(26, np.full(10, 0.1))
def trigonometric(x):
    return [10 - jnp.cos(x).sum() + count(10) * (1 - jnp.cos(x)) - jnp.sin(x)]


@problem(27, np.full(10, 0.5))
def brown_almost_linear(x):
    return x[:-1] + x.sum() - 11, x.prod() - 1


@problem(28, GRID * (GRID - 1))
def boundary_value(x):
    return [2 * x - sum(neighbours(x)) + (x + GRID + 1) ** 3 / 242]


@problem(29, GRID * (GRID - 1))
def integral_equation(x):
    kernel = np.minimum.outer(GRID, GRID) * (1 - np.maximum.outer(GRID, GRID))
    return [x + kernel @ (x + GRID + 1) ** 3 / 22]


@problem(30, np.full(10, -1))
def broyden_tridiagonal(x):
    before, after = neighbours(x)
    return [(3 - 2 * x) * x - before - 2 * after + 1]


@problem(31, np.full(10, -1))
def broyden_banded(x):
    band = sum(np.eye(10, k=k) for k in (-5, -4, -3, -2, -1, 1))
    return [x * (2 + 5 * x * x) + 1 - band @ (x * (1 + x))]


@problem(32, np.ones(5))
def linear_full_rank(x):
    return [jnp.pad(x, (0, 5)) - x.sum() / 5 - 1]


@problem(33, np.ones(5))
def linear_rank_1(x):
    return [count(10) * (count(5) @ x) - 1]


@problem(34, np.ones(5))
def linear_with_zero_rows(x):
    return -1.0, count(8) * (count(5) @ (x * np.array([0, 1, 1, 1, 0]))) - 1, -1.0


@problem(35, count(9) / 10)
def chebyquad(x):
    terms = [jnp.ones_like(x), 2 * x - 1]
    while len(terms) < 10:
        terms.append(2 * terms[1] * terms[-1] - terms[-2])
    return [terms[i].mean() + (0 if i % 2 else 1 / (i * i - 1)) for i in range(1, 10)]
