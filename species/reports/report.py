"""What visited, where and how often, and what was left out."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from clips.inference.protocols import ANIMAL
from clips.models import Camera
from clips.models.areas import Position
from clips.publishing import policy
from species.models import Sighting, Species
from species.reports import activity, charts, effort, reading
from species.reports.effort import Effort
from species.reports.scope import Scope
from species.reports.visits import HEARD, SEEN, Record, Visit
from species.sightings import queries
from species.taxonomy import translations

# A species' best sightings may be in clips that are not published, so several are tried.
PICTURES_TRIED = 10


@dataclass(frozen=True)
class Tally:
    """A species' visits to a camera, either seen or heard."""

    visits: list[Visit]
    effort: Effort

    def __len__(self) -> int:
        return len(self.visits)

    @cached_property
    def records(self) -> list[Record]:
        return [record for visit in self.visits for record in visit.records]

    @property
    def fullest(self) -> Record:
        return max(self.records, key=lambda record: record.animals)

    @property
    def latest(self) -> Record:
        return self.records[-1]

    @property
    def most_at_once(self) -> int:
        return self.fullest.animals if self else 0

    @property
    def per_100_days(self) -> float | None:
        return 100 * (len(self) - self.unwatched) / days if (days := self.effort.days) else None

    @property
    def unwatched(self) -> int:
        """The visits from when its camera was marked as not working, which have no days to count against."""
        starts = ((visit.first.recorded_at, visit.first.start) for visit in self.visits)
        return sum(not any(map(self.effort.includes, times)) for times in starts)

    @property
    def first(self) -> datetime | None:
        return self.records[0].start.astimezone(self.effort.zone) if self else None

    @property
    def last(self) -> datetime | None:
        return self.latest.start.astimezone(self.effort.zone) if self else None

    @property
    def by_machine(self) -> int:
        return sum(not visit.is_confirmed for visit in self.visits)


class Row(NamedTuple):
    camera: Camera
    species: Species
    name: str
    seen: Tally
    heard: Tally

    @property
    def by_kind(self) -> list[tuple[str, Tally]]:
        return [(SEEN, self.seen), (HEARD, self.heard)]


class SpeciesTotal(NamedTuple):
    species: Species
    name: str
    seen: int
    heard: int
    best: Sighting | None


class Doubted(NamedTuple):
    camera: Camera
    species: Species
    clips: int


