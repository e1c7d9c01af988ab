# SPDX-License-Identifier: Apache-2.0
# The package as pip installed it. .ci/check-wheel runs this, in an environment without JAX.

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tenzr

ROOT = Path(__file__).parents[2]
PACKAGE = Path(tenzr.__file__).parent
COMMAND = Path(sys.executable).with_name("tenzr")
RELU = "(float[2] x) => (float[2] y) { y = Relu(x) }"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_it_is_not_the_checkout():
    assert PACKAGE.is_relative_to(sys.prefix) and not PACKAGE.is_relative_to(ROOT)
    assert (PACKAGE / "py.typed").exists() and (PACKAGE / "_core.pyi").exists()


def test_the_module_and_the_command_run_an_onnx_model(onnx_file, tmp_path):
    path, x = onnx_file(RELU), np.float32([-1, 2])
    assert tenzr.load(path)(x)[0].tolist() == [0, 2]
    np.save(tmp_path / "x.npy", x)
    run(COMMAND, "run", path, tmp_path / "x.npy", "--output", tmp_path, "--backend", "cpu")
    assert np.load(tmp_path / "0.npy").tolist() == [0, 2]
    assert run(COMMAND, "--version") == f"tenzr {tenzr.__version__}\n"
    assert subprocess.run([COMMAND, "run", "missing.onnx"], capture_output=True).returncode == 1


def test_a_cmake_project_trains_the_demo_and_has_every_feature(onnx_file, tmp_path):
    manual = (ROOT / "docs/python.md").read_text()
    shutil.copytree(ROOT / "tests/python/project", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples/fashion_mnist", tmp_path / "fashion_mnist")
    for name, language in (("slopes.cc", r"c\+\+"), ("extension.cmake", "cmake")):
        (tmp_path / name).write_text(re.search(rf"```{language}\n(.*?)```", manual, re.DOTALL)[1])
    model, build = onnx_file(RELU), tmp_path / "build"
    folder = run(sys.executable, "-m", "tenzr", "--cmake-dir").strip()
    options = [f"-DTenzr_DIR={folder}", f"-DPython_EXECUTABLE={sys.executable}"]
    run("cmake", "-G", "Ninja", "-S", tmp_path, "-B", build, *options)
    run("cmake", "--build", build, "--target", "all", "model_export")

    printed = run(build / "fashion_mnist/fashion_mnist", "--epochs", "1")
    print(printed.splitlines()[0], printed.splitlines()[-1], sep="; ")
    assert "the cpu back end" in printed and float(re.search(r"accuracy: (.*)%", printed)[1]) > 80
    printed = run(build / "features", model, cwd=tmp_path)
    assert printed.splitlines() == ["[2. 2.]", "4.0", "400", "[0. 2.]", "caught"]
    assert np.load(tmp_path / "turn.npz")["turn"].tolist() == [[0, -2], [2, 0]]
    code = "import numpy, slopes; print(slopes.of_tanh(numpy.zeros(2)))"
    assert run(sys.executable, "-c", code, cwd=build) == "[1. 1.]\n"


def test_pkg_config(tmp_path):
    folder = run(sys.executable, "-m", "tenzr", "--pkgconfig-dir").strip()
    environment = os.environ | {"PKG_CONFIG_PATH": folder}
    flags = run("pkg-config", "--cflags", "--libs", "tenzr-onnx", env=environment).split()
    source = "#include <tenzr/backend/device.h>\nint main() { return tenzr::Devices().empty(); }"
    run("c++", "-std=c++20", "-x", "c++", "-", *flags, "-o", tmp_path / "app", input=source)
    run(tmp_path / "app")


@pytest.mark.self_contained
def test_only_the_c_and_cpp_runtimes_come_from_the_system():
    files = [p for p in PACKAGE.parent.glob("tenzr*/**/*") if p.is_file()]
    binaries = [p for p in files if p.read_bytes().startswith(b"\x7fELF")]
    allowed = {p.name for p in binaries} | {"ld-linux-x86-64.so.2", "libstdc++.so.6"}
    allowed |= set("libc.so.6 libm.so.6 libdl.so.2 librt.so.1 libpthread.so.0".split())
    for binary in binaries:
        dynamic = run("objdump", "-p", binary)
        assert set(re.findall(r"NEEDED +(\S+)", dynamic)) <= allowed | {"libgcc_s.so.1"}, binary
        for paths in re.findall(r"R(?:UN)?PATH +(\S+)", dynamic):
            assert all(path.startswith("$ORIGIN") for path in paths.split(":")), binary


@pytest.mark.self_contained
def test_no_bundled_symbol_can_meet_another_copy():
    libraries = [*PACKAGE.glob("lib/libtenzr.so.*"), *PACKAGE.parent.glob("tenzr.libs/*")]
    for library in (p for p in libraries if not p.name.startswith("libgomp")):
        for line in run("nm", "--dynamic", "--defined-only", library).splitlines():
            _, kind, name = line.split()
            assert kind == "A" or re.match(r"tenzr_|_Z\w{1,4}5tenzr|_Z\w{0,5}S", name), library


@pytest.mark.self_contained
def test_the_licences_are_there():
    (folder,) = PACKAGE.parent.glob("tenzr-*.dist-info/licenses")
    for name in ("llvm", "openblas", "protobuf", "gcc", "sleef", "libzip", "openssl", "nanobind"):
        assert any(file.is_file() for file in folder.glob(f"*{name}*/**/*")), name
