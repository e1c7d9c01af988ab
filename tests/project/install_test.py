# SPDX-License-Identifier: Apache-2.0
# The installed product: each way of getting it, what it exports, and where it finds plugins.

import os
import re
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["TENZR_BIN"]).parent
HAS_MPI = (BUILD / "lib/libtenzr_mpi.so").exists()
HAS_ONNX = (BUILD / "lib/libtenzr_onnx.so").exists()
PLUGIN = ROOT / "build/xla/xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so"
START = "cmake_minimum_required(VERSION 3.21)\nproject(App CXX)\nadd_executable(app main.cc)\n"
# The gradient of (w - 3)^2 at 1 is -4.
STEP = """#include <tenzr/tenzr.h>
#include <iostream>
namespace tz = tenzr;
int main() {
  const auto loss = [](const tz::Array& w) { return tz::Square(w - 3); };
  const auto step = tz::Jit([&](const tz::Array& w) { return w - 0.25 * tz::Grad(loss)(w); });
  std::cout << step(tz::Array(1.0F));
}
"""


def run(*command, **environment):
    env = os.environ | {name: str(value) for name, value in environment.items()}
    result = subprocess.run(command, capture_output=True, text=True, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def build_with_cmake(folder, lists, *options, source=STEP):
    (folder / "main.cc").write_text(source)
    (folder / "CMakeLists.txt").write_text(START + lists)
    run("cmake", "-G", "Ninja", "-S", folder, "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build", "--parallel", str(os.cpu_count()))
    return folder / "build/app"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_find_package(prefix, tmp_path):
    app = build_with_cmake(tmp_path, block("README.md", "cmake"), f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run(app) == "2.0"


@pytest.mark.skipif(not HAS_MPI, reason="needs MPI")
def test_find_package_with_mpi(prefix, tmp_path):
    lists = "find_package(Tenzr REQUIRED)\ntarget_link_libraries(app Tenzr::mpi)"
    source = STEP.replace("(1.0F)", "(1.0F * tz::distributed::Size())")
    app = build_with_cmake(tmp_path, lists, f"-DCMAKE_PREFIX_PATH={prefix}", source=source)
    assert run(app) == "2.0"


@pytest.mark.skipif(not HAS_ONNX, reason="needs ONNX")
def test_find_package_with_onnx(prefix, tmp_path):
    lists = "find_package(Tenzr REQUIRED COMPONENTS onnx)\ntarget_link_libraries(app Tenzr::onnx)"
    graph = "(float x) => (float y) { y = Add(x, x) }"
    path = tmp_path / "twice.onnx"
    onnx.save(onnx.parser.parse_model(f'<opset_import: ["": 17]> twice {graph}'), path)
    source = f"""#include <tenzr/onnx/onnx.h>
#include <iostream>
int main() {{ std::cout << tenzr::onnx::Model::Load("{path}")({{tenzr::Array(1.0F)}})[0]; }}"""
    app = build_with_cmake(tmp_path, lists, f"-DCMAKE_PREFIX_PATH={prefix}", source=source)
    assert run(app) == "2.0"


def test_components_are_checked(prefix, tmp_path):
    def configure(components):
        lists = f"project(App NONE)\nfind_package(Tenzr REQUIRED {components})"
        (tmp_path / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.21)\n" + lists)
        run(
            "cmake",
            "-S",
            tmp_path,
            "-B",
            tmp_path / "build",
            f"-DTenzr_DIR={next(prefix.rglob('TenzrConfig.cmake')).parent}",
        )

    configure("COMPONENTS tenzr OPTIONAL_COMPONENTS nonsense")
    with pytest.raises(AssertionError, match="no component nonsense"):
        configure("COMPONENTS nonsense")


@pytest.mark.skipif("cpu:0" not in run(BUILD / "bin/tenzr", "devices"), reason="needs LLVM")
@pytest.mark.parametrize("is_crossed", [False, True])
def test_tenzr_add_library(prefix, tmp_path, is_crossed):
    """The manual's generator and C program, and a second library from a program's text."""
    (tmp_path / "generator.cc").write_text(block("docs/libraries.md", "cpp"))
    (tmp_path / "main.c").write_text('#include "twice.h"\n' + block("docs/libraries.md", "c"))
    (tmp_path / "twice.mlir").write_text("""func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.add %x, %x : tensor<f32>
  return %y : tensor<f32>
}""")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(App C CXX)\n".replace(
            " CXX", " CXX" * (not is_crossed)
        )
        + block("docs/libraries.md", "cmake")
        + "tenzr_add_library(twice PROGRAM twice.mlir MATH fast)\n"
        + "target_link_libraries(app PRIVATE twice)\n"
    )
    options = [f"-DTenzr_DIR={next(prefix.rglob('TenzrConfig.cmake')).parent}"]
    if is_crossed:
        options += ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"]
        options += ["-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc", "-DCMAKE_EXE_LINKER_FLAGS=-static"]
    run("cmake", "-G", "Ninja", "-S", tmp_path, "-B", tmp_path / "build", *options)
    run("cmake", "--build", tmp_path / "build")
    printed = run(*["qemu-aarch64"] * is_crossed, tmp_path / "build/app")
    assert printed == block("docs/libraries.md", "text")