class Report:
    def __init__(self, scope: Scope) -> None:
        self.scope, found = scope, reading.visits_in(scope)
        self.cameras = {camera.pk: camera for camera in scope.cameras().prefetch_related("former_places")}
        self.species = Species.objects.in_bulk({visit.species_id for visit in found})
        self.unnamed = [visit for visit in found if self.species_of(visit).name == ANIMAL]
        self.visits = [visit for visit in found if self.species_of(visit).name != ANIMAL]
        self.by_machine = [visit for visit in self.visits if not visit.is_confirmed]
        self.cut = [visit for visit in self.visits if visit.is_cut]
        self._names = {
            language: translations.names_in(language, self.species.values())
            for language in {camera.area.language for camera in self.cameras.values()}
        }

    def species_of(self, visit: Visit) -> Species:
        return self.species[visit.species_id]

    def name_of(self, visit: Visit) -> str:
        return self._names[self.camera_of(visit).area.language][self.species_of(visit)]

    def camera_of(self, visit: Visit) -> Camera:
        return self.cameras[visit.first.camera_id]

    def start_of(self, visit: Visit) -> datetime:
        return visit.first.start.astimezone(self.camera_of(visit).area.zone)

    def position_of(self, visit: Visit) -> Position:
        return self.camera_of(visit).position_at(visit.first.recorded_at)

    def phase_of(self, visit: Visit) -> str | None:
        place = self.position_of(visit).place
        return activity.phase_at(place, visit.first.start) if place else None

    @cached_property
    def efforts(self) -> dict[Camera, Effort]:
        """The effort of each camera that was watching, or had a visit."""
        visited = {visit.first.camera_id for visit in self.visits}
        found = effort.by_camera(self.scope)
        return {camera: found[pk] for pk, camera in self.cameras.items() if found[pk].days or pk in visited}

    @cached_property
    def by_camera(self) -> list[tuple[Camera, Effort, list[Row]]]:
        rows: dict[Camera, list[Row]] = {camera: [] for camera in self.efforts}
        for own in self._grouped(lambda visit: (visit.first.camera_id, visit.species_id)):
            camera = self.camera_of(own[0])
            seen, heard = (Tally(_of_kind(own, kind), self.efforts[camera]) for kind in (SEEN, HEARD))
            rows[camera].append(Row(camera, self.species_of(own[0]), self.name_of(own[0]), seen, heard))
        return [(camera, days, rows[camera]) for camera, days in self.efforts.items()]

    @property
    def rows(self) -> list[Row]:
        return [row for _, _, rows in self.by_camera for row in rows]

    @cached_property
    def visitors(self) -> list[SpeciesTotal]:
        """Each species and group, with its best picture from within the report."""
        grouped = self._grouped(lambda visit: visit.species_id)
        tried = [pk for own in grouped for pk in _best_sightings(own)]
        pictured = queries.with_published_pictures().filter(pk__in=tried).order_by("merit")
        pictured = pictured.only("species", "picture_keys", "clip")
        best = {sighting.species_id: sighting for sighting in pictured if sighting.picture_keys}
        totals = []
        for own in grouped:
            species, counts = self.species_of(own[0]), (len(_of_kind(own, SEEN)), len(_of_kind(own, HEARD)))
            totals.append(SpeciesTotal(species, self.name_of(own[0]), *counts, best.get(species.pk)))
        return totals

    @cached_property
    def totals(self) -> dict[str, float]:
        return {
            "species": sum(bool(total.species.scientific_name) for total in self.visitors),
            SEEN: len(_of_kind(self.visits, SEEN)),
            HEARD: len(_of_kind(self.visits, HEARD)),
            "days": sum(effort.days for effort in self.efforts.values()),
            "inferred_days": sum(effort.inferred_days for effort in self.efforts.values()),
        }

    @cached_property
    def unwatched(self) -> int:
        return sum(row.seen.unwatched + row.heard.unwatched for row in self.rows)

    @cached_property
    def doubted(self) -> list[Doubted]:
        """Counts the clips whose time is doubtful, whatever their date, since it cannot be trusted."""
        clips = (self.scope.clips_of_any_date() & policy.reportable()).filter(time_doubtful=True)
        grouped = defaultdict(set)
        for record in reading.records_in(clips):
            grouped[record.camera_id, record.species_id].add(record.clip_id)
        species = Species.objects.in_bulk({species_id for _, species_id in grouped})
        found = (Doubted(self.cameras[at], species[pk], len(ids)) for (at, pk), ids in grouped.items())
        return sorted(found, key=lambda row: (row.camera.area.name, row.camera.name, row.species.name))

    @cached_property
    def withheld(self) -> int:
        """The clips with an animal that are held or pulled."""
        is_reportable = Exists(policy.reportable().filter(pk=OuterRef("pk")))
        return self.scope.all_clips().filter(~is_reportable, reading.has_an_animal()).count()

    @cached_property
    def activity(self) -> activity.Activity:
        def occurrence(visit: Visit) -> activity.Occurrence:
            camera = self.camera_of(visit)
            place = activity.Place(camera.name, camera.area.zone, self.position_of(visit).place)
            return activity.Occurrence(place, visit.first.kind, visit.first.start)

        return activity.summarise(map(occurrence, self.visits))

    @cached_property
    def charts(self) -> dict[str, object]:
        watched = [
            (start.date(), max(start, end - timedelta(seconds=1)).date())
            for effort in self.efforts.values()
            for start, end in map(effort.local, [*effort.recorded, *effort.inferred])
        ]
        days = [self.start_of(visit).date() for visit in self.visits]
        firsts: dict[int, tuple[date, int, str]] = {}
        for visit, day in zip(self.visits, days, strict=True):
            if self.species_of(visit).scientific_name:
                firsts.setdefault(visit.species_id, (day, visit.species_id, self.name_of(visit)))
        ends = [*days, *(day for pair in watched for day in pair)]
        return {
            "hours": charts.hours(self.activity),
            "night": charts.night(self.activity),
            "months": charts.months(days, watched),
            "species": charts.species_over_time(firsts.values(), ends),
            "first_day": min(ends, default=None),
            "last_day": max(ends, default=None),
        }

    def _grouped(self, key: Callable[[Visit], object]) -> list[list[Visit]]:
        """The commonest species first, and groups such as "Bird" last."""
        grouped = defaultdict(list)
        for visit in self.visits:
            grouped[key(visit)].append(visit)
        return sorted(grouped.values(), key=self._commonest_first)

    def _commonest_first(self, visits: Sequence[Visit]) -> tuple[bool, int, int, str]:
        is_group = not self.species_of(visits[0]).scientific_name
        return is_group, -len(_of_kind(visits, SEEN)), -len(visits), self.name_of(visits[0])


def _of_kind(visits: Sequence[Visit], kind: str) -> list[Visit]:
    return [visit for visit in visits if visit.first.kind == kind]


def _best_sightings(visits: Sequence[Visit]) -> list[int]:
    records = [record for visit in _of_kind(visits, SEEN) for record in visit.exactly_named]
    records.sort(key=lambda record: -record.merit)
    return [record.sighting_id for record in records if record.sighting_id][:PICTURES_TRIED]
