"""Brings a clip's Sighting rows into line with what its latest run found, and with operators' verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from clips.editing import spans
from clips.editing.boxes import WHOLE_FRAME
from clips.editing.corrections import Action, Correction
from clips.editing.spans import Span
from clips.editing.trails import Point
from clips.json_values import to_json
from clips.models import Clip
from clips.models.footage import ClipQuerySet
from clips.pipeline import evidence
from species.models import CutSighting, Sighting, Species
from species.naming import describing
from species.naming.appearances import Appearance, Seen
from species.naming.birdsong import Heard
from species.sightings import cut_for_people, events
from species.sightings.verdicts import judged
from species.taxonomy import translations
from species.taxonomy.tree import is_vague


def seen_in(clip: Clip) -> list[Appearance]:
    found = evidence.one(clip, Seen).appearances
    return _kept(judged(found, clip.decisions.corrections(), heard=False), clip)


def heard_in(clip: Clip) -> list[Appearance]:
    return _birds(evidence.one(clip, Heard), clip.decisions.corrections())


def _kept(found: Sequence[Appearance], clip: Clip) -> list[Appearance]:
    """Trims them to the kept spans, since what is cut may be a person who was also taken for an animal."""
    kept = clip.edit_list.kept if clip.edit_list else []
    return [
        replace(appearance, spans=shown)
        for appearance in found
        if (shown := spans.intersect(appearance.spans, kept))
    ]


def _birds(heard: Heard, corrections: Sequence[Correction]) -> list[Appearance]:
    """Leaves out any call that an operator has said is a person. The rest count even in a cut stretch."""
    people = {correction.span for correction in corrections if correction.action == Action.PERSON}
    found = judged(heard.appearances, corrections, heard=True)
    return [appearance for appearance in found if _extent_of(appearance) not in people]


def _extent_of(appearance: Appearance) -> Span:
    return Span(round(appearance.spans[0].start, 3), round(appearance.spans[-1].end, 3))


@transaction.atomic
def refresh(clip: Clip) -> bool:
    """True if its captions or pictures must follow. Confirming a name changes neither."""
    sightings = list(clip.sightings.select_related("species"))
    before = _as_shown(sightings)
    corrections = clip.decisions.corrections()
    found, sight_model = evidence.one_with_its_model(clip, Seen)
    heard, sound_model = evidence.one_with_its_model(clip, Heard)
    seen = judged(found.appearances, corrections, heard=False)
    recorded = [
        *_record(clip, Sighting.Kind.SEEN, _kept(seen, clip), sight_model, sightings),
        *_record(clip, Sighting.Kind.HEARD, _birds(heard, corrections), sound_model, sightings),
    ]
    if gone := [
        sighting.pk for sighting in sightings if sighting not in recorded and not sighting.withdrawn_at
    ]:
        Sighting.objects.filter(pk__in=gone).update(withdrawn_at=timezone.now())
    cut_for_people.record(clip, seen, sight_model)
    if sightings or recorded:
        events.announce_changes(clip.as_queryset())
    return _as_shown(recorded) != before


def _as_shown(sightings: Sequence[Sighting]) -> dict[int, tuple[object, ...]]:
    return {
        sighting.pk: (sighting.species_id, sighting.span, sighting.trails, sighting.best_point_json)
        for sighting in sightings
        if not sighting.withdrawn_at
    }


def withdraw_superseded(clips: ClipQuerySet) -> None:
    """Withdraws the sightings of superseded clips, since the clip that stands for each has its own."""
    superseded = clips.exclude(superseded_by=None)
    Sighting.objects.current().filter(clip__in=superseded).update(withdrawn_at=timezone.now(), decision=None)
    CutSighting.objects.filter(clip__in=superseded).delete()


def _record(
    clip: Clip,
    kind: Sighting.Kind,
    appearances: Sequence[Appearance],
    model_name: str,
    earlier: list[Sighting],
) -> Iterator[Sighting]:
    unmatched = [sighting for sighting in earlier if sighting.kind == kind]
    found = [
        (Species.objects.for_names(appearance.name, appearance.scientific_name), appearance)
        for appearance in appearances
    ]
    # Those that keep their name choose first, so that a renamed one cannot take another's row.
    named_before = {sighting.species_id for sighting in unmatched}
    for species, appearance in sorted(
        found, key=lambda pair: (not pair[1].decision_id, pair[0].pk not in named_before)
    ):
        extent = _extent_of(appearance)
        sighting = _same_sighting(unmatched, species, extent, appearance) or Sighting(clip=clip, kind=kind)
        unmatched = [other for other in unmatched if other is not sighting]
        if sighting.species_id != species.pk:
            elsewhere = (
                species.sightings.current().filter(kind=kind, clip__area=clip.area_id).exclude(clip=clip)
            )
            sighting.is_new = not (is_vague(species.name) or elsewhere.exists())
        sighting.species, sighting.model_name = species, model_name
        sighting.confidence, sighting.count = appearance.confidence, appearance.count
        sighting.local_name = translations.name_in(clip.area.language, species)
        sighting.source_start_s, sighting.source_end_s = extent
        sighting.trails, sighting.heard_as = list(map(to_json, appearance.trails)), appearance.heard_as
        best = _best_point(appearance) if kind == Sighting.Kind.SEEN else None
        sighting.best_point_json = best and to_json(best)
        sighting.merit = appearance.confidence * (best.quality if best else 1)
        sighting.decision_id, sighting.withdrawn_at = appearance.decision_id, None
        sighting.save()
        describing.keep(sighting, appearance.likeness, model_name)
        yield sighting


def _same_sighting(
    earlier: list[Sighting], species: Species, extent: Span, found: Appearance
) -> Sighting | None:
    """What is seen at the same time is the same animal under any name. Two birds can sing at once."""
    trails = list(map(to_json, found.trails))

    def overlap_s(sighting: Sighting) -> float:
        return sighting.span.overlap(extent)

    def likeness(sighting: Sighting) -> tuple[bool, bool, bool, float]:
        has_its_verdict = found.decision_id is not None and sighting.decision_id == found.decision_id
        return (
            has_its_verdict,
            sighting.trails == trails,
            sighting.species_id == species.pk,
            overlap_s(sighting),
        )

    # A new animal named by hand is not the one that the model has found beside it.
    is_by_hand = found.decision_id is not None and not (found.trails or found.heard_as)
    possible = [
        sighting for sighting in earlier if overlap_s(sighting) > 0 and sighting.heard_as == found.heard_as
    ]
    return max(
        (sighting for sighting in possible if not (is_by_hand and sighting.trails)),
        key=likeness,
        default=None,
    )


def _best_point(appearance: Appearance) -> Point:
    def is_shown(point: Point) -> bool:
        return bool(spans.clip_to(spans.moment(point.source_s), appearance.spans))

    if portrait := next(filter(is_shown, appearance.portraits), None):
        return portrait
    points = [point for trail in appearance.trails for point in trail.points]
    middle_s = sum(appearance.spans[0]) / 2
    nearest = min(points, key=lambda point: abs(point.source_s - middle_s), default=Point(0, WHOLE_FRAME))
    return max(
        filter(is_shown, points), key=lambda point: point.quality, default=Point(middle_s, nearest.box)
    )
