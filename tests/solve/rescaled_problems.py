# SPDX-License-Identifier: Apache-2.0
# Solves standard problems in other units and from other origins, beside SciPy, and judges each
# success in the first units. Takes the folder of programs, and optionally the number of problems.

import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import jax
import numpy as np
from scipy import optimize
from standard_problems import PROBLEMS

jax.config.update("jax_enable_x64", True)
EPSILON = np.finfo(float).eps


@dataclass
class Case:
    """The residuals are weights * (f((x - origin) / unit) + offset - offset), and for a fit also
    `constant`. The offset stands for data that are far from 0, which costs digits."""

    start: np.ndarray
    unit: np.ndarray
    origin: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    constant: np.ndarray

    @staticmethod
    def random(rng, start, m):
        def sometimes(share, size):
            return (rng.random() < share) * 10 ** rng.uniform(0, 12, size)

        unit = 10 ** rng.uniform(-12, 12, len(start))
        origin = unit * sometimes(0.5, len(start)) * rng.choice([-1, 1], len(start))
        common = 10 ** rng.uniform(-12, 12)
        weights = common * np.maximum(sometimes(0.3, m), 1)
        offset, constant = sometimes(0.2, 1) * np.ones(m), common * sometimes(0.2, 1)
        return Case(origin + unit * start, unit, origin, weights, offset, constant)

    def plain(self, x):
        return (x - self.origin) / self.unit


class Problem:
    def __init__(self, name):
        f, self.start = PROBLEMS[name]
        self.jitted, jacobian = jax.jit(f), jax.jit(jax.jacfwd(f))
        self.f = lambda u: np.asarray(self.jitted(u))
        self.jacobian = lambda u: np.asarray(jacobian(u))
        self.m = len(self.f(self.start))

    def in_tenzr(self, programs, solver, cases):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "f.mlir").write_text(self.jitted.lower(self.start).as_text())
            np.save(Path(folder, "cases.npy"), [np.hstack([*vars(c).values()]) for c in cases])
            command = [programs.resolve() / "solve_problems", solver, "f.mlir", "cases.npy"]
            rows = np.loadtxt(subprocess.check_output(command, cwd=folder).splitlines(), ndmin=2)
        return [(bool(row[0]), row[2:]) for row in rows]

    def in_scipy(self, solver, case):
        def f(x):
            return case.weights * (self.f(case.plain(x)) + case.offset - case.offset)

        def jacobian(x):
            return case.weights[:, None] * self.jacobian(case.plain(x)) / case.unit

        if solver == "root":
            result = optimize.root(f, case.start, jac=jacobian)
        else:
            result = optimize.least_squares(
                lambda x: np.hstack([f(x), case.constant]),
                case.start,
                lambda x: np.pad(jacobian(x), [(0, 1), (0, 0)]),
                method="lm",
            )
        return result.success, result.x

    def is_right(self, solver, case, x):
        """A root has small residuals. From a minimum, SciPy at its tightest and in the first units
        finds nothing lower. Both allow for the digits that the origin and the offset cost."""
        u = case.plain(x)
        r, slopes = self.f(u), abs(self.jacobian(u))
        if not np.isfinite(r).all():
            return False
        resolution = 10 * EPSILON * abs(x / case.unit)
        noise = np.nan_to_num(slopes) @ (resolution + 1e-8 * abs(u)) + 10 * EPSILON * case.offset
        noise += 1e-8 * np.minimum(abs(self.f(self.start)).max(), 1)
        if solver == "root":
            return (abs(r) <= noise).all()
        weights = case.weights / case.weights.max()
        best = optimize.least_squares(
            lambda v: weights * self.f(v),
            u,
            lambda v: weights[:, None] * np.nan_to_num(self.jacobian(v)),
            method="lm",
            max_nfev=200,
            **dict.fromkeys(["ftol", "xtol", "gtol"], 1e-15),
        )
        # Only what is above the noise counts, so that heavy residuals do not excuse light ones.
        ours = np.sum((weights * np.maximum(abs(r) - noise, 0)) ** 2)
        # Finely resolved unknowns rightly make up for a coarse one that is off by an ulp.
        is_near = abs(u - best.x).max() <= 10 * resolution.max()
        # The offset rounds each residual, and that moves the minimum too.
        is_near |= abs(u - best.x).max() <= np.spacing(case.offset).max()
        nearest = self.f(case.plain(case.origin + case.unit * best.x))
        is_as_low = np.sum((weights * r) ** 2) <= np.sum((weights * nearest) ** 2)
        return is_near or is_as_low or ours <= 2 * best.cost * (1 + 1e-6)


def main(programs, count=10_000):
    warnings.simplefilter("ignore")
    problems = {name: Problem(name) for name in PROBLEMS}
    jobs = [(name, "fit") for name in problems]
    jobs += [(name, "root") for name, p in problems.items() if p.m == len(p.start)]
    tally = Counter()
    for index, (name, solver) in enumerate(jobs):
        problem, rng = problems[name], np.random.default_rng(index)
        cases = [Case.random(rng, problem.start, problem.m) for _ in range(index, count, len(jobs))]
        answers = {
            "Tenzr": problem.in_tenzr(programs, solver, cases),
            "SciPy": [problem.in_scipy(solver, case) for case in cases],
        }
        for who, results in answers.items():
            for i, (case, (converged, x)) in enumerate(zip(cases, results, strict=True)):
                is_right = converged and problem.is_right(solver, case, x)
                tally[
                    solver, who, "solved" if is_right else "wrong" if converged else "failed"
                ] += 1
                if who == "Tenzr" and converged and not is_right:
                    print(f"wrong: {solver} of {name}, case {i}, at {case.plain(x)}", flush=True)
    for solver in ("root", "fit"):
        for who in answers:
            counts = {key: tally[solver, who, key] for key in ("solved", "failed", "wrong")}
            total = sum(counts.values())
            shares = ", ".join(f"{n / total:.1%} {key} ({n})" for key, n in counts.items())
            print(f"{solver}, {total} problems, {who}: {shares}")
    return int(tally["root", "Tenzr", "wrong"] + tally["fit", "Tenzr", "wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *map(int, sys.argv[2:])))
