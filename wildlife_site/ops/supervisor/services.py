"""Starts and stops a home's services, by way of the process that supervises them."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Self

import psutil
from django.conf import settings
from django.core.management import CommandError
from django.db import InterfaceError, OperationalError, connection
from filelock import FileLock, Timeout
from kombu.exceptions import OperationalError as BrokerError

from clips.child_processes import ending_with_parent
from clips.coordination import leases
from clips.pipeline.attempts import hand_back_this_machines_work
from streaming.playout import preview
from wildlife_site import celery_app, home
from wildlife_site.ops.supervisor import workers
from wildlife_site.ops.supervisor.programs import PYTHON, Program

PARENT = [*PYTHON, "wildlife_site.ops.supervisor.parent"]
# Django's checks would load every page into each worker.
IN_A_SERVICE = {"PYTHONUNBUFFERED": "1", "WILDLIFE_IS_SERVICE": "1", "CELERY_SKIP_CHECKS": "1"}
START_TIMEOUT_S, STOP_TIMEOUT_S = 120, 20


class Services:
    """Only one process at a time runs a home's services. Leaving the block stops them."""

    def __init__(self) -> None:
        self.logs = settings.HOME / "logs"
        self._lock = FileLock(settings.HOME / "run" / "services.lock")
        self._supervisor: subprocess.Popen[bytes] | None = None
        self._names: list[str] = []

    def __enter__(self) -> Self:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return self

    def __exit__(self, *error: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if self._supervisor:
            self._stop(self._supervisor)
            with suppress(OperationalError, InterfaceError):  # then its leases run out
                connection.close()
                hand_back_this_machines_work()
                leases.release_this_machines()
            preview.clear()
            workers.forget_heartbeats(self._names)
        self._lock.release(force=True)

    def claim_or_refuse(self) -> None:
        if not self.claim():
            raise CommandError(
                f"Wildlife Pipeline is already running in {settings.HOME} "
                "(`wildlife up` or `wildlife process`). Stop it first, or use another WILDLIFE_HOME."
            )

    def claim(self) -> bool:
        """False if another process is running the services."""
        with suppress(Timeout):
            self._lock.acquire(blocking=False)
        return self._lock.is_locked

    @property
    def started(self) -> bool:
        return self._supervisor is not None

    def start(self, programs: list[Program], variables: dict[str, str] | None = None) -> None:
        self.logs.mkdir(exist_ok=True)
        self._names = [program.name for program in programs]
        workers.note_start(self._names)
        with (self.logs / "supervisor.err").open("w") as errors:
            self._supervisor = subprocess.Popen(
                ending_with_parent(PARENT, signal.SIGTERM),
                cwd=settings.HOME,
                env=os.environ | home.variables() | IN_A_SERVICE | (variables or {}),
                stdin=subprocess.PIPE,
                stdout=errors,
                stderr=errors,
                start_new_session=True,  # Ctrl-C is for us alone
            )
        assert self._supervisor.stdin
        with self._supervisor.stdin as orders:
            orders.write(json.dumps(list(map(asdict, programs))).encode())
        if not settings.REDIS_URL:
            self.wait_until(_broker_answers, "Redis")

    def check(self) -> None:
        if self._supervisor and self._supervisor.poll() is not None:
            raise CommandError(f"The supervisor has stopped, and the services with it. See {self.logs}.")

    def wait_until(self, ready: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + START_TIMEOUT_S
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise CommandError(f"{what} did not start. See {self.logs}.")
            time.sleep(0.1)

    @staticmethod
    def _stop(supervisor: subprocess.Popen[bytes]) -> None:
        children = []
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process(supervisor.pid).children(recursive=True)
        supervisor.terminate()
        with suppress(subprocess.TimeoutExpired):
            supervisor.wait(STOP_TIMEOUT_S)
        supervisor.kill()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()


def _broker_answers() -> bool:
    with suppress(BrokerError), celery_app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        return True
    return False
