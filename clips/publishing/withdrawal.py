"""Moves files out of the public folders when they may no longer go out, and back when they may again."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from clips.coordination import leases
from clips.errors import Outage
from clips.models.footage import ClipQuerySet
from clips.models.outputs import HasPublishedFiles, Place
from clips.storage import store

LONGEST_WAIT_S, ROWS_AT_ONCE = 3, 100


def move_stored_files(row: HasPublishedFiles, is_public: bool) -> None:
    for key in row.keys:
        store.set_public(key, is_public)


@dataclass(frozen=True)
class Files:
    """The files of one kind of output."""

    model: Any
    allowed: Callable[[], QuerySet[Any]]  # the rows whose files may go out now
    clip_field: str = "clip"
    move: Callable[[Any, bool], None] = move_stored_files

    def misplaced(self, clips: ClipQuerySet | None) -> tuple[list[int], list[int]]:
        """The ids of the rows whose files must be withdrawn, and of those whose files may be published."""
        scope = {} if clips is None else {f"{self.clip_field}__in": clips}
        if not (places := dict(self.model.objects.filter(**scope).order_by().values_list("pk", "place"))):
            return [], []
        allowed = set(self.allowed().filter(**scope).order_by().values_list("pk", flat=True))
        out = {pk for pk, place in places.items() if place != Place.PRIVATE}
        return sorted(out - allowed), sorted(pk for pk in allowed if places.get(pk) != Place.PUBLIC)


def move_misplaced(kinds: Sequence[Files], clips: ClipQuerySet | None, within_s: float) -> bool:
    """False if some are left, for lack of time or because the storage is away."""
    deadline = time.monotonic() + within_s
    with suppress(Outage):
        # It looks again until nothing is left, as a clip can be pulled while it is being published.
        while (batches := _batches(kinds, clips)) and time.monotonic() < deadline:
            _move_all(batches, deadline)
        return not batches
    return False


def nothing_moving() -> AbstractContextManager[None]:
    """A bucket moves a file by copying and deleting, so two moves at once could lose it."""
    return leases.exclusive("moving-files", wait_s=LONGEST_WAIT_S)


def _batches(kinds: Sequence[Files], clips: ClipQuerySet | None) -> list[tuple[Files, list[int], bool]]:
    """Withdrawals first."""
    found = [
        (kind, ids[start : start + ROWS_AT_ONCE], is_public)
        for kind in kinds
        for ids, is_public in zip(kind.misplaced(clips), (False, True), strict=True)
        for start in range(0, len(ids), ROWS_AT_ONCE)
    ]
    return sorted(found, key=lambda batch: batch[2])


def _move_all(batches: list[tuple[Files, list[int], bool]], deadline: float) -> None:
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


def _move(kind: Files, ids: list[int], is_public: bool) -> Iterator[OSError]:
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
