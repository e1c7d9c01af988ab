# SPDX-License-Identifier: Apache-2.0
# Checks Tenzr's results against its peers', and times them all in turn.

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax_kernels
import jax_programs
import numpy as np
from tables import Call, check, median_us, print_row

HAND_FUSED = ["nbody_forces", "norm_softmax_grad", "heat_stencil", "asian_option_greeks"]
TRAINING_STEPS = ["gru_sequence_grad", "mlp_step", "cnn_step", "transformer_step"]
PARTS = ["programs", "kernels", "limits", "eager", "overheads", "control", "scaling", "inference"]
PARTS += ["libraries", "cache", "solvers", "science", "models", "serving", "quantized", "ecosystem"]
PARTS += ["mapped"]

Row = dict[str, Any]


def load(folder: Path) -> list[np.ndarray]:
    return [np.load(folder / f"{i}.npy") for i in range(len(list(folder.iterdir())))]


def in_float64(program: Callable[..., Any], inputs: Sequence[np.ndarray]) -> list[Any]:
    with jax.enable_x64(), jax.default_device(jax.devices("cpu")[0]):
        wide = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in inputs]
        return jax.tree.leaves(program(*wide))


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def chosen(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name in (self.options.only or names)]

    def runs_fixed_parts(self) -> bool:
        """Whether to run the parts that have one size and no choice of programs."""
        return bool(self.options.scale == 1 and not self.options.only)

    def run(self, program: str, names: Sequence[str], save: str = "") -> list[Row]:
        options = self.options
        command = [options.bin / program, "--only", *names, "--backend", options.backend]
        command += ["--math", options.math]
        command += ["--scale", str(options.scale), "--seconds", str(0 if save else options.seconds)]
        lines = subprocess.check_output(command + (["--save", save] if save else []))
        return [json.loads(line) for line in lines.splitlines()]

    def arrays(self, program: str, names: Sequence[str]) -> dict[str, list[np.ndarray]]:
        """The results of each workload, and under "inputs" those of the last."""
        with tempfile.TemporaryDirectory() as folder:
            self.run(program, names, save=folder)
            return {part.name: load(part) for part in Path(folder).glob("*/")}

    def program(self, name: str, in_jax: Callable[..., Any]) -> tuple[float, str]:
        """Prints one row. Returns the speed-up over the fastest peer, and that peer."""
        arrays = self.arrays("workloads", [name])
        inputs = jax.device_put(arrays["inputs"])
        jitted = jax.jit(in_jax)
        start = time.perf_counter()
        memory: Any = jitted.lower(*inputs).compile().memory_analysis()
        jax_compile_ms = 1e3 * (time.perf_counter() - start)
        peers: dict[str, Call] = {"JAX": lambda: jax.block_until_ready(jitted(*inputs))}
        if self.options.torch:
            peers |= torch_peers(name, arrays["inputs"])
        for peer, call in peers.items():
            check(name, arrays[name], peer, jax.tree.leaves(call()))
        if name in TRAINING_STEPS:
            # In float32, a peer's rounding can switch one ReLU, and so move a whole gradient.
            exact = in_float64(jitted, arrays["inputs"])
            check(name, arrays[name], "float64", exact, arrays["inputs"])
        ours: list[Row] = []
        best = dict.fromkeys(peers, np.inf)
        for _ in range(self.options.rounds):
            ours += self.run("workloads", [name])
            for peer, call in peers.items():
                best[peer] = min(best[peer], median_us(call, self.options.seconds))
        our_us = min(row["median_us"] for row in ours)
        fastest = min(best, key=best.__getitem__)
        print_row(
            name,
            our_us,
            *map(best.get, ["JAX", "PyTorch", "torch.compile"]),
            best[fastest] / our_us,
            min(row["compile_ms"] for row in ours),
            jax_compile_ms,
            ours[0]["peak_bytes"] / 1e6,
            (memory.temp_size_in_bytes + memory.output_size_in_bytes) / 1e6,
        )
        return best[fastest] / our_us, fastest

    def table(self, programs: dict[str, Callable[..., Any]], chart_path: Path | None) -> None:
        if not (names := self.chosen(list(programs))):
            return
        times = ["Tenzr", "JAX", "PyTorch", "compiled", "speed-up"]
        print_row("Programs, us", *times, "compile ms", "JAX ms", "peak MB", "JAX MB")
        speedups = {name: self.program(name, programs[name]) for name in names}
        ratios = [ratio for ratio, _ in speedups.values()]
        mean = statistics.geometric_mean(ratios)
        print(f"Over the fastest peer: geometric mean {mean:.2f}, worst {min(ratios):.2f}\n")
        if chart_path:
            import chart

            chart.draw(speedups, mean, chart_path)

    def programs(self) -> None:
        self.table(jax_programs.PROGRAMS, self.options.chart)

    def kernels(self) -> None:
        self.table(jax_kernels.PROGRAMS, None)

    def limits(self) -> None:
        if not (names := self.chosen(HAND_FUSED)):
            return
        print_row("Limits, us", "Tenzr", "by hand", "ratio")
        programs = ["workloads", "hand_fused"]
        for name in names:
            ours, fused = (self.arrays(program, [name])[name] for program in programs)
            check(name, ours, "the loop", fused)
            rounds = [
                [self.run(program, [name])[0]["median_us"] for program in programs]
                for _ in range(self.options.rounds)
            ]
            our_us, fused_us = np.min(rounds, 0)
            print_row(name, our_us, fused_us, our_us / fused_us)
        print()

    def eager(self) -> None:
        if not self.options.torch:
            return
        import eager_ops
        import torch

        if not (names := self.chosen(list(eager_ops.OPS))):
            return
        arrays = self.arrays("workloads", names)
        for_numpy = eager_ops.Operands(*arrays["inputs"])
        for_torch = eager_ops.Operands(*map(torch.from_numpy, for_numpy))
        numpy_calls = [partial(eager_ops.OPS[name][0], for_numpy) for name in names]
        torch_calls = [partial(eager_ops.OPS[name][1], for_torch) for name in names]
        for name, call in zip(names, torch_calls, strict=True):
            check(name, arrays.pop(name), "PyTorch", [call()])
        rounds = [
            [[row["median_us"] for row in self.run("workloads", names)]]
            + [
                [median_us(call, self.options.seconds) for call in calls]
                for calls in (torch_calls, numpy_calls)
            ]
            for _ in range(self.options.rounds)
        ]
        best = np.min(rounds, 0)
        print_row("Eager, us", "Tenzr", "PyTorch", "NumPy", "of PyTorch", "of NumPy")
        for name, times in zip(names, best.T, strict=True):
            print_row(name, *times, *(times[0] / times[1:]))
        means = [statistics.geometric_mean(best[0] / peer) for peer in best[1:]]
        print(f"Geometric mean: {means[0]:.2f} of PyTorch's time, {means[1]:.2f} of NumPy's\n")

    def overheads(self) -> None:
        if not self.runs_fixed_parts():
            return
        subprocess.run([self.options.bin / "benchmarks"], check=True)
        timer = timeit.Timer("a + b", globals={name: np.ones(16, np.float32) for name in "ab"})
        print(f"NumPy's add of 16 floats: {1e4 * min(timer.repeat(5, 100_000)):.0f} ns\n")

    def control(self) -> None:
        if not self.runs_fixed_parts():
            return
        import casadi_models

        with tempfile.TemporaryDirectory() as folder:
            casadi_models.compile_all(Path(folder))
            command = [self.options.bin / "control", folder, "--rounds", str(self.options.rounds)]
            command += ["--source", "--seconds", str(self.options.seconds)]
            lines = subprocess.check_output(command)
        speedups: dict[str, list[float]] = {"strict": [], "fast": [], "source": []}
        print_row("Control, us", *speedups, "peer", "strict 99.9%", "peer 99.9%", "compile ms")
        for row in map(json.loads, lines.splitlines()):
            peers = [row[name] for name in ("casadi", "eigen") if name in row]
            strict, peer = row["strict"], min(peers, key=lambda times: times["median_us"])
            for mode, ratios in speedups.items():
                ratios.append(peer["median_us"] / row[mode]["median_us"])
            medians = [f"{times['median_us']:.3f}" for times in (*map(row.get, speedups), peer)]
            print_row(
                row["name"], *medians, strict["tail_us"], peer["tail_us"], strict["compile_ms"]
            )
        for mode, ratios in speedups.items():
            mean = statistics.geometric_mean(ratios)
            print(
                f"{mode} over the fastest peer: geometric mean {mean:.2f}, worst {min(ratios):.2f}"
            )
        print()

    def mapped(self) -> None:
        if not self.runs_fixed_parts():
            return
        print_row("Vmap, us", "examples", "Vmap", "plainly", "ratio", "compile ms")
        lines = subprocess.check_output([self.options.bin / "mapped"])
        for row in map(json.loads, lines.splitlines()):
            ours, plain = row["vmap_us"], row["plain_us"]
            print_row(
                row["name"], str(row["examples"]), ours, plain, ours / plain, row["compile_ms"]
            )
        print()

    def libraries(self) -> None:
        if not self.runs_fixed_parts():
            return
        with tempfile.TemporaryDirectory() as folder:
            command = [self.options.bin / "libraries", folder, str(self.options.seconds)]
            rows = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
        print_row("Libraries, us", "Run", "library", "ratio", "archive KB")
        ratios = [row["library_us"] / row["run_us"] for row in rows]
        for row, ratio in zip(rows, ratios, strict=True):
            print_row(row["name"], row["run_us"], row["library_us"], ratio, row["bytes"] / 1e3)
        mean = statistics.geometric_mean(ratios)
        print(f"Of Run's time: geometric mean {mean:.2f}, worst {max(ratios):.2f}\n")

    def cache(self) -> None:
        """Each compilation is the first of a process, and includes tracing."""
        if self.options.scale != 1 or not (names := self.chosen(list(jax_programs.PROGRAMS))):
            return
        print_row("Cache, ms", "off", "warm", "speed-up")
        ratios = []
        for name in names:
            times, results = [], []
            with tempfile.TemporaryDirectory() as folder:
                for setting in ("", folder):
                    os.environ["TENZR_CACHE_DIR"] = setting
                    rows = [
                        self.run("workloads", [name])[0] for _ in range(self.options.rounds + 1)
                    ]
                    times.append(min(row["compile_ms"] for row in rows))
                    results.append([x.tobytes() for x in self.arrays("workloads", [name])[name]])
            del os.environ["TENZR_CACHE_DIR"]
            if results[0] != results[1]:
                sys.exit(f"{name}: the cached code gives other bits")
            ratios.append(times[0] / times[1])
            print_row(name, *times, ratios[-1])
        print(f"Geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}\n")

    def solvers(self) -> None:
        if self.has_models():
            import solver_peers

            solver_peers.compare(self.options.bin, self.options.seconds)

    def science(self) -> None:
        if self.runs_fixed_parts():
            import science_peers

            science_peers.compare(self.options.bin, self.options.seconds)

    def scaled(self, name: str, size: int, dtype: str = "float32") -> Row:
        command = [self.options.bin / "scaling", name, str(size), dtype]
        rows = [json.loads(subprocess.check_output(command)) for _ in range(self.options.rounds)]
        return {key: min(row[key] for row in rows) for key in rows[0]}

    def scaling(self) -> None:
        if not self.runs_fixed_parts():
            return
        import jax_scaling

        print_row("Ten times the size", "us", "growth", "JAX us", "compile ms", "growth", "JAX ms")
        for name, (size, twin) in jax_scaling.PROGRAMS.items():
            small, large = self.scaled(name, size), self.scaled(name, 10 * size)
            jax_us = jax_ms = None
            if twin:
                x = jax.device_put(np.float32(0.3 * np.sin(np.arange(1, 10 * size + 1))))
                start = time.perf_counter()
                compiled = jax.jit(twin).lower(x).compile()
                jax_ms = 1e3 * (time.perf_counter() - start)
                norm = np.linalg.norm(np.asarray(compiled(x), np.float64))
                check(name, [np.array(large["norm"])], "JAX", [norm])
                jax_us = median_us(partial(run_and_wait, compiled, x), self.options.seconds)
            us, ms = large["median_us"], large["compile_ms"]
            print_row(
                name, us, us / small["median_us"], jax_us, ms, ms / small["compile_ms"], jax_ms
            )
        print_row("\n65,536 elements, us", "float32", "float64", "ratio")
        for name in jax_scaling.FUNCTIONS:
            single, double = (
                self.scaled(name, 1 << 16, t)["median_us"] for t in ("float32", "float64")
            )
            print_row(name, single, double, double / single)
        print()

    def has_models(self) -> bool:
        """Whether to run the fixed parts that need PyTorch or other libraries."""
        return bool(self.options.torch and self.runs_fixed_parts())

    def inference(self, others: bool = False) -> None:
        if self.has_models():
            import inference

            options, cases = self.options, inference.OTHER_CASES if others else inference.CASES
            # The longest calls would otherwise be too few for a median.
            seconds = 3 * options.seconds
            inference.compare(options.bin, list(cases), options.backend, options.rounds, seconds)

    def models(self) -> None:
        self.inference(others=True)

    def serving(self) -> None:
        if self.has_models():
            import serving

            serving.compare(self.options.bin, self.options.rounds, self.options.math)

    def quantized(self) -> None:
        if self.has_models():
            import quantized

            options = self.options
            quantized.compare(options.bin, options.rounds, 3 * options.seconds, options.math)

    def ecosystem(self) -> None:
        if self.has_models():
            import ecosystem

            options = self.options
            with tempfile.TemporaryDirectory() as folder:
                ecosystem.compare(
                    options.bin, Path(folder), options.rounds, options.seconds, options.math
                )


