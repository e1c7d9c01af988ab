# SPDX-License-Identifier: Apache-2.0
"""Makes the wheel that pip built self-contained: bundles its libraries, and their licences."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PLATFORM = "manylinux_2_28_x86_64"
# The conda packages whose code is in the wheel.
BUNDLED = {
    "tools": """bzip2 cli11 dlpack fmt libboost-headers libprotobuf libzip libzlib
        llvmdev nlohmann_json openssl sleef zstd""".split(),
    "parts": ["libopenblas", "onnx"],
}


def run(*command: str | Path, **environment: str) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def binaries(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def check_copied_runtime(link_map: Path) -> None:
    """See toolchain.cmake. A second copy of the streams' or exceptions' state would break them."""
    copied = set(re.findall(r"libstdc\+\+\.a\((.*?)\)", link_map.read_text()))
    stateful = "ios_init|globals|locale|system_error|eh_alloc|eh_throw|new_op|new_handler"
    if wrong := sorted(name for name in copied if re.search(stateful, name)):
        sys.exit(f"the library needs too new a libstdc++ for {wrong}; {link_map} says why")


def stage_libzip(libraries: Path, staged: Path) -> None:
    """auditwheel would leave zlib to the system, so libzip is given a copy under another name."""
    staged.mkdir()
    libzip = shutil.copy(only(libraries, "libzip.so.?"), staged)
    zlib = Path(shutil.copy(libraries / "libz.so.1", staged / "libzlib.so.1"))
    run("patchelf", "--set-soname", zlib.name, zlib)
    run("patchelf", "--replace-needed", "libz.so.1", zlib.name, libzip)


def make_symbols_private(root: Path, names: Path) -> None:
    """Prefixes the bundled libraries' symbols, both where they are defined and where they are used.

    auditwheel renames only the files, and the dynamic linker would still mix our protobuf with one
    that a program links or that TensorFlow loads. OpenMP keeps its names, so that a process that
    has a runtime shares its threads with Tenzr.
    """
    renamed = set()
    for library in binaries(root / "tenzr.libs"):
        if not library.name.startswith("libgomp"):
            lines = run("llvm-nm", "--dynamic", "--defined-only", library).splitlines()
            renamed |= {line.split()[2].split("@")[0] for line in lines if line.split()[1] != "A"}
    # Templates and inline functions of the standard library are rightly shared.
    ours = (name for name in sorted(renamed) if not re.match(r"_Z(T[ISV]|GV)?Z?N?K?S", name))
    names.write_text("".join(f"{name} tenzr_{name}\n" for name in ours))
    for binary in [*binaries(root / "tenzr.libs"), only(root, "tenzr/lib/libtenzr.so.*")]:
        if not binary.name.startswith("libgomp"):
            run("patchelf", "--rename-dynamic-symbols", names, binary)


def drop_build_paths(root: Path) -> None:
    for binary in binaries(root):
        paths = run("patchelf", "--print-rpath", binary).strip().split(":")
        kept = [path for path in paths if path.startswith("$ORIGIN")]
        if kept != paths and paths != [""]:
            run("patchelf", "--force-rpath", "--set-rpath", ":".join(kept) or "$ORIGIN", binary)


def add_licences(work: Path, folder: Path) -> None:
    for environment, packages in BUNDLED.items():
        for package in packages:
            record = json.loads(
                only(work / environment, f"conda-meta/{package}-[0-9]*").read_text()
            )
            source = Path(record["extracted_package_dir"]) / "info/licenses"
            shutil.copytree(source, folder / f"{package}-{record['version']}")
    tools = work / "tools"
    packages_folder = only(tools, "lib/python3.??/site-packages")
    # GCC's licence is for libgomp and the parts of libstdc++. Its package has only the exception,
    # so the text of the GPL 3 is taken from another.
    for name, source in {
        "gcc/RUNTIME.LIBRARY.EXCEPTION": tools / "share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION",
        "gcc/COPYING3": only(packages_folder, "patchelf-*/licenses/COPYING"),
        "nanobind/LICENSE": only(packages_folder, "nanobind-*/licenses/LICENSE"),
        "numpy/LICENSE.txt": only(packages_folder, "numpy-*/licenses/LICENSE.txt"),
    }.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(source, folder / name)
    header = packages_folder / "nanobind/ext/robin_map/include/tsl/robin_map.h"
    (folder / "nanobind/LICENSE.robin_map").write_text(header.read_text().split("#ifndef")[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder with the environments and plain/")
    parser.add_argument("output", type=Path)
    parser.add_argument("--oldest-python", required=True)
    options = parser.parse_args()
    check_copied_runtime(options.work / "tree/wheel/tenzr.map")
    libraries = options.work / "tools/lib"
    wheel = (sys.executable, "-m", "wheel")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(*wheel, "unpack", only(options.work, "plain/*.whl"), "-d", scratch / "plain")
        # Without the compiler's own search path, auditwheel finds the staged libzip first.
        drop_build_paths(only(scratch, "plain/*"))
        run(*wheel, "pack", only(scratch, "plain/*"), "-d", scratch)
        stage_libzip(libraries, scratch / "staged")
        run(
            *("auditwheel", "repair", "--plat", PLATFORM, "--only-plat", only(scratch, "*.whl")),
            *("--wheel-dir", scratch / "repaired"),
            AUDITWHEEL_LD_LIBRARY_PATH=f"{scratch / 'staged'}:{libraries}",
        )
        run(*wheel, "unpack", only(scratch, "repaired/*.whl"), "-d", scratch / "final")
        root = only(scratch, "final/*")
        drop_build_paths(root)
        make_symbols_private(root, scratch / "names")
        information = only(root, "*.dist-info")
        add_licences(options.work, information / "licenses")
        tag = f"Tag: cp{options.oldest_python.replace('.', '')}-"
        (information / "WHEEL").write_text(
            re.sub(r"Tag: cp\d+-", tag, (information / "WHEEL").read_text())
        )
        options.output.mkdir(exist_ok=True)
        for old in options.output.glob("tenzr-*.whl"):
            old.unlink()
        run(*wheel, "pack", root, "-d", options.output)
    print(only(options.output, "tenzr-*.whl"))


if __name__ == "__main__":
    main()
