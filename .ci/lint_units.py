# SPDX-License-Identifier: Apache-2.0
"""Lists the units of a build on which clang-tidy must run to see every changed C++ file.

A unit is a source, or a unity file that includes a folder's sources. Those with a changed source
are listed, and for each changed header one that includes it.
"""

import argparse
import json
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SEARCHED = [ROOT / folder for folder in ("include", "src", "tests", "bench", "examples")]


def files_of(unit: Path) -> set[Path]:
    """The unit, and the project's files that it includes, directly or not."""
    found, pending = {unit}, [unit]
    while pending:
        path = pending.pop()
        for name in re.findall(r'^#include ["<](.+\.(?:h|cc))[">]', path.read_text(), re.MULTILINE):
            places = ((folder / name).resolve() for folder in (path.parent, *SEARCHED))
            included = next((place for place in places if place.is_file()), None)
            if included and included not in found:
                found.add(included)
                pending.append(included)
    return found


def changed_since(commit: str) -> set[Path] | None:
    """None if the commit is not in this clone."""
    names = []
    for command in (
        ["diff", "--name-only", commit],
        ["ls-files", "--others", "--exclude-standard"],
    ):
        result = subprocess.run(["git", *command], cwd=ROOT, capture_output=True, text=True)
        if result.returncode != 0:
            return None
        names += result.stdout.splitlines()
    return {ROOT / name for name in names if name.endswith((".h", ".cc"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("since", help="a commit, or 'all'")
    options = parser.parse_args()
    commands = json.loads((options.build / "compile_commands.json").read_text())
    # These are not in the build, so clang-tidy borrows a neighbour's flags for them.
    outside = {*ROOT.glob("fuzz/*.cc"), *ROOT.glob("python/wheel/*.cc")}
    paths = {Path(entry["file"]) for entry in commands} | outside
    not_ours = re.compile(r"cmake_pch|\.pb\.|/nanobind/src/|/nanobind-static")
    written = (path for path in sorted(paths) if not not_ours.search(str(path)))
    units = {path: files_of(path) for path in written}
    changed = None if options.since == "all" else changed_since(options.since)
    unseen = set().union(*units.values()) if changed is None else changed
    for suffix in (".cc", ".h"):
        for unit, files in units.items():
            if any(path.suffix == suffix for path in files & unseen):
                unseen -= files
                print(unit)


if __name__ == "__main__":
    main()
