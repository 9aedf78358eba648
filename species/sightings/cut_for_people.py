"""Records the animals that came while a person was near, so that they still count as visits."""

from collections.abc import Sequence

from clips.corrections.timeline import claims_in
from clips.editing import spans
from clips.editing.corrections import Action
from clips.editing.spans import Span
from clips.editing.trails import share_covered
from clips.models import Clip
from species.models import CutSighting, Species
from species.naming.visits import Appearance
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
        for one in cut
        if not _may_be_the_person(one, clip)
    )


def _may_be_the_person(appearance: Appearance, clip: Clip) -> bool:
    """Its name could be anything's, it is where a person is, or an operator has said that it is a person."""
    checklist = lists.checklist_for(clip.area)
    if (
        is_vague(appearance.name)
        or checklist.is_within(appearance.name, APE)
        or checklist.is_within(APE, appearance.name)
    ):
        return True
    claimed = [claim.trail for claim in claims_in(clip).values()]
    if appearance.trails and share_covered(appearance.trails, claimed) >= SAME_ANIMAL_SHARE:
        return True
    (whole,) = spans.pad([Span(appearance.spans[0].start, appearance.spans[-1].end)], 0.5, 0.5)
    people = (one.span for one in clip.decisions.corrections() if one.action == Action.PERSON)
    return any(not spans.subtract([span], [whole]) for span in people)
