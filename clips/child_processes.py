"""Starts a program so that it ends with its parent, even when the parent is killed.

Linux only; elsewhere the program simply starts. This file also runs as a script, so it imports
nothing from the project.
"""

import ctypes
import os
import signal
import sys

PR_SET_PDEATHSIG = 1


def ending_with_parent(command: list[str], ending: signal.Signals = signal.SIGKILL) -> list[str]:
    return [sys.executable, "-I", "-S", __file__, str(int(ending)), *command]


def end_with_parent(ending: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(ending))


if __name__ == "__main__":
    end_with_parent(int(sys.argv[1]))
    os.execvp(sys.argv[2], sys.argv[2:])
