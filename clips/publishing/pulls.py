"""Pulls whole clips, puts them back, and approves those that are held. Each returns how many it changed."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.utils import timezone

from clips.models import Clip
from clips.models.footage import IS_HELD, ClipQuerySet
from clips.publishing import holds, reconciler, safeguards

BATCH = 100
# With more clips than this, it is quicker to look over the whole archive than to name each.
MOST_IDS = 5000
# Called within the transaction that makes a change. The species app adds those that keep its records.
LISTENERS: list[Callable[[ClipQuerySet], None]] = []


def pull(clips: ClipQuerySet) -> int:
    """A superseded clip's footage is published from the other, so that one is pulled."""
    superseding = Clip.objects.filter(pk__in=clips.values("superseded_by"))
    return sum(
        _change(meant.filter(superseded_by=None, pulled_at=None), pulled_at=timezone.now())
        for meant in (superseding, clips)
        if meant.exists()
    )


def restore(clips: ClipQuerySet) -> int:
    return _change(clips.exclude(pulled_at=None), pulled_at=None)


def approve(clips: ClipQuerySet) -> int:
    # Only held clips: an approval given in advance would release a clip that is held later.
    held = clips.filter(IS_HELD).exclude(held_reason=holds.UNKNOWN_CAMERA)
    return _change(held.exclude(status=Clip.Status.DISCARDED), approved_at=timezone.now())


def _change(clips: ClipQuerySet, **fields: Any) -> int:
    """A few at a time, so that a whole archive's events do not keep every other writer waiting."""
    ids, count = list(clips.values_list("pk", flat=True)), 0
    for batch in (ids[start : start + BATCH] for start in range(0, len(ids), BATCH)):
        with transaction.atomic():
            # Retention rules leave pulled and held clips alone, so their age starts again from here.
            count += clips.filter(pk__in=batch).update(**fields, under_rule_since=timezone.now())
            Clip.objects.filter(pk__in=batch).spare()
            safeguards.note(Clip.objects.filter(pk__in=batch))
            for listener in LISTENERS:
                listener(Clip.objects.filter(pk__in=batch))
    reconciler.reconcile(Clip.objects.filter(pk__in=ids) if len(ids) <= MOST_IDS else Clip.objects.all())
    return count
