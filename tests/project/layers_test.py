# SPDX-License-Identifier: Apache-2.0
# A folder includes only the folders above it, and public headers include no dependency.

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CORE = "common txpr kernels passes stablehlo backend frontend plax ops transforms".split()
BRIDGES = ("eigen", "communicator.h", "pinocchio.h", "nanobind.h")
FOLDERS = sorted(
    p for top in ("src", "include/tenzr") for p in (ROOT / top).iterdir() if p.is_dir()
)


def level(folder):
    """The libraries share the level below the core."""
    return CORE.index(folder) if folder in CORE else len(CORE)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda p: str(p.relative_to(ROOT)))
def test_includes_point_upwards(folder):
    for path in [*folder.rglob("*.h"), *folder.rglob("*.cc")]:
        for included in re.findall(r'#include "(?:tenzr/)?(\w+)/', path.read_text()):
            assert level(included) <= level(folder.name), f"{path} includes {included}"


def test_public_headers_need_only_the_standard_library():
    for path in (ROOT / "include/tenzr").rglob("*.h"):
        for included in re.findall(r"#include (\S+)", path.read_text()):
            is_ours_or_standard = re.fullmatch(r'"tenzr/.*"|<\w+>', included)
            is_bridge = path.name.startswith(BRIDGES)
            assert is_ours_or_standard or is_bridge, f"{path} includes {included}"


def test_public_headers_leave_visibility_as_they_found_it():
    for path in (ROOT / "include/tenzr").rglob("*.h"):
        pragmas = re.findall(r"#pragma GCC visibility (\w+)", path.read_text())
        only_templates = path.name.startswith(
            ("tenzr.h", "number.h", "eigen", "pinocchio", "nanobind.h")
        )
        assert pragmas == ["push", "pop"] or (not pragmas and only_templates), path


def test_the_folders_of_the_compiler_keep_to_their_jobs():
    allowed = {
        "ir": set(),
        "blocks": {"ir", "cost", "options.h"},
        "cost": {"ir"},
        "schedule": {"ir", "cost", "blocks/code_passes.h"},
        "narrow": {"ir", "cost", "options.h"},
        "constants": {"codegen/codegen.h"},
        "lower": {"ir", "blocks/fits.h", "blocks/outline.h", "constants", "cost", "options.h"},
        "codegen": {"ir", "cost"},
        "runtime": {"ir", "codegen/codegen.h", "constants"},
        "cache": {"options.h", "codegen/codegen.h", "constants", "runtime/image.h"},
    }
    for folder, others in allowed.items():
        for path in (ROOT / "src/backend/cpu" / folder).iterdir():
            for included in re.findall(r'#include "backend/cpu/(\S+)"', path.read_text()):
                assert {included, included.split("/")[0]} & {folder, *others}, f"{path}: {included}"


def test_only_codegen_sees_llvm():
    for path in (ROOT / "src").rglob("*.*"):
        is_inside = path.parent.name == "codegen" and path.name != "codegen.h"
        assert is_inside or "#include <llvm" not in path.read_text(), path
