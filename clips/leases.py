"""Jobs that one process does at a time, among all machines."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Q
from django.db.models.functions import Now
from filelock import FileLock, Timeout

from clips.models import Lease

RENEW_S = 2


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
def alone(name: str) -> Iterator[None]:
    """Raises Taken rather than wait."""
    claim, ended = Claim(name), threading.Event()

    def keep() -> None:
        while not ended.wait(RENEW_S):
            try:
                claim.renew()
            except (DatabaseError, InterfaceError):
                connection.close()
        connection.close()

    keeper = threading.Thread(target=keep, daemon=True)
    try:
        if not claim.renew():
            raise Taken
        keeper.start()
        yield
    finally:
        ended.set()
        if keeper.ident:
            keeper.join()
        claim.release()
