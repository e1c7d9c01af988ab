# SPDX-License-Identifier: Apache-2.0
"""Says where the package keeps Tenzr's files for C++."""

import argparse
import os
import signal
import sys
from pathlib import Path

PREFIX = Path(__file__).absolute().parent
FOLDERS = {
    "--cmake-dir": ("lib/cmake/Tenzr", "the CMake package, for Tenzr_DIR"),
    "--pkgconfig-dir": ("lib/pkgconfig", "tenzr.pc, for PKG_CONFIG_PATH"),
}


def run_command() -> None:
    """Replaces this process with the tenzr command."""
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PREFIX / "bin/tenzr", ["tenzr", *sys.argv[1:]])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tenzr", description=__doc__)
    flags = parser.add_mutually_exclusive_group(required=True)
    for flag, (folder, holds) in FOLDERS.items():
        text = f"print the folder of {holds}"
        flags.add_argument(flag, dest="folder", action="store_const", const=folder, help=text)
    print(PREFIX / parser.parse_args().folder)


if __name__ == "__main__":
    main()
