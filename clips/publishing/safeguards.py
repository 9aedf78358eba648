"""Writes down what operators have decided about each original, under its hash, beside the media.

So it outlasts the database. `clips.corrections.safeguards` puts it back.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

from django.db import transaction
from django.db.models import Q

from clips.coordination import leases
from clips.editing.corrections import Correction, Masks
from clips.errors import Outage
from clips.models import Clip, UnsavedSafeguard
from clips.models.footage import BATCH, ClipQuerySet
from clips.storage import faults, originals, safeguard_files

FOLDER = "originals"
# An operator waits no longer than this, and housekeeping writes the rest.
LONGEST_S, AT_ONCE = 1, 20


@dataclass(frozen=True)
class Safeguards:
    """What has been decided about one clip. Each of a burst's photos has a copy."""

    hashes: tuple[str, ...]  # of its originals, in order
    decisions: tuple[Correction, ...] = ()
    is_pulled: bool = False
    is_locked: bool = False
    is_starred: bool = False
    hidden: Masks = field(default_factory=Masks)  # if it has been moved to another camera
    moved_to_area: str = ""

    @classmethod
    def of(cls, clip: Clip) -> "Safeguards":
        # The beginning of a video shows the same moments as the whole, which has the decisions.
        decided = clip.superseded_by if clip.superseded_by and not clip.is_burst else clip
        masks = clip.masks if clip.moved_from_id or clip.brought_masks_json else Masks()
        return cls(
            tuple(original.sha256 for original in originals.of(clip)),
            tuple(replace(correction, id=None) for correction in decided.decisions.corrections()),
            bool((clip.superseded_by or clip).pulled_at),
            bool(clip.locked_at),
            bool(clip.starred_at),
            Masks().also_hiding(masks),
            clip.area.name if clip.moved_from and clip.moved_from.area_id != clip.area_id else "",
        )


def note(clips: ClipQuerySet) -> None:
    """Call it with any change to what `Safeguards` holds. They are written once that is committed."""
    ids = Clip.objects.filter(Q(pk__in=clips) | Q(superseded_by__in=clips)).values_list("pk", flat=True)
    UnsavedSafeguard.objects.bulk_create([UnsavedSafeguard(clip_id=pk) for pk in ids], BATCH)
    transaction.on_commit(save, robust=True)


def save(within_s: float = LONGEST_S) -> None:
    """Writes those that have changed. What it cannot write now waits for the next call."""
    if safeguard_files.restore_under_way().exists() or not UnsavedSafeguard.objects.exists():
        return
    deadline = time.monotonic() + within_s
    with suppress(Outage), faults.as_outages(), leases.exclusive("safeguards"):
        while time.monotonic() < deadline and (
            rows := list(UnsavedSafeguard.objects.order_by("-pk")[:AT_ONCE])
        ):
            for clip in Clip.objects.filter(pk__in=[row.clip_id for row in rows]):
                write(Safeguards.of(clip))
            UnsavedSafeguard.objects.filter(pk__in=[row.pk for row in rows]).delete()


def write(safeguards: Safeguards) -> None:
    for sha256 in safeguards.hashes:
        safeguard_files.write(_name(sha256), safeguards)


def read(sha256: str) -> Safeguards | None:
    try:
        return safeguard_files.read(_name(sha256), Safeguards)
    except ValueError:  # we cannot tell what it hid
        return Safeguards((sha256,), is_pulled=True)


def in_storage() -> Iterator[Safeguards]:
    return filter(None, map(read, safeguard_files.names_in(FOLDER)))


def in_database() -> Iterator[Safeguards]:
    """The safeguards of each clip that has or had any. One that had any was spared from retention then."""
    marks = (
        "pulled_at",
        "locked_at",
        "starred_at",
        "spared_until",
        "brought_masks_json",
        "superseded_by",
        "decisions",
    )
    clips = Clip.objects.filter(reduce(or_, (Q(**{f"{name}__isnull": False}) for name in marks)))
    return map(Safeguards.of, Clip.objects.filter(pk__in=clips).defer("edit_list_json").iterator())


def _name(sha256: str) -> str:
    return f"{FOLDER}/{sha256[:2]}/{sha256}"
