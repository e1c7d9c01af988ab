# SPDX-License-Identifier: Apache-2.0
# The tenzr command, as its user sees it.

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

TENZR = Path(os.environ["TENZR_BIN"], "tenzr")
PROGRAM = """func.func @main(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xi1>) {
  %a = stablehlo.multiply %x, %x : tensor<3xf32>
  %b = stablehlo.multiply %x, %x : tensor<3xf32>
  %c = stablehlo.compare GT, %b, %x : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  return %a, %c : tensor<3xf32>, tensor<3xi1>
}
"""
PRINTED = "result 0: f32[3]\n[1. 4. 9.]\nresult 1: bool[3]\n[False  True  True]\n"


def tenzr(line, status=0, stdin=None, **environment):
    """Returns standard output, or standard error when a failure is expected."""
    inherited = {name: value for name, value in os.environ.items() if name != "TENZR_BACKEND"}
    done = subprocess.run(
        [TENZR, *line.split()],
        input=stdin,
        capture_output=True,
        text=True,
        env=inherited | environment,
    )
    assert done.returncode == status, done.stderr
    assert (done.stderr if status == 0 else done.stdout) == ""
    return done.stdout if status == 0 else done.stderr


BACKENDS = re.findall(r"^(\w+):0", tenzr("devices"), re.MULTILINE)
NEEDS_XLA = pytest.mark.skipif("xla" not in BACKENDS, reason="this build has no xla back end")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("f.mlir").write_text(PROGRAM)
    np.save("x.npy", np.float32([1, 2, 3]))


@pytest.mark.skipif("cpu" not in BACKENDS, reason="this build has no cpu back end")
def test_threads():
    assert tenzr("run f.mlir x.npy --threads 1") == PRINTED
    assert json.loads(tenzr("bench f.mlir x.npy --threads 2 --seconds 0 --json"))["calls"] == 3
    assert "--threads" in tenzr("run f.mlir x.npy --threads -1", status=2)
    Path("large.mlir").write_text(PROGRAM.replace("<3x", "<3000000x"))
    for threads, tasks in [(1, 1), (3, 3), (0, 4), (9, 4)]:
        plan = tenzr(f"show large.mlir --stage tiled --threads {threads}", OMP_NUM_THREADS="4")
        assert f"tasks={tasks}\n" in plan


@pytest.mark.skipif("cpu" not in BACKENDS, reason="this build has no cpu back end")
def test_math():
    Path("zero.mlir").write_text("""
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.multiply %x, %zero : tensor<f32>
  return %y : tensor<f32>
}""")
    np.save("inf.npy", np.float32("inf"))
    assert "nan" in tenzr("run zero.mlir inf.npy --backend cpu --math strict")
    assert tenzr("run zero.mlir inf.npy --backend cpu --math fast").split()[-1] == "0.0"
    assert json.loads(tenzr("bench zero.mlir inf.npy --math fast --seconds 0 --json"))["calls"] == 3
    assert "mul" not in tenzr("show zero.mlir --stage lowered --math fast")
    assert "--math" in tenzr("run zero.mlir inf.npy --math loose", status=2)


def test_help_and_version():
    assert all(name in tenzr("--help") for name in ("run", "bench", "show", "devices"))
    assert "--output" in tenzr("run --help")
    assert re.fullmatch(r"tenzr \d+\.\d+\.\d+\n", tenzr("--version"))
    assert "tenzr [OPTIONS] [SUBCOMMAND]" in tenzr("", 2)


@pytest.mark.parametrize("backend", BACKENDS)
def test_run_takes_flags_anywhere(backend):
    assert tenzr(f"run f.mlir x.npy --backend {backend}") == PRINTED
    assert tenzr(f"run --output a/b f.mlir --backend {backend} x.npy") == ""
    assert np.load("a/b/0.npy").tolist() == [1, 4, 9]
    assert np.load("a/b/1.npy").tolist() == [False, True, True]


def test_run_reads_a_pipe_and_windows_text():
    assert tenzr("run /dev/stdin x.npy", stdin=PROGRAM) == PRINTED
    Path("f.mlir").write_text(PROGRAM, encoding="utf-8-sig", newline="\r\n")
    assert tenzr("run f.mlir x.npy") == PRINTED


@pytest.mark.parametrize("backend", BACKENDS)
def test_bench_reports_its_figures(backend):
    figures = json.loads(tenzr(f"bench f.mlir x.npy --json --seconds 0 --backend {backend}"))
    assert 0 < figures["min_us"] <= figures["median_us"]
    assert figures["compile_ms"] > 0 and figures["temp_bytes"] >= 0
    assert "median" in tenzr(f"bench f.mlir x.npy --seconds 0 --backend {backend}")


def test_show_prints_each_stage():
    assert tenzr("show f.mlir").count("mul") == 2
    assert tenzr("show f.mlir --stage optimized").count("mul") == 1
    assert tenzr("show f.mlir --stage dot").count("->") == 8
    assert tenzr("run /dev/stdin x.npy", stdin=tenzr("show f.mlir --stage stablehlo")) == PRINTED


