"""The `jetpeg` command, which is the C program that the package carries."""

import os
import signal
import sys
from pathlib import Path

from . import _native


def main() -> None:
    """Replaces this process with the program."""
    # Python ignores these two, and exec would pass that on.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(_native.__file__).with_name("jetpeg"), ["jetpeg", *sys.argv[1:]])


if __name__ == "__main__":
    main()
