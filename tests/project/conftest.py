# SPDX-License-Identifier: Apache-2.0
# Compiling code as a user would.

import subprocess
from pathlib import Path

import pytest

COMPILER = ["c++", "-std=c++20", f"-I{Path(__file__).parents[2] / 'include'}"]
PRELUDE = "#include <tenzr/tenzr.h>\n#include <iostream>\nnamespace tz = tenzr;\nusing tz::Array;\n"


@pytest.fixture(scope="session")
def check_syntax(tmp_path_factory):
    """A function that compiles a source, by default after PRELUDE, which is precompiled."""
    header = tmp_path_factory.mktemp("prelude") / "prelude.h"
    header.write_text(PRELUDE)
    subprocess.run([*COMPILER, "-x", "c++-header", header, "-o", f"{header}.gch"], check=True)

    def check(source, prelude=True):
        flags = ["-include", header] if prelude else []
        command = [*COMPILER, *flags, "-fsyntax-only", "-x", "c++", "-"]
        return subprocess.run(command, input=source, capture_output=True, text=True)

    return check
