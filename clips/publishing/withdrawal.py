"""Moves files out of the public folders when they may no longer go out, and back when they may again.

Whatever withdraws a clip moves its files itself, so that this never waits in a queue. Nothing is deleted.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any

from django.core.cache import cache
from django.db import transaction
from django.db.models import QuerySet
from redis import RedisError

from clips.coordination import leases
from clips.errors import Outage
from clips.models import Output
from clips.models.footage import ClipQuerySet
from clips.models.outputs import HasPublishedFiles, Place
from clips.publishing import policy
from clips.storage import store

# A whole archive's files take longer than an operator should wait, so `BackgroundMover` moves the rest.
LONGEST_S, ROWS_AT_ONCE = 3, 100
UNFINISHED, CHECK_ALL_EVERY_S = "files-left-to-move", 60


def move_stored_files(row: HasPublishedFiles, is_public: bool) -> None:
    for key in row.keys:
        store.set_public(key, is_public)


@dataclass(frozen=True)
class Kind:
    """One kind of published file. Each app adds its own to KINDS as it starts."""

    model: Any
    allowed: Callable[[], QuerySet[Any]]  # the rows whose files may go out now
    clip_field: str = "clip"
    move: Callable[[Any, bool], None] = move_stored_files

    def misplaced(self, clips: ClipQuerySet | None) -> tuple[list[int], list[int]]:
        """The ids of the rows whose files must be withdrawn, and of those whose files may be published."""
        scope = {} if clips is None else {f"{self.clip_field}__in": clips}
        if not (rows := self.model.objects.filter(**scope).order_by()).exists():
            return [], []
        allowed = set(self.allowed().filter(**scope).order_by().values_list("pk", flat=True))
        places = dict(rows.exclude(place=Place.PRIVATE).values_list("pk", "place"))
        return sorted(places.keys() - allowed), sorted(pk for pk in allowed if places.get(pk) != Place.PUBLIC)


KINDS = [Kind(Output, policy.published_outputs)]


def follow(clips: ClipQuerySet) -> None:
    """Call it with any change to what may go out of these clips. It acts once that is committed."""
    transaction.on_commit(lambda: catch_up(clips), robust=True)


def catch_up(clips: ClipQuerySet | None = None, within_s: float = LONGEST_S) -> None:
    """For these clips, or for all. What it cannot do in time is left to `BackgroundMover`."""
    deadline, is_done = time.monotonic() + within_s, False
    try:
        with suppress(Outage):
            # Until nothing is left, since a clip can be pulled while its files are being published.
            while not (is_done := not (batches := _batches(clips))) and time.monotonic() < deadline:
                _move_all(batches, deadline)
    finally:
        if not is_done:
            with suppress(RedisError):
                cache.set(UNFINISHED, True, CHECK_ALL_EVERY_S)


class BackgroundMover:
    """Moves what others have left for lack of time or through a crash. It has a thread of its own."""

    def __init__(self) -> None:
        self._check_all_at = 0.0

    def step(self) -> None:
        is_asked = False
        with suppress(RedisError):
            is_asked = cache.delete(UNFINISHED)
        if is_asked or time.monotonic() > self._check_all_at:
            self._check_all_at = time.monotonic() + CHECK_ALL_EVERY_S
            catch_up(within_s=CHECK_ALL_EVERY_S / 2)


def nothing_moving() -> AbstractContextManager[None]:
    """A bucket moves a file by copying and deleting, so two moves at once could lose it."""
    return leases.exclusive("moving-files", wait_s=LONGEST_S)


def forget_places() -> None:
    """Call it after a restore, when a file that the database holds to be private may be public."""
    for kind in KINDS:
        kind.model.objects.filter(place=Place.PRIVATE).update(place=Place.MOVING)


def _batches(clips: ClipQuerySet | None) -> list[tuple[Kind, list[int], bool]]:
    """Withdrawals first."""
    found = [
        (kind, ids[start : start + ROWS_AT_ONCE], is_public)
        for kind in KINDS
        for ids, is_public in zip(kind.misplaced(clips), (False, True), strict=True)
        for start in range(0, len(ids), ROWS_AT_ONCE)
    ]
    return sorted(found, key=lambda batch: batch[2])


def _move_all(batches: list[tuple[Kind, list[int], bool]], deadline: float) -> None:
    failures: list[OSError] = []
    for kind, ids, is_public in batches:
        with nothing_moving():
            failures += _move(kind, ids, is_public)
        if time.monotonic() > deadline:
            break
        if len(ids) == ROWS_AT_ONCE:
            time.sleep(2 * leases.POLL_S)  # so that a withdrawal that is waiting for the lease gets it
    if failures:
        raise failures[0]


def _move(kind: Kind, ids: list[int], is_public: bool) -> Iterator[OSError]:
    """It carries on after a failure: one folder that refuses must not keep the others published."""
    rows = (kind.allowed() if is_public else kind.model.objects).filter(pk__in=ids)
    rows.update(place=Place.MOVING)
    for row in list(rows.filter(place=Place.MOVING)):
        try:
            kind.move(row, is_public)
        except OSError as error:
            yield error
        else:
            moved = kind.model.objects.filter(pk=row.pk, place=Place.MOVING)
            moved.update(place=Place.PUBLIC if is_public else Place.PRIVATE)
