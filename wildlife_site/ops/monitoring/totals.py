"""The library's totals. Counting a large archive takes seconds, so housekeeping does that."""

import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Q, Sum
from django.utils import timezone

from clips.inference.protocols import ANIMAL
from clips.json_values import from_json, to_json
from clips.models import Clip
from clips.publishing import policy
from highlights.queries import published_highlights
from species.models import Sighting, Species
from streaming.compilation.queries import published_compilations, withheld_compilations
from streaming.models import Compilation
from streaming.programme.running_order import for_the_channel
from wildlife_site.ops.models import CachedTotals

COUNTED_ON_THE_SPOT = 500
# Counting takes at most this share of a worker's time.
SHARE_OF_TIME, SOONEST_S = 0.02, 10


@dataclass(frozen=True)
class SpeciesCount:
    id: int
    name: str
    seen: int
    heard: int
    is_group: bool = False


@dataclass(frozen=True)
class Totals:
    videos: int
    seconds: dict[str, float]
    species: list[SpeciesCount]
    highlights: int
    compilations: int
    flagged_compilations: int


def current(*, published_only: bool) -> Totals:
    stored = CachedTotals.objects.filter(published_only=published_only).first()
    return from_json(Totals, stored.data) if stored else count(published_only=published_only)


def flagged_compilations() -> int:
    row = CachedTotals.objects.filter(published_only=False)
    stored = row.values_list("data__flagged_compilations", flat=True).first()
    return _to_remake() if stored is None else stored


def recount_if_stale() -> None:
    if not Clip.objects.all()[COUNTED_ON_THE_SPOT:].exists():
        if CachedTotals.objects.exists():
            CachedTotals.objects.all().delete()
        return
    for published_only in (False, True):
        row = CachedTotals.objects.filter(published_only=published_only)
        # Claimed first, so that no other machine begins the same count. A clock that is set back leaves the
        # time too far ahead.
        stale = row.exclude(stale_at__range=(timezone.now(), _in(1200)))
        if stale.update(stale_at=_in(600)) or not row.exists():
            began = time.monotonic()
            data = to_json(count(published_only=published_only))
            stale_at = _in(max(SOONEST_S, 2 * (time.monotonic() - began) / SHARE_OF_TIME))
            CachedTotals.objects.update_or_create(
                published_only=published_only, defaults={"data": data, "stale_at": stale_at}
            )


def count(*, published_only: bool) -> Totals:
    processed = Clip.objects.exclude(status=Clip.Status.PROCESSING, edit_list_json__isnull=True)
    clips = policy.publishable() if published_only else processed
    seconds = {name: Sum(f"{name}_s", default=0) for name in ("kept", "animal", "people", "shaky")}
    sums = clips.aggregate(videos=Count("pk"), **seconds)
    sums |= for_the_channel().filter(aired_at=None).aggregate(ready=Sum("kept_s", default=0))
    sightings = Sighting.objects.current().filter(is_repeat=False).order_by()
    sightings = sightings.filter(clip__in=clips) if published_only else sightings
    by_kind = {kind: Count("pk", filter=Q(kind=kind)) for kind in Sighting.Kind.values}

    named = Species.objects.exclude(name=ANIMAL).in_bulk()
    rows = sightings.values_list("species").annotate(**by_kind)
    species = [
        SpeciesCount(pk, named[pk].name, seen, heard, not named[pk].scientific_name)
        for pk, seen, heard in rows
        if pk in named
    ]

    return Totals(
        videos=sums.pop("videos"),
        seconds=sums,
        species=sorted(species, key=lambda counted: (-counted.seen - counted.heard, counted.name)),
        highlights=published_highlights().count(),
        compilations=(published_compilations() if published_only else Compilation.objects).count(),
        flagged_compilations=_to_remake(),
    )


def _to_remake() -> int:
    return withheld_compilations().filter(is_remade=False).count()


def _in(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)
