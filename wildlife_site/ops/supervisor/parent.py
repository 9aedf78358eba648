"""The process that starts a home's services, keeps their logs, and restarts any that die.

It loads the application once and then forks, so that the services share that memory. It never opens the
database or Redis, and starts no thread, so they inherit nothing else.
"""

import gc
import json
import logging
import multiprocessing
import os
import runpy
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from logging.handlers import RotatingFileHandler
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

import django
from setproctitle import setproctitle

from clips.child_processes import end_with_parent
from wildlife_site import celery_app
from wildlife_site.ops.supervisor.programs import Program

SHARED_MODULES = ["celery.bin.celery", "celery.apps.worker", "wildlife_site.ops.housekeeping"]
LOG_BYTES, OLDER_LOGS = 10 * 2**20, 3
LOOK_EVERY_S, STOP_WITHIN_S, LONGEST_RESTART_S = 1, 3, 30
# macOS's own libraries do not survive a fork, so there each service loads the application for itself.
PROCESSES: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class Log:
    def __init__(self, name: str) -> None:
        path = Path("logs", f"{name}.log")
        # Latin-1 lets any bytes through unchanged, even half of a character.
        self._file = RotatingFileHandler(path, "a", LOG_BYTES, OLDER_LOGS, "latin-1", delay=True)
        self._file.terminator = ""

    def write(self, output: bytes) -> None:
        self._file.emit(logging.makeLogRecord({"msg": output.decode("latin-1")}))


SUPERVISORS_LOG = Log("supervisor")


class Service:
    def __init__(self, program: Program) -> None:
        self.program, self._log = program, Log(program.name)
        self.output, self._to_log = PROCESSES.Pipe(duplex=False)
        self.process: multiprocessing.process.BaseProcess | None = None
        self._started_at = self._start_at = self._delay_s = 0.0

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.process and not self.process.is_alive():
            news = f"{self.program.name} has ended with status {self.process.exitcode}."
            SUPERVISORS_LOG.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {news}\n".encode())
            self._signal(signal.SIGKILL)  # whatever it has left behind
            # One that cannot start is tried less and less often.
            is_failing = now - self._started_at < 2
            self._delay_s = min(self._delay_s + 1, LONGEST_RESTART_S) if is_failing else 0
            self.process, self._start_at = None, now + self._delay_s
        if not self.process and now >= self._start_at and not Path(self.program.held_by).is_file():
            self._started_at, self._start_at = now, now + 1
            process = PROCESSES.Process(target=_become, args=(self.program, self._to_log))
            with suppress(OSError):  # there may be no memory for it just now
                process.start()
                self.process = process

    def copy_to_log(self) -> None:
        if self.output.poll():
            self._log.write(os.read(self.output.fileno(), 1 << 16))

    def stop(self) -> None:
        if self.process:
            self._signal(signal.Signals[f"SIG{self.program.stop_signal}"])
            deadline = time.monotonic() + STOP_WITHIN_S
            while self.process.is_alive() and time.monotonic() < deadline:
                time.sleep(0.01)
            self._signal(signal.SIGKILL)
            self.copy_to_log()

    def _signal(self, number: signal.Signals) -> None:
        if self.process and self.process.pid:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, number)


def _become(program: Program, log: Connection) -> None:
    """In the new process."""
    os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end_with_parent(signal.SIGKILL)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log.fileno(), stream.fileno())
    os.nice(program.niceness)
    if not program.is_python:
        os.execvp(program.command[0], program.command)
    sys.argv = list(program.command)
    setproctitle(" ".join(program.command))
    runpy.run_module(program.command[0], run_name="__main__")


def main() -> None:
    """It reads the programs from its standard input. They start in that order, and stop in reverse."""
    services = [Service(Program(**fields)) for fields in json.load(sys.stdin)]
    logging.raiseExceptions = False  # a full disk must not stop the services
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for service in services:
            if not service.program.is_python:  # Redis, which need not wait for the loading
                service.keep_running()
        django.setup()
        celery_app.loader.import_default_modules()
        for name in SHARED_MODULES:
            import_module(name)
        # The garbage collector writes to each object that it visits, which gives every process its own copy.
        gc.freeze()
        while True:
            for service in services:
                service.keep_running()
                service.copy_to_log()
            wait([service.output for service in services], timeout=LOOK_EVERY_S)
    except KeyboardInterrupt:
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for service in reversed(services):
            service.stop()


if __name__ == "__main__":
    main()