def run_and_wait(compiled: Callable[..., Any], x: Any) -> Any:
    return compiled(x).block_until_ready()


def torch_peers(name: str, inputs: Sequence[np.ndarray]) -> dict[str, Call]:
    import torch
    import torch_programs

    if name not in torch_programs.PROGRAMS:
        return {}
    eager, tensors = torch_programs.PROGRAMS[name], [torch.from_numpy(x) for x in inputs]
    # Otherwise programs that share a wrapper would count as one whose shapes keep changing.
    torch.compiler.reset()
    compiled = torch.compile(eager)
    return {"PyTorch": lambda: eager(*tensors), "torch.compile": lambda: compiled(*tensors)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Times Tenzr beside its peers.")
    parser.add_argument("bin", type=Path, help="the folder of the built benchmarks")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--math", choices=["strict", "fast"], default="strict")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="programs or eager operations")
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10], help="times the work")
    parser.add_argument("--rounds", type=int, default=3, help="the best median of these counts")
    parser.add_argument("--seconds", type=float, default=0.3, help="of calls for one median")
    parser.add_argument("--no-torch", dest="torch", action="store_false")
    parser.add_argument("--chart", type=Path, help="draw the first scale's speed-ups as this SVG")
    options = parser.parse_args()
    if options.only:
        # The runner knows every name, and refuses others.
        names = [options.bin / "workloads", "--only", *options.only, "--check"]
        if subprocess.run(names).returncode != 0:
            sys.exit(2)
    for scale in options.scales:
        options.scale = scale
        print(f"Scale {scale}\n")
        for part in options.parts:
            getattr(Comparison(options), part)()
        options.chart = None


if __name__ == "__main__":
    main()
