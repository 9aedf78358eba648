"""Records the animals that came while a person was near, so that they still count as visits."""

from collections.abc import Iterator, Sequence

from clips.corrections.timeline import claims_in
from clips.editing import spans
from clips.editing.corrections import Action
from clips.editing.spans import Span
from clips.editing.trails import share_covered
from clips.models import Clip
from species.models import CutSighting, Species
from species.naming.appearances import Appearance
from species.sightings.verdicts import SAME_ANIMAL_SHARE
from species.taxonomy import lists
from species.taxonomy.tree import APE, is_vague


def record(clip: Clip, appearances: Sequence[Appearance], model_name: str) -> None:
    clip.cut_sightings.all().delete()
    if not (edit_list := clip.edit_list):
        return
    cut = [
        one
        for one in appearances
        if spans.intersect(one.spans, edit_list.people) and not spans.intersect(one.spans, edit_list.kept)
    ]
    CutSighting.objects.bulk_create(
        CutSighting(
            clip=clip,
            species=Species.objects.for_names(one.name, one.scientific_name),
            source_start_s=one.spans[0].start,
            source_end_s=one.spans[-1].end,
            confidence=one.confidence,
            count=one.count,
            model_name=model_name,
            decision_id=one.decision_id,
        )
        for one in _not_the_person(cut, clip)
    )


def _not_the_person(appearances: Sequence[Appearance], clip: Clip) -> Iterator[Appearance]:
    """Leaves out any whose name or place fits a person, or that an operator may have called one.

    A name that an operator has given stands, whoever else is near.
    """
    if not appearances:  # which spares reading the scan
        return
    checklist = lists.checklist_for(clip.area)
    claimed = [claim.trail for claim in claims_in(clip).values()]
    marked = [one.span for one in clip.decisions.corrections() if one.action == Action.PERSON]
    for one in appearances:
        name_fits = (
            is_vague(one.name) or checklist.is_within(one.name, APE) or checklist.is_within(APE, one.name)
        )
        place_fits = one.trails and share_covered(one.trails, claimed) >= SAME_ANIMAL_SHARE
        whole = spans.pad([Span(one.spans[0].start, one.spans[-1].end)], 0.5, 0.5)
        is_marked = any(not spans.subtract([span], whole) for span in marked)
        if not name_fits and (one.decision_id or not (place_fits or is_marked)):
            yield one