def test_devices_marks_the_default():
    assert "interpreter:0 (default)" in tenzr("devices", TENZR_BACKEND="interpreter")


@pytest.mark.parametrize(
    "line, status, message",
    [
        ("run", 2, "program is required"),
        ("run f.mlir x.npy --fast", 2, "--fast"),
        ("show f.mlir --stage binary", 2, "binary not in"),
        ("bench f.mlir x.npy --seconds -1", 2, "--seconds"),
        ("run g.mlir", 1, "g.mlir: cannot read it: No such file"),
        ("run .", 1, ".: cannot read it: Is a directory"),
        ("run bad.mlir", 1, "bad.mlir:3:31: %y is not defined"),
        ("run f.mlir", 1, "f.mlir takes 1 inputs (f32[3]), got 0"),
        ("run f.mlir y.npy", 1, "argument 0 of f.mlir is f32[3], but y.npy holds f64[2]"),
        ("run f.mlir z.npy", 1, "z.npy: cannot open it"),
        ("run f.mlir x.npy --backend abacus", 1, 'no back end "abacus"'),
        ("run f.mlir x.npy --output x.npy", 1, "x.npy: cannot make this folder"),
    ],
)
def test_a_mistake_is_named(line, status, message):
    Path("bad.mlir").write_text(
        PROGRAM.replace("%b = stablehlo.multiply %x, %x", "%b = stablehlo.multiply %x, %y")
    )
    np.save("y.npy", np.zeros(2))
    assert message in tenzr(line, status)


def test_output_that_cannot_be_written_is_a_failure():
    with open("x.npy") as read_only:
        done = subprocess.run([TENZR, "show", "f.mlir"], stdout=read_only, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"tenzr: cannot write to standard output\n")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("op", ["constant dense<1.0>", "iota dim = 0"])
def test_a_result_larger_than_memory_is_refused(backend, op):
    huge = "tensor<10000000x10000000xf32>"
    Path("f.mlir").write_text(
        f"func.func @main() -> {huge} {{ %r = stablehlo.{op} : {huge} return %r : {huge} }}"
    )
    assert "out of memory" in tenzr(f"run f.mlir --backend {backend} --output .", 1)


@pytest.mark.skipif("cpu" not in BACKENDS, reason="this build has no cpu back end")
def test_temporaries_whose_total_size_overflows_are_refused():
    state, huge = "tensor<2xui64>", f"tensor<{2**57}xui64>"
    lines = [f"func.func @main(%s0: {state}) -> tensor<ui64> {{"]
    lines += [
        f"%s{i + 1}, %b{i} = stablehlo.rng_bit_generator %s{i}, algorithm = THREE_FRY"
        f" : ({state}) -> ({state}, {huge})"
        for i in range(10)
    ]
    lines.append(f"%t0 = stablehlo.not %b9 : {huge}")
    lines += [f"%t{i + 1} = stablehlo.xor %t{i}, %b{i} : {huge}" for i in range(9)]
    lines.append(f"%r = stablehlo.dot %t9, %t9 : ({huge}, {huge}) -> tensor<ui64>")
    Path("f.mlir").write_text("\n".join(lines) + "\nreturn %r : tensor<ui64> }")
    np.save("s.npy", np.uint64([1, 2]))
    assert "out of memory: the arrays are too large" in tenzr("run f.mlir s.npy --backend cpu", 1)


@NEEDS_XLA
@pytest.mark.parametrize(
    "plugin, cause", [("./no.so", "No such file"), ("libm.so.6", "GetPjrtApi")]
)
def test_a_missing_or_wrong_plugin_says_what_to_install(plugin, cause):
    message = tenzr("run f.mlir x.npy --backend xla", 1, TENZR_PJRT_PLUGIN=plugin)
    assert cause in message and "pip install xla-cpu-pjrt" in message
    assert "xla is unavailable" in tenzr("devices", TENZR_PJRT_PLUGIN=plugin)


@NEEDS_XLA
@pytest.mark.parametrize(
    "api, cause", [("0", "its GetPjrtApi returned null"), ("zeros", "has PJRT API 0.0, but 0.")]
)
def test_a_plugin_without_a_usable_api_is_refused(api, cause):
    Path("plugin.c").write_text(f"long zeros[64]; void* GetPjrtApi(void) {{ return {api}; }}")
    subprocess.run(["cc", "-shared", "-fPIC", "plugin.c", "-o", "plugin.so"], check=True)
    assert cause in tenzr("run f.mlir x.npy --backend xla", 1, TENZR_PJRT_PLUGIN="./plugin.so")


@NEEDS_XLA
def test_an_unknown_precision_is_named():
    message = tenzr("run f.mlir x.npy --backend xla", 1, TENZR_PRECISION="half")
    assert 'TENZR_PRECISION must be full or fast, not "half"' in message
