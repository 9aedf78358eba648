"""Jobs that one process does at a time, among all machines."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Q
from django.db.models.functions import Now
from filelock import FileLock, Timeout

from clips.models import Lease

RENEW_S, POLL_S = 2, 0.02


class Taken(Exception):
    """Another process has the job."""


class Claim:
    """A lock file within this machine, and a lease beyond it, which runs on the database's clock.

    The lock dies with its process, so a successor on the same machine need not wait for the lease.
    """

    def __init__(self, name: str, lasts_s: float | None = None) -> None:
        self._name, self._lasts = name, timedelta(seconds=lasts_s or settings.LEASE_S)
        self._lock = FileLock(settings.HOME / "run" / f"{name}.lock", blocking=False, thread_local=False)

    def renew(self) -> bool:
        """Or take it, if it is free."""
        try:
            if not self._lock.is_locked:
                self._lock.acquire()
        except Timeout:
            return False
        ours = {"holder": settings.MACHINE, "until": Now() + self._lasts}
        free = Lease.objects.filter(Q(holder=settings.MACHINE) | Q(until__lt=Now()), name=self._name)
        return bool(free.update(**ours)) or Lease.objects.get_or_create(name=self._name, defaults=ours)[1]

    def release(self) -> None:
        if self._lock.is_locked:
            with suppress(DatabaseError, InterfaceError):  # then it runs out
                Lease.objects.filter(name=self._name, holder=settings.MACHINE).delete()
            self._lock.release()


@contextmanager
def alone(name: str, wait_s: float = 0) -> Iterator[None]:
    """Raises Taken rather than wait any longer."""
    claim, deadline = Claim(name), time.monotonic() + wait_s
    try:
        while not claim.renew():
            if time.monotonic() >= deadline:
                raise Taken
            time.sleep(POLL_S)
        with repeating(claim.renew):
            yield
    finally:
        claim.release()


@contextmanager
def among_others(name: str) -> Iterator[None]:
    """Any number may hold this at once. It only lets `is_held` see them."""
    until = Now() + timedelta(seconds=settings.LEASE_S)
    row = Lease.objects.create(name=f"{name} {uuid.uuid4().hex}", holder=settings.MACHINE, until=until)
    mine = Lease.objects.filter(pk=row.pk)
    try:
        with repeating(lambda: mine.update(until=until)):
            yield
    finally:
        with suppress(DatabaseError, InterfaceError):
            mine.delete()


def release_this_machines() -> None:
    """After an orderly stop, so that another machine need not wait for them to run out."""
    Lease.objects.filter(holder=settings.MACHINE).filter(name__in=["stream", "delivery"]).delete()


def is_held(name: str = "") -> bool:
    return Lease.objects.filter(name__startswith=name, until__gt=Now()).exists()


@contextmanager
def repeating(renew: Callable[[], object]) -> Iterator[None]:
    """In a thread of its own, which outlasts an outage of the database."""
    ended = threading.Event()

    def keep() -> None:
        while not ended.wait(RENEW_S):
            try:
                renew()
            except (DatabaseError, InterfaceError):
                connection.close()
        connection.close()

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        ended.set()
        keeper.join(RENEW_S)
