"""What a report or an export covers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from django.db.models import Max, Prefetch, Q, QuerySet

from clips.dates import ranges
from clips.editing.spans import Span
from clips.models import Area, Camera, Clip
from clips.models.areas import Position
from clips.models.footage import ClipQuerySet
from clips.publishing import policy
from species.models import Sighting

BATCH = 200
# Each blur's decimal places and label. Positions are blurred as a camera is often at somebody's home.
BLURS = {
    "exact": (None, "Exact"),
    "1km": (2, "To about 1 km"),
    "10km": (1, "To about 10 km"),
    "100km": (0, "To about 100 km"),
}
USUAL_BLUR, USUAL_GAP = "1km", timedelta(minutes=30)
METRES_IN_A_DEGREE = 111_320
# From the middle of a square to its corner, in lengths of its side.
HALF_DIAGONAL = 0.71
EARLIEST, LATEST = date(1900, 1, 1), date(2200, 1, 1)


class CannotExport(Exception):
    """The message is for the user."""


@dataclass(frozen=True)
class Scope:
    areas: Sequence[Area] = ()  # none means all
    since: date | None = None
    until: date | None = None
    camera: Camera | None = None
    gap: timedelta = USUAL_GAP
    confirmed: bool = False
    blur: str = USUAL_BLUR
    names: bool = False  # of areas and cameras, even where places are blurred
    place: bool = False  # coordinates in exported photos
    pictures: bool = False  # with a recorder's records
    recorder: str = ""
    relative_to: Path | None = None
    # Clips that come in while it is being written are left out, so that its tables agree.
    newest: int = field(default_factory=lambda: Clip.objects.aggregate(pk=Max("pk"))["pk"] or 0)

    def __post_init__(self) -> None:
        if fault := ranges.fault_in(self.since, self.until):
            raise CannotExport(fault)
        if any(day and not EARLIEST.year <= day.year <= LATEST.year for day in (self.since, self.until)):
            raise CannotExport(f"A year must be from {EARLIEST.year} to {LATEST.year}.")

    @property
    def gap_minutes(self) -> float:
        return self.gap / timedelta(minutes=1)

    @property
    def decimals(self) -> int | None:
        return BLURS[self.blur][0]

    @property
    def uncertainty_m(self) -> int | None:
        """How far the blur may have moved a place."""
        if self.decimals is None:
            return None
        return round(HALF_DIAGONAL * METRES_IN_A_DEGREE / 10**self.decimals)

    def blurred(self, place: tuple[float, float] | None) -> tuple[float, ...] | None:
        if place is None or self.decimals is None:
            return place
        return tuple(round(degrees, self.decimals) for degrees in place)

    @property
    def gives_names(self) -> bool:
        """An area's or a camera's name is often an address, which would undo the blur."""
        return self.names or self.decimals is None

    @property
    def gives_place(self) -> bool:
        """In photos, which are passed on with no thought of their tags."""
        return self.place or self.decimals is None

    def name_of(self, named: Area | Camera) -> str:
        return named.name if self.gives_names else f"{named._meta.model_name}-{named.pk}"

    def file_name(self, name: str, camera: Camera) -> str:
        """Empty if it would give away an area's or a camera's name, as recorders' file names often do."""
        left_out = () if self.gives_names else (camera.area.name, *camera.name.split("/"))
        return "" if any(_letters(own) in _letters(name) for own in left_out if _letters(own)) else name

    def window(self, area: Area) -> Span:
        """In Unix time."""
        start = area.moment(self.since or EARLIEST, time.min)
        return Span(start.timestamp(), area.moment(self.until or LATEST, time.max).timestamp())

    def cameras(self) -> QuerySet[Camera]:
        cameras = Camera.objects.filter(Q(area__in=self.areas) if self.areas else Q())
        cameras = cameras.filter(pk=self.camera.pk) if self.camera else cameras
        return cameras.select_related("area").order_by("area__name", "name")

    def clips_of_any_date(self) -> ClipQuerySet:
        clips = Clip.objects.exclude(pk__gt=self.newest).filter(Q(area__in=self.areas) if self.areas else Q())
        return clips.filter(camera=self.camera) if self.camera else clips

    def all_clips(self) -> ClipQuerySet:
        return self.clips_of_any_date().recorded_between(self.since, self.until)

    def count_waiting(self) -> int:
        return self.all_clips().filter(status=Clip.Status.PROCESSING, edit_list_json__isnull=True).count()

    def shared_clips(self) -> ClipQuerySet:
        """Leaves out the clips that are held or pulled, or that have yet to be examined."""
        return (self.all_clips() & policy.reportable()).filter(edit_list_json__isnull=False)


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.casefold()))


def require_places(positions: Iterable[tuple[Camera, Position]], standard: str) -> None:
    if unplaced := sorted({camera.area.name for camera, position in positions if not position.place}):
        raise CannotExport(f"{standard} needs coordinates. Give some to {', '.join(unplaced)}, under Areas.")


def with_sightings(clips: QuerySet[Clip]) -> Iterator[Any]:
    """Each clip with its sightings as `found`, in batches, so that a slow download holds no query open."""
    sightings = Sighting.objects.current().select_related("species", "decision").defer("decision__trails")
    clips = clips.select_related("area", "camera__area").order_by("pk")
    clips, last = clips.prefetch_related(Prefetch("sightings", sightings, "found")), 0
    while batch := list(clips.filter(pk__gt=last)[:BATCH]):
        yield from batch
        last = batch[-1].pk
