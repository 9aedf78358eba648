"""Ranks stored sightings by their scores."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import Count, F, QuerySet, Window
from django.db.models.functions import RowNumber

from clips.editing.spans import Span
from clips.editing.trails import Point
from clips.inference.protocols import ANIMAL
from clips.json_values import from_json
from species.models import Sighting
from species.moments import scoring

# What a sighting is taken to be worth until it has been measured.
UNMEASURED = 0.25
# Among one species, whose rarity is all the same.
BEST_FIRST = (
    F("clip__starred_at").desc(nulls_last=True),
    F("quality").desc(nulls_last=True),
    F("merit").desc(),
    F("pk"),
)


class Rated(NamedTuple):
    sighting: Sighting
    score: float

    @property
    def cut(self) -> Span:
        """Its best stretch of the published clip."""
        one, clip = self.sighting, self.sighting.clip
        if one.quality is not None and one.pictures_revision == clip.revision:
            return Span(one.best_start_s, one.best_end_s)
        assert clip.edit_list
        source_s = (
            from_json(Point, one.best_point_json).source_s if one.best_point_json else one.source_start_s
        )
        best_s = clip.edit_list.timeline.to_cut(source_s)
        start_s = max(0, min(best_s - scoring.USUAL_S / 2, clip.kept_s - scoring.USUAL_S))
        return Span(start_s, min(clip.kept_s, start_s + scoring.USUAL_S))


class Rarities:
    """How rare each species is in each area. Counting a large archive takes a moment, so keep one."""

    def __init__(self) -> None:
        self._counts: dict[int, dict[int, int]] = defaultdict(dict)
        named = seen().exclude(species__name=ANIMAL).order_by()
        for area_id, species_id, count in named.values_list("clip__area", "species").annotate(Count("pk")):
            self._counts[area_id][species_id] = count

    def of(self, area_id: int, species_id: int) -> float:
        counts = self._counts[area_id]
        return scoring.rarity(counts[species_id], max(counts.values())) if species_id in counts else 0


def seen() -> QuerySet[Sighting]:
    return Sighting.objects.current().filter(kind=Sighting.Kind.SEEN)


def rate(sightings: QuerySet[Sighting], rarities: Rarities | None = None) -> list[Rated]:
    """The best first."""
    rarities = rarities or Rarities()
    rows = sightings.select_related("species", "clip").defer(
        "trails", "announced_json", "clip__edit_list_json", "clip__media_json"
    )
    rated = (
        Rated(
            one,
            scoring.score(
                UNMEASURED if one.quality is None else one.quality,
                rarities.of(one.clip.area_id, one.species_id),
                is_starred=one.clip.starred_at is not None,
            ),
        )
        for one in rows
    )
    return sorted(rated, key=lambda one: (-one.score, one.sighting.pk))


def likely_best(sightings: QuerySet[Sighting], of_each_species: int) -> QuerySet[Sighting]:
    """Few enough to rate in memory, however large the archive."""
    ranked = sightings.annotate(rank=Window(RowNumber(), partition_by="species", order_by=BEST_FIRST))
    return Sighting.objects.filter(pk__in=ranked.filter(rank__lte=of_each_species).order_by().values("pk"))
