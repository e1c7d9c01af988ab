# SPDX-License-Identifier: Apache-2.0
# The code in the docs compiles.

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_the_code_in_the_docs_compiles(page, check_syntax):
    """A block is a whole program, or statements for the body of a function."""
    programs = [(code, False) for code in blocks(page, "cpp") if "int main" in code]
    bodies = [f"{{\n{code}}}\n" for code in blocks(page, "cpp") if "int main" not in code]
    if bodies:
        programs.append(("int main() {\n" + "".join(bodies) + "}", True))
    for program, prelude in programs:
        result = check_syntax(program, prelude)
        assert result.returncode == 0, result.stderr
