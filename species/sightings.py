"""Brings a clip's Sighting rows into line with what its latest run found."""

from collections.abc import Sequence

from django.db.models import F, QuerySet
from django.utils import timezone

from clips.editing.spans import Span
from clips.models import Clip
from species.models import Sighting, Species
from species.visits import Appearance


def record(clip: Clip, kind: Sighting.Kind, appearances: Sequence[Appearance], model_name: str) -> None:
    unmatched = list(clip.sightings.filter(kind=kind))
    found = [
        (
            Species.objects.for_names(one.name, one.scientific_name),
            Span(one.spans[0].start, one.spans[-1].end),
            one,
        )
        for one in appearances
    ]
    # Those that keep their name choose first, so that a renamed one cannot take another's row.
    named_before = {sighting.species_id for sighting in unmatched}
    for species, extent, appearance in sorted(found, key=lambda item: item[0].pk not in named_before):
        sighting = _same_sighting(unmatched, species, extent) or Sighting(clip=clip, kind=kind)
        unmatched = [other for other in unmatched if other is not sighting]
        sighting.species, sighting.confidence, sighting.model_name = (
            species,
            appearance.confidence,
            model_name,
        )
        sighting.source_start_s, sighting.source_end_s = (round(at_s, 3) for at_s in extent)
        sighting.withdrawn_at = None
        sighting.save()
    clip.sightings.current().filter(pk__in=[one.pk for one in unmatched]).update(withdrawn_at=timezone.now())


def confirm(sightings: QuerySet[Sighting]) -> list[Clip]:
    """Returns their clips."""
    clips = list(Clip.objects.filter(sightings__in=sightings).distinct())
    sightings.update(confirmed_as=F("species"))
    return clips


def _same_sighting(earlier: list[Sighting], species: Species, extent: Span) -> Sighting | None:
    """What is seen at the same time is the same animal under any name. Two birds can sing at once."""

    def overlap_s(sighting: Sighting) -> float:
        return Span(sighting.source_start_s, sighting.source_end_s).overlap(extent)

    possible = [
        one
        for one in earlier
        if overlap_s(one) > 0 and (one.kind == Sighting.Kind.SEEN or one.species_id == species.pk)
    ]
    return max(possible, key=lambda one: (one.species_id == species.pk, overlap_s(one)), default=None)
