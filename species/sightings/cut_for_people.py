"""Records the animals that came while a person was near, so that they still count as visits."""

from collections.abc import Iterator, Sequence

from clips.corrections.timeline import claims_in
from clips.editing import spans
from clips.editing.corrections import SAME_ANIMAL_SHARE, Action
from clips.editing.spans import Span
from clips.editing.trails import share_covered
from clips.models import Clip
from species.models import CutSighting, Species
from species.naming.appearances import Appearance
from species.taxonomy import lists
from species.taxonomy.tree import APE, is_vague


def record(clip: Clip, appearances: Sequence[Appearance], model_name: str) -> None:
    clip.cut_sightings.all().delete()
    if not (edit_list := clip.edit_list):
        return
    cut = [
        appearance
        for appearance in appearances
        if spans.intersect(appearance.spans, edit_list.people)
        and not spans.intersect(appearance.spans, edit_list.kept)
    ]
    CutSighting.objects.bulk_create(
        CutSighting(
            clip=clip,
            species=Species.objects.for_names(appearance.name, appearance.scientific_name),
            source_start_s=appearance.spans[0].start,
            source_end_s=appearance.spans[-1].end,
            confidence=appearance.confidence,
            count=appearance.count,
            model_name=model_name,
            decision_id=appearance.decision_id,
        )
        for appearance in _not_the_person(cut, clip)
    )


def _not_the_person(appearances: Sequence[Appearance], clip: Clip) -> Iterator[Appearance]:
    """Leaves out any whose name or place fits a person, or that an operator may have called one.

    A name that an operator has given stands, whoever else is near.
    """
    if not appearances:  # which spares reading the scan
        return
    checklist = lists.checklist_for(clip.area)
    claimed = [claim.trail for claim in claims_in(clip).values()]
    marked = [
        correction.span for correction in clip.decisions.corrections() if correction.action == Action.PERSON
    ]
    for appearance in appearances:
        name_fits = (
            is_vague(appearance.name)
            or checklist.is_within(appearance.name, APE)
            or checklist.is_within(APE, appearance.name)
        )
        place_fits = appearance.trails and share_covered(appearance.trails, claimed) >= SAME_ANIMAL_SHARE
        whole = spans.pad([Span(appearance.spans[0].start, appearance.spans[-1].end)], 0.5, 0.5)
        is_marked = any(not spans.subtract([span], whole) for span in marked)
        if not name_fits and (appearance.decision_id or not (place_fits or is_marked)):
            yield appearance
