"""Runs the command lines that ffmpeg-python builds: with a deadline, and never outliving us."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import ffmpeg
import numpy as np

from clips.child_processes import ending_with_parent
from clips.errors import Outage

STALL_S = 300.0
LOG_TAIL_BYTES = 2000
# An output with this option reads more of its options from a file, which `started` fills with the secrets.
SECRETS = {"fpre": "SECRETS"}


class WithSecrets(NamedTuple):
    """A command, and those of its options that must not be in its arguments, which every user can read."""

    command: Any
    secrets: dict[str, str]


class FfmpegError(Exception):
    pass


class Ffmpeg:
    """A running ffmpeg. It is killed if nothing passes through its pipes for `stall_s` seconds."""

    def __init__(self, process: subprocess.Popen[bytes], log: IO[bytes], stall_s: float) -> None:
        self._process, self._log, self._stall_s = process, log, stall_s
        self._active_at = time.monotonic()
        self._stalled = False
        self.ended = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def write(self, pixels: np.ndarray) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(pixels.data)
        except BrokenPipeError:
            self.finish()
            raise FfmpegError("ffmpeg stopped reading before the end.") from None
        self._active_at = time.monotonic()

    def read(self, size: int) -> np.ndarray:
        assert self._process.stdout
        data = self._process.stdout.read(size)
        if len(data) < size:
            self.finish()
            raise FfmpegError("ffmpeg gave fewer frames than expected.")
        self._active_at = time.monotonic()
        return np.frombuffer(data, np.uint8)

    def finish(self) -> None:
        self._process.communicate()
        self._log.seek(max(0, self._log.seek(0, 2) - LOG_TAIL_BYTES))
        tail = self._log.read().decode(errors="replace").strip()
        # ffmpeg 5 can exit with 0 after failing to write a file's end.
        if "No space left on device" in tail or "Disk quota exceeded" in tail:
            raise Outage("The disk is full.")
        if self._stalled:
            raise FfmpegError(f"ffmpeg made no progress for {self._stall_s:.0f} s. {tail}")
        if self._process.returncode:
            raise FfmpegError(f"ffmpeg ended with status {self._process.returncode}. {tail}")

    def _watch(self) -> None:
        while not self.ended.wait(min(1.0, self._stall_s)):
            if time.monotonic() - self._active_at > self._stall_s:
                self._stalled = True
                self._process.kill()
                return


class ProgressReader:
    """Parses what `-progress` writes, as it arrives."""

    def __init__(self) -> None:
        self._partial = b""
        self._values: dict[bytes, bytes] = {}

    def feed(self, data: bytes) -> list[tuple[int, float]]:
        """For each report, the bytes written so far and the time that they reach."""
        *lines, self._partial = (self._partial + data).split(b"\n")
        reports = []
        for line in lines:
            name, _, value = line.partition(b"=")
            self._values[name] = value
            size, time_us = (self._values.get(key, b"") for key in (b"total_size", b"out_time_us"))
            if name == b"progress" and time_us.isdigit():
                # HLS counts no bytes, but they only need to rise.
                reports.append((int(size) if size.isdigit() else int(time_us), int(time_us) / 1e6))
        return reports


@contextlib.contextmanager
def started(command: Any, cwd: Path, log: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    """Start ffmpeg in `cwd`, so that filters can name plain files there and need no escaping."""
    if not shutil.which("ffmpeg"):
        raise FfmpegError("ffmpeg is not installed.")
    command, secrets = command if isinstance(command, WithSecrets) else (command, {})
    arguments = ffmpeg.compile(command, ["ffmpeg", "-nostdin", "-hide_banner", "-v", "error", "-y"])
    with contextlib.ExitStack() as files:
        passed = [files.enter_context(_file_of(secrets))] if secrets else []
        if passed:
            arguments[arguments.index("-fpre") + 1] = f"/dev/fd/{passed[0]}"
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        process = subprocess.Popen(ending_with_parent(arguments), cwd=cwd, pass_fds=passed, **pipes)
    try:
        yield process
    finally:
        process.kill()  # one that is blocked on a socket ignores SIGTERM
        with contextlib.suppress(BrokenPipeError), process:
            pass


@contextlib.contextmanager
def _file_of(options: dict[str, str]) -> Iterator[int]:
    """The descriptor of a pipe that holds them, a line each, so that they never touch a disk."""
    reading, writing = os.pipe()
    with os.fdopen(writing, "w", encoding="utf-8") as pipe:
        pipe.writelines(f"{name}={''.join(value.splitlines())}\n" for name, value in options.items())
    try:
        yield reading
    finally:
        os.close(reading)


@contextlib.contextmanager
def running(command: Any, cwd: Path, stall_s: float = STALL_S) -> Iterator[Ffmpeg]:
    """A job that must succeed: leaving the block waits for its end, and raises if it failed."""
    with tempfile.TemporaryFile() as log, started(command, cwd, log) as process:
        child = Ffmpeg(process, log, stall_s)
        try:
            yield child
            child.finish()
        finally:
            child.ended.set()


def run(command: Any, cwd: Path, timeout_s: float = STALL_S) -> None:
    with running(command, cwd, timeout_s):
        pass
