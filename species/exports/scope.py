"""What an export covers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from django.db.models import Max, Prefetch, QuerySet

from clips.models import Area, Clip
from clips.models.footage import ClipQuerySet
from clips.publishing import policy
from species.models import Sighting

BATCH = 200
# Decimal places, and what they leave of a position. It is often somebody's home.
BLURS = {
    "exact": (None, "Exact"),
    "1km": (2, "To about 1 km"),
    "10km": (1, "To about 10 km"),
    "100km": (0, "To about 100 km"),
}
USUAL_BLUR = "1km"


class CannotExport(Exception):
    """The message is for the user."""


@dataclass(frozen=True)
class Scope:
    area: Area | None = None
    since: date | None = None
    until: date | None = None
    blur: str = USUAL_BLUR
    relative_to: Path | None = None
    # Clips that come in while it is being written are left out, so that its tables agree.
    newest: int = field(default_factory=lambda: Clip.objects.aggregate(pk=Max("pk"))["pk"] or 0)

    def __post_init__(self) -> None:
        if self.since and self.until and self.since.toordinal() > self.until.toordinal():
            raise CannotExport("The first day is after the last.")

    @property
    def decimals(self) -> int | None:
        return BLURS[self.blur][0]

    def place_of(self, area: Area) -> tuple[float, ...] | None:
        if area.place is None or self.decimals is None:
            return area.place
        return tuple(round(degrees, self.decimals) for degrees in area.place)

    def all_clips(self) -> ClipQuerySet:
        clips = Clip.objects.filter(pk__lte=self.newest).recorded_between(self.since, self.until)
        return clips.filter(area=self.area) if self.area else clips

    def shared_clips(self) -> ClipQuerySet:
        """Not those that are held or pulled, or that have yet to be examined."""
        return (self.all_clips() & policy.reportable()).filter(edit_list_json__isnull=False)


def with_sightings(clips: QuerySet[Clip]) -> Iterator[Any]:
    """In order, each with its sightings as `found`. No query stays open while a slow reader reads."""
    sightings = Sighting.objects.current().select_related("species", "decision").defer("decision__trails")
    clips = clips.select_related("area", "camera").order_by("pk")
    clips, last = clips.prefetch_related(Prefetch("sightings", sightings, "found")), 0
    while batch := list(clips.filter(pk__gt=last)[:BATCH]):
        yield from batch
        last = batch[-1].pk
