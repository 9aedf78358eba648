"""Runs Python in a process of its own, for set-up work whose libraries should not stay in this one."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from clips.child_processes import ending_with_parent
from clips.errors import ModelUnavailable


def run_python(doing: str, *arguments: str, variables: Mapping[str, str] = {}, stdin: str = "") -> None:
    command, environment = ending_with_parent([sys.executable, *arguments]), {**os.environ, **variables}
    done = subprocess.run(command, env=environment, input=stdin, capture_output=True, text=True)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise ModelUnavailable(f"{doing} failed ({last_line})")


def environment_with(packages: Sequence[str], folder: Path) -> dict[str, str]:
    """Variables under which Python can import the packages. They go into `folder` on first use."""
    partial = folder.with_name(f"{folder.name}-partial")
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if not folder.exists():
            shutil.rmtree(partial, ignore_errors=True)
            install = "-m", "pip", "install", "--no-deps", "--target", str(partial), *packages
            run_python(f"installing {packages[0]}", *install)
            partial.rename(folder)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}
