"""Runs Python in a process of its own, for set-up work whose libraries should not stay in this one."""

import os
import subprocess
import sys
from collections.abc import Mapping

from clips.child_processes import ending_with_parent
from clips.errors import ModelUnavailable


def run_python(doing: str, *arguments: str, variables: Mapping[str, str] = {}, stdin: str = "") -> None:
    command, environment = ending_with_parent([sys.executable, *arguments]), {**os.environ, **variables}
    done = subprocess.run(command, env=environment, input=stdin, capture_output=True, text=True)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise ModelUnavailable(f"{doing} failed ({last_line})")
