"""What an operator should be asked about a clip that has lost, or may have lost, an animal."""

from collections.abc import Iterator
from dataclasses import replace

from clips.editing import animals, people, spans
from clips.editing.edit_list import Doubt, EditList, Question
from clips.editing.facts import Facts
from clips.editing.findings import Detection
from clips.editing.footage_rules import cuts_if_searched, rules_for
from clips.editing.spans import Span
from clips.editing.trails import Point
from clips.editing.tuning import Tuning


def doubt_about(facts: Facts, tuning: Tuning) -> Doubt | None:
    """It tries each answer that an operator could give, and asks only if that would keep more."""
    kept, is_withheld_whole = cuts_if_searched(facts, tuning).kept, rules_for(facts, tuning).is_withheld_whole
    without_people = replace(facts, has_only_sure_people=True, publishes_nothing_new=False)
    with_maybes = replace(without_people, opinion=replace(facts.opinion, false_tracks=_hopeless(facts)))
    with_stumps = replace(with_maybes, masks=replace(facts.masks, unasked_scenery_counts=True))

    def gained_by(hopeful: Facts) -> list[Span]:
        gained = spans.subtract(cuts_if_searched(hopeful, tuning).kept, kept)
        return gained if is_withheld_whole or not kept or spans.total(gained) >= tuning.min_kept_s else []

    gained = gained_by(without_people)
    if claims := people.claims_that_cut(
        gained, facts.people.claims(tuning), tuning, everywhere=bool(gained) and is_withheld_whole
    ):
        surest = max((claim.surest for claim in claims), key=lambda point: point.quality)
        return Doubt(
            Question.PERSON, surest._replace(quality=round(1 - surest.quality / 2, 3)), tuple(gained)
        )
    for question, hopeful in ((Question.ANIMAL, with_maybes), (Question.STUMP, with_stumps)):
        if doubt := _about_the_best_animal(question, hopeful, gained_by(hopeful), tuning):
            return doubt
    return None


def with_doubt(edit_list: EditList, facts: Facts, tuning: Tuning) -> EditList:
    if (doubt := doubt_about(facts, tuning)) and not edit_list.kept:
        is_explained = doubt.question == Question.PERSON
        reason = (
            f"{edit_list.discard_reason} {doubt.question.reason}" if is_explained else doubt.question.reason
        )
        return replace(edit_list, doubt=doubt, discard_reason=reason)
    return replace(edit_list, doubt=doubt)


def _hopeless(facts: Facts) -> frozenset[int]:
    """The tracks that are not even a maybe."""
    found = (
        found
        for check in facts.scan.checks
        for found in check.detections
        if found.is_animal and found.witness
    )
    hopeful = {
        detection.track
        for detection in found
        if animals.may_be_one(detection, is_in_a_photo=bool(facts.photos))
    }
    return facts.opinion.false_tracks - hopeful


def _about_the_best_animal(
    question: Question, facts: Facts, times: list[Span], tuning: Tuning
) -> Doubt | None:
    def found() -> Iterator[tuple[float, Detection]]:
        for check, holds in facts.scan.verdicts():
            if spans.clip_to(holds, times):
                yield from ((check.source_s, animal) for animal in facts.animals_at(check, tuning))

    points = [Point(source_s, animal.box, animals.chance_of(animal)) for source_s, animal in found()]
    return Doubt(question, max(points, key=lambda point: point.quality), tuple(times)) if points else None
