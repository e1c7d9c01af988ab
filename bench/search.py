# SPDX-License-Identifier: Apache-2.0
# Looks for cliffs: draws programs, times each beside JAX, and prints the slowest.

import argparse
import math
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from exported import Exported
from jax import lax

LEAST_US = 20
MOST_WORK = 3e8


@dataclass
class Program:
    name: str
    f: Callable[..., Any]
    inputs: list[np.ndarray]


class Drawer:
    """Each method gives one kind of program, or nothing if it drew one that is too large."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def pick(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def size(self, most: int) -> int:
        """Even on a logarithmic scale, and half of the time a power of two."""
        exponent = self.rng.uniform(0, math.log2(most))
        return round(2 ** self.pick(exponent, round(exponent)))

    def reals(self, *shape: int) -> np.ndarray:
        return self.rng.standard_normal(shape, np.float32)

    def shuffled(self, letters: str) -> str:
        return self.pick(letters, "".join(self.rng.permutation(list(letters))))

    def product(self) -> Program | None:
        sizes = {"b": self.pick(1, self.size(256))} | {axis: self.size(2048) for axis in "ijk"}
        terms = [self.shuffled(axes) for axes in ("bik", self.pick("bkj", "kj"), "bij")]
        shapes = [[sizes[axis] for axis in axes] for axes in terms]
        if math.prod(sizes.values()) > MOST_WORK or max(map(math.prod, shapes)) > 4e6:
            return None
        text = "{},{}->{}".format(*terms)
        inputs = [self.reals(*shape) for shape in shapes[:2]]
        return Program(text, lambda a, b: jnp.einsum(text, a, b), inputs)

    def convolution(self) -> Program | None:
        rank, taps = self.pick(1, 2, 2), self.pick(1, 2, 3, 3, 5, 7, 16)
        stride, dilation = self.pick(1, 1, 2, taps), self.pick(1, 1, 1, 2)
        batch, side = self.size(32), taps * dilation + self.size(4096 if rank == 1 else 128)
        features, outputs = self.size(256), self.size(256)
        groups = self.pick(1, 1, 1, features, math.gcd(features, outputs, 4))
        outputs = features if groups == features > 1 else outputs
        work = batch * (side / stride * taps) ** rank * features * outputs / groups
        if work > MOST_WORK or batch * side**rank * max(features, outputs) > 4e6:
            return None
        space, padding = "HW"[:rank], self.pick("SAME", "VALID")
        layout = self.pick((f"NC{space}", f"OI{space}"), (f"N{space}C", f"{space}IO"))
        sizes = {"N": batch, "C": features, "O": outputs, "I": features // groups}
        shapes = [
            [sizes.get(a, n) for a in axes] for axes, n in zip(layout, (side, taps), strict=True)
        ]

        def f(x: Any, w: Any) -> Any:
            numbers = (*layout, layout[0])
            return lax.conv_general_dilated(
                x, w, [stride] * rank, padding, None, [dilation] * rank, numbers, groups
            )

        name = f"conv {layout[0]} stride {stride} dilation {dilation} groups {groups} {padding}"
        return Program(name, f, [self.reals(*shape) for shape in shapes])

    def array(self) -> np.ndarray | None:
        shape = [self.size(4096) for _ in range(self.pick(1, 2, 2, 3, 3, 4))]
        return self.reals(*shape) if 1e4 < math.prod(shape) < 3e6 else None

    def reduction(self) -> Program | None:
        if (x := self.array()) is None:
            return None
        axis = int(self.rng.integers(x.ndim))
        axes = tuple({axis, int(self.rng.integers(x.ndim))})
        kinds: dict[str, Callable[[Any], Any]] = {
            f"sum {axes}": lambda x: x.sum(axes),
            f"max {axes}": lambda x: x.max(axes),
            f"var {axes}": lambda x: x.var(axes),
            f"softmax {axis}": lambda x: jax.nn.softmax(x, axis),
            f"cumsum {axis}": lambda x: x.cumsum(axis),
            f"argmax {axis}": lambda x: jnp.take_along_axis(x, x.argmax(axis, keepdims=True), axis),
            f"transpose {axis}": lambda x: 2 * jnp.moveaxis(x, axis, 0),
        }
        name = self.pick(*kinds)
        return Program(name, kinds[name], [x])

    def indexing(self) -> Program | None:
        if (x := self.array()) is None:
            return None
        axis, count = int(self.rng.integers(x.ndim)), self.size(100_000)
        if x.size // x.shape[axis] * count > 3e6:
            return None
        ids = self.rng.integers(x.shape[axis], size=count, dtype=np.int32)
        before: Any = (slice(None),) * axis
        if self.pick(False, True):
            return Program(f"take {axis}", lambda x, i: x[(*before, i)], [x, ids])
        inputs = [x, self.reals(*x[(*before, ids)].shape), ids]
        return Program(f"scatter {axis}", lambda x, y, i: x.at[(*before, i)].add(y), inputs)

    def loop(self) -> Program | None:
        steps, batch, width = self.size(1000), self.size(64), self.size(256)
        if steps * batch * width * max(width, 50) > MOST_WORK / 4:
            return None
        kinds: dict[str, Callable[[Any, Any, Any], Any]] = {
            "recurrent": lambda h, x, w: jnp.tanh(h @ w / width + x),
            "stencil": lambda h, x, w: (h + jnp.roll(h, 1, 1)) / 3 + w[0] * jnp.sin(x),
            "normalised": lambda h, x, w: jax.nn.softmax(h * w[0] + x),
        }
        name = self.pick(*kinds)

        def f(xs: Any, w: Any) -> Any:
            return lax.scan(lambda h, x: (kinds[name](h, x, w),) * 2, xs[0], xs)[1]

        return Program(
            f"scan {name}", f, [self.reals(steps, batch, width), self.reals(width, width)]
        )

    def program(self) -> Program:
        kind = self.pick(self.product, self.convolution, self.reduction, self.indexing, self.loop)
        while (drawn := kind()) is None:
            pass
        forward, arguments = drawn.f, [i for i, x in enumerate(drawn.inputs) if x.dtype.kind == "f"]
        name = f"{drawn.name} of {' '.join(str(list(x.shape)) for x in drawn.inputs)}"
        if (argument := self.pick(None, self.pick(*arguments))) is None:
            return Program(name, forward, drawn.inputs)
        gradient = jax.grad(lambda y, *x: jnp.vdot(forward(*x), y), argument + 1)
        cotangent = self.reals(*jax.eval_shape(forward, *drawn.inputs).shape)
        return Program(f"gradient {argument} of {name}", gradient, [cotangent, *drawn.inputs])


def main() -> None:
    parser = argparse.ArgumentParser(description="Times drawn programs beside JAX.")
    parser.add_argument("bin", type=Path, help="the folder of the tenzr command")
    parser.add_argument("--count", type=int, default=500, help=f"of those over {LEAST_US} us")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, nargs="+", help="only these, whatever their time")
    parser.add_argument("--seconds", type=float, default=0.05)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the last program's files")
    options = parser.parse_args()
    rows: list[tuple[float, str]] = []
    with tempfile.TemporaryDirectory() as scratch:
        tenzr, folder = options.bin / "tenzr", options.keep or Path(scratch)
        for seed in options.seeds or range(options.first, sys.maxsize):
            program = Drawer(seed).program()
            exported = Exported(program.name, program.f, program.inputs, tenzr, folder)
            ours, theirs, _ = exported.turn(options.seconds)
            if theirs < ours:  # Each side gets a longer turn.
                again = exported.turn(3 * options.seconds)
                ours, theirs = min(ours, again[0]), min(theirs, again[1])
            if max(ours, theirs) > LEAST_US or options.seeds:
                rows.append((theirs / ours, f"{ours:9,.0f} us  seed {seed:<5} {program.name}"))
            if len(rows) == options.count:
                break
    rows.sort()
    for speedup, text in rows[:30]:
        print(f"{speedup:6.2f} {text}")
    mean = statistics.geometric_mean(speedup for speedup, _ in rows)
    under = [sum(speedup < bound for speedup, _ in rows) for bound in (1, 0.7)]
    print(
        f"{len(rows)} programs: geometric mean {mean:.2f}; {under[0]} under 1, {under[1]} under 0.7"
    )


if __name__ == "__main__":
    main()
