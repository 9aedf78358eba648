"""Chooses the ambience that plays under quiet footage: the user's own, or else the area's birdsong."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clips.audio.filler import screened_fillers
from clips.audio.mixer import equal_power
from clips.editing.edit_list import CLIP
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.media.pcm import RATE, Pcm, decode_published, samples_in
from clips.models import Clip, Output
from clips.publishing import policy
from clips.storage import store
from species.models import Sighting
from species.sightings.never_aired import airable

SHORTEST_S, LONGEST_S = 6, 60
CHOICES = 20


class Bed(NamedTuple):
    """A loop that ends where it begins. With none, only the generated breeze plays."""

    loop: Pcm | None = None
    # The clip that it is from, if any. What it plays under may go out only while that clip may.
    clip_id: int | None = None
    revision: int | None = None


def for_clip(clip: Clip, scratch: Path) -> Bed:
    own = users_own(clip.area.tuning(), clip.pk, scratch)
    return own if own.loop else _birdsong(clip, scratch)


def users_own(tuning: Tuning, turn: int, scratch: Path) -> Bed:
    """Their recordings take turns. Only what has been cleared of voices is used."""
    fillers = screened_fillers(tuning, scratch)
    if not (usable := [(filler.key, span) for filler in fillers if (span := _longest(filler.clean))]):
        return Bed()
    key, span = usable[turn % len(usable)]
    with store.local_copy(key) as path:
        return Bed(_loop(Pcm(path), span, scratch))


def _birdsong(clip: Clip, scratch: Path) -> Bed:
    """From a published clip with no person or voice in it, recorded at the nearest time of day."""
    calm = airable().filter(area=clip.area_id, people_s=0, kept_s__gte=SHORTEST_S).exclude(pk=clip.pk)
    heard = Sighting.objects.current().filter(kind=Sighting.Kind.HEARD, clip__in=calm)
    donor_ids = list(heard.order_by("-merit", "pk").values_list("clip", flat=True)[:CHOICES])
    donors = Clip.objects.filter(pk__in=donor_ids).select_related("area")

    def hours_apart(other: Clip) -> tuple[int, int]:
        hours = abs(other.local_time.hour - clip.local_time.hour)
        return min(hours, 24 - hours), other.pk

    for donor in sorted(donors, key=hours_apart):
        edit_list, key = donor.edit_list, policy.published_key(donor.pk, Output.Kind.VIDEO)
        if not (edit_list and key and store.exists(key)) or edit_list.replaced:
            continue
        if own := _longest(piece.cut for piece in edit_list.sound if piece.origin == CLIP):
            with store.local_copy(key) as video:
                sound = decode_published(video, scratch / "donor.pcm")
            return Bed(_loop(sound, own, scratch), donor.pk, donor.revision)
    return Bed()


def _longest(spans: Iterable[Span]) -> Span | None:
    """None if none is long enough for a bed."""
    usable = (span for span in spans if span.length >= SHORTEST_S)
    return max(usable, key=lambda span: span.length, default=None)


def _loop(source: Pcm, span: Span, scratch: Path) -> Pcm:
    samples = source.read(samples_in(span.start), samples_in(min(span.length, LONGEST_S)))
    rise = np.linspace(0, 1, RATE)[:, None]
    samples[:RATE] = samples[:RATE] * equal_power(rise) + samples[-RATE:] * equal_power(1 - rise)
    (loop := Pcm.silence(scratch / "bed.pcm")).add(0, samples[:-RATE])
    return loop
