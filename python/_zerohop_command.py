"""Starts a wheel's zerohop command. It stands outside the package, which is slow to import."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "zerohop/bin/zerohop", ["zerohop", *sys.argv[1:]])
