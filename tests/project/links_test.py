# SPDX-License-Identifier: Apache-2.0
# The links between the pages of the manual.

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_the_links_in_the_docs_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        text = (page.parent / file if file else page).read_text()
        titles = [re.sub(r"[^\w -]", "", title) for title in re.findall(r"(?m)^#+ (.*)", text)]
        assert not anchor or anchor in [title.lower().replace(" ", "-") for title in titles]
