# SPDX-License-Identifier: Apache-2.0
# The listings of "How it works" are what its program and the command print.

import os
import re
import subprocess
from pathlib import Path

from docs_test import ROOT, blocks

BIN = Path(os.environ["TENZR_BIN"])
PAGE = ROOT / "docs/how-it-works.md"


def test_the_listings_are_real(tmp_path):
    (tmp_path / "main.cc").write_text(blocks(PAGE, "cpp")[0])
    libraries = BIN.parent / "lib"
    flags = [f"-I{ROOT / 'include'}", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-ltenzr"]
    subprocess.run(["c++", "-std=c++20", "main.cc", *flags], cwd=tmp_path, check=True)
    *traces, optimized, lowered, kernels = blocks(PAGE, "text")
    assert subprocess.check_output(tmp_path / "a.out", cwd=tmp_path, text=True) == "".join(traces)

    def show(stage):
        command = [BIN / "tenzr", "show", tmp_path / "f.mlir", "--stage", stage]
        return subprocess.check_output(command, text=True)

    assert (show("optimized"), show("lowered")) == (optimized, lowered)
    # The sizes of tiles and vectors depend on the processor.
    of_machine = r" (tasks|lanes)=\d+|\d+"
    assert re.sub(of_machine, "", show("kernels")) == re.sub(of_machine, "", kernels)