def build_with_pkg_config(prefix, folder, source):
    (folder / "main.cc").write_text(source)
    search = next(prefix.rglob("tenzr.pc")).parent
    flags = run("pkg-config", "--cflags", "--libs", "tenzr", PKG_CONFIG_PATH=search).split()
    run("c++", "-std=c++20", folder / "main.cc", *flags, "-o", folder / "app")
    return folder / "app"


def test_pkg_config_and_the_readme(prefix, tmp_path):
    app = build_with_pkg_config(prefix, tmp_path, block("README.md", "cpp"))
    assert subprocess.check_output(app, cwd=tmp_path, text=True) == block("README.md", "text")
    assert (tmp_path / "out/libmodel.a").exists()


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's tools")
def test_debian_package(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("tenzr_*.deb")
    assert "libstdc++6" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert run(build_with_pkg_config(tmp_path / "root/usr", tmp_path, STEP)) == "2.0"
    assert "interpreter:0" in run(tmp_path / "root/usr/bin/tenzr", "devices")


@pytest.mark.parametrize("stem", ["libtenzr"] + ["libtenzr_onnx"] * HAS_ONNX)
def test_only_the_public_api_is_exported(prefix, stem):
    library = next(prefix.rglob(f"{stem}.so"))
    assert re.search(rf"SONAME +{stem}\.so\.\d+", run("objdump", "-p", library))
    headers = " ".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    public = set(re.findall(r"\w+", re.sub("//.*", "", headers)))
    # GNU's nm 2.40 cannot demangle the constrained templates of clang 19.
    for line in run("llvm-nm-19", "-DC", "--defined-only", library).splitlines():
        name = re.search(r"tenzr::([\w:]+)", line)
        assert name and set(filter(None, name[1].split("::"))) <= public, line


@pytest.mark.skipif(not PLUGIN.exists(), reason="needs the plugin")
def test_where_plugins_are_found(prefix, tmp_path):
    def devices(**environment):
        return run(prefix / "bin/tenzr", "devices", **environment)

    nowhere = {"PATH": "", "HOME": tmp_path, "VIRTUAL_ENV": "", "PYTHONPATH": ""}
    missing = devices(**nowhere, TENZR_BACKEND="cuda")
    assert "xla_cuda_plugin.so was not found" in missing and 'pip install "jax[cuda13]"' in missing
    assert "pip install xla-cpu-pjrt" in devices(TENZR_PJRT_PLUGIN=tmp_path / "missing.so")
    assert "xla:5" in devices(TENZR_XLA_DEVICES=6)
    assert "must be a number from 1 to 256" in devices(TENZR_XLA_DEVICES="many")

    # The CPU plugin stands in for the others: the error shows that it was the file found.
    environment = tmp_path / "env [1]"
    library_folder = next(prefix.rglob("libtenzr.so")).parent
    for backend, path in {
        "cuda": environment
        / "lib/python3.9/site-packages/jax_plugins/xla_cuda13/xla_cuda_plugin.so",
        "tpu": library_folder / "libtpu.so",
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PLUGIN, path)
        found = devices(**nowhere | {"PATH": environment / "bin"}, TENZR_BACKEND=backend)
        path.unlink()
        assert f"{path.name} is a plugin for cpu, not {backend}" in found
