"""Leases: how one process, among all machines, comes to work on a stage, a job, a camera or the channel.

A lease is a random token on a row, with a time at which it runs out. Every change is a conditional UPDATE.
If no row matches, another process has won.
"""

import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.db.models import Q, QuerySet
from filelock import FileLock, Timeout

from clips.coordination import loops
from clips.coordination.clock import REAL_TIME, Clock
from clips.errors import Outage
from clips.models import Feed, Job, NamedLease, StageRun
from clips.models.leases import Leased

RENEW_S, POLL_S = 2, 0.02
CHANNEL_LEASE_S = 15
# Time in which any living holder renews its lease, with some to spare.
UNRENEWED_S = 7.5
Row = TypeVar("Row", bound=Leased)


class Taken(Outage):
    """Another process has the lease."""


@dataclass(frozen=True)
class Lease:
    row: QuerySet[Any]
    token: uuid.UUID = field(default_factory=uuid.uuid4)
    lasts_s: float | None = None
    clock: Clock = REAL_TIME

    @classmethod
    def on(cls, row: Leased) -> "Lease":
        """The lease that this row had when it was read. If it had none, a lease that nobody holds."""
        return cls(type(row)._base_manager.filter(pk=row.pk), row.lease or uuid.uuid4())

    @property
    def held(self) -> QuerySet[Any]:
        """The row, unless the lease has passed to another process."""
        return self.row.filter(lease=self.token)

    def take(self, *, is_alone_here: bool = False, **changes: Any) -> bool:
        """`is_alone_here` says that a file lock has shown any earlier holder on this machine to be dead."""
        is_free = Q(lease=self.token) | Q(lease_until=None) | has_run_out(self.clock)
        rows = self.row.filter(is_free | Q(holder=settings.MACHINE) if is_alone_here else is_free)
        return bool(
            rows.update(lease=self.token, lease_until=self._end(), holder=settings.MACHINE, **changes)
        )

    def renew(self, **changes: Any) -> bool:
        return bool(self.held.update(lease_until=self._end(), **changes))

    def release(self, **changes: Any) -> bool:
        return bool(release(self.held, **changes))

    def _end(self) -> Any:
        return self.clock.database_time() + timedelta(seconds=self.lasts_s or settings.LEASE_S)


def has_run_out(clock: Clock = REAL_TIME) -> Q:
    return Q(lease_until__lte=clock.database_time())


def release(rows: QuerySet[Any], **changes: Any) -> int:
    """Ends these rows' leases. Whoever held one can then commit nothing more."""
    return rows.update(lease=None, lease_until=None, **changes)


class RenewalWatch:
    """Tells which holders have stopped renewing, if it is asked every few seconds.

    That a lease has run out does not show it: all do when the database is away or its clock jumps forward.
    """

    def __init__(self, clock: Clock = REAL_TIME) -> None:
        self.clock, self._looked_at = clock, clock.now()
        self._unchanged_s: dict[tuple[Any, Any], float] = {}

    def unrenewed(self, rows: Iterable[Row]) -> list[Row]:
        now, held = self.clock.now(), {(row.lease, row.lease_until): row for row in rows}
        # A long gap between two looks may have been an outage, in which nobody could renew.
        watched_s, self._looked_at = min(now - self._looked_at, RENEW_S), now
        self._unchanged_s = {lease: self._unchanged_s.get(lease, -watched_s) + watched_s for lease in held}
        return [held[lease] for lease, for_s in self._unchanged_s.items() if for_s >= UNRENEWED_S]


@contextmanager
def renewing(renew: loops.Step) -> Iterator[None]:
    """Calls `renew` every few seconds, in a thread of its own, which outlasts an outage of the database."""

    def step() -> None:
        if not ended.wait(RENEW_S):
            renew()

    ended = threading.Event()
    thread = loops.in_background(step, 0, until=ended, name="lease")
    try:
        yield
    finally:
        ended.set()
        thread.join(RENEW_S)


class Named:
    """A lease that goes by a name. Its lock file dies with its process, so a successor here need not wait."""

    def __init__(self, name: str, lasts_s: float | None = None, clock: Clock = REAL_TIME) -> None:
        self._name = name
        self._lease = Lease(NamedLease.objects.filter(name=name), lasts_s=lasts_s, clock=clock)
        self._lock = FileLock(settings.HOME / "run" / f"{name}.lock", blocking=False, thread_local=False)

    def lock_this_machine(self) -> bool:
        """False if another process on this machine has it. It needs no database."""
        with suppress(Timeout):
            if not self._lock.is_locked:
                self._lock.acquire()
        return self._lock.is_locked

    def take_or_renew(self) -> bool:
        if not self.lock_this_machine():
            return False
        if self._lease.take(is_alone_here=True):
            return True
        return NamedLease.objects.get_or_create(name=self._name)[1] and self._lease.take()

    def release(self) -> None:
        if self._lock.is_locked:
            with suppress(DatabaseError, InterfaceError):  # then it runs out
                self._lease.release()
            self._lock.release()


@contextmanager
def exclusive(name: str, wait_s: float = 0) -> Iterator[None]:
    """Holds a named lease for the block. Raises Taken if another process has it for longer than `wait_s`."""
    lease, deadline = Named(name), time.monotonic() + wait_s
    try:
        while not lease.take_or_renew():
            if time.monotonic() >= deadline:
                raise Taken("Waiting for another worker to finish.")
            time.sleep(POLL_S)
        with renewing(lease.take_or_renew):
            yield
    finally:
        lease.release()


@contextmanager
def shared(name: str) -> Iterator[None]:
    """Any number may hold this at once. It only lets `is_held` see them."""
    row = NamedLease.objects.create(name=f"{name} {uuid.uuid4().hex}")
    lease = Lease(NamedLease.objects.filter(pk=row.pk))
    try:
        lease.take()
        with renewing(lease.renew):
            yield
    finally:
        with suppress(DatabaseError, InterfaceError):
            lease.row.delete()


def shorten_overlong() -> None:
    """After the clock was set back, a dead process's lease would last that much longer."""
    now, length = REAL_TIME.database_time(), timedelta(seconds=max(settings.LEASE_S, CHANNEL_LEASE_S))
    for rows in (NamedLease.objects.all(), Feed.objects.all(), Job.objects.all(), StageRun.objects.running()):
        if (overlong := rows.filter(lease_until__gt=now + 2 * length)).exists():
            overlong.update(lease_until=now + length)


def release_this_machines() -> None:
    """After an orderly stop, so that another machine need not wait for them to run out."""
    release(NamedLease.objects.filter(holder=settings.MACHINE, name__in=["stream", "delivery"]))


def is_held(name: str = "") -> bool:
    return NamedLease.objects.filter(
        name__startswith=name, lease_until__gt=REAL_TIME.database_time()
    ).exists()
