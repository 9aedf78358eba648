"""What a clip's page draws: why each stretch was kept or cut, and what the detector found."""

from dataclasses import dataclass
from typing import Any

from clips.detection import scans
from clips.detection.facts import facts_of, tuning_of
from clips.editing import animals, people, spans
from clips.editing.corrections import pointed_out
from clips.editing.edit_list import Doubt, Question
from clips.editing.findings import Detection, SeenBy, Subject
from clips.editing.reasons import Reason, explain
from clips.editing.spans import Span
from clips.editing.trails import Point, Trail
from clips.fingerprints import fingerprint
from clips.models import Clip


@dataclass(frozen=True)
class Bar:
    span: Span
    style: str
    label: str


def cut_lanes(clip: Clip) -> dict[str, list[Bar]]:
    if not (edit_list := clip.edit_list):
        return {}

    steady_noise = spans.intersect(edit_list.steady_noise, edit_list.kept)

    def bars(times: list[Span], style: str, label: str) -> list[Bar]:
        return [Bar(span, style, label) for span in times]

    return {
        "Kept or cut": [
            Bar(span, why.name.lower(), why) for span, why in explain(edit_list, clip.duration_s or 0)
        ],
        "Animals": bars(edit_list.animals, "seen", "An animal is in view"),
        "People": bars(edit_list.people, "near_person", Reason.NEAR_PERSON)
        + bars(edit_list.people_in_view, "person", Reason.PERSON),
        "Shaky": bars(edit_list.shaky, "shaky", Reason.SHAKY),
        "Sound replaced": bars(edit_list.replaced, "replaced", "The sound is replaced"),
        "Steady noise": bars(steady_noise, "replaced", "The noise is made afresh, as it could hide a voice"),
    }


def detected_boxes(clip: Clip) -> list[list[Any]]:
    """For each check, its start and end, and what it found that counts or was set aside."""
    facts, tuning = facts_of(clip), tuning_of(clip)
    checks = []
    for check, holds in facts.scan.verdicts():
        found = [
            {
                "box": detection.box,
                "subject": detection.subject,
                "label": _label_of(detection),
                "counts": facts.is_animal(detection, check)
                if detection.subject == Subject.ANIMAL
                else not facts.people.is_set_aside(detection, check.source_s),
            }
            for detection in check.detections
            if detection.confidence
            >= (tuning.animal_confidence if detection.subject == Subject.ANIMAL else tuning.person_confidence)
        ]
        checks += [[*holds, found]] if found else []
    return checks


def _label_of(detection: Detection) -> str:
    if detection.seen_by == SeenBy.UNNAMED_OBJECT:
        return "close to the lens"
    what = f"{detection.subject} {detection.confidence:.0%}"
    return what if detection.seen_by == SeenBy.DETECTOR else f"{what}, by the {detection.seen_by.label}"


def claims_in(clip: Clip) -> dict[str, people.Claim]:
    """The people found in a clip, each under a key that stops matching if a new run finds otherwise."""
    if not clip.edit_list:
        return {}
    found = facts_of(clip).people.claims(tuning_of(clip))
    return {fingerprint(claim)[:16]: claim for claim in found}


def claims_in_question(clip: Clip) -> dict[str, people.Claim]:
    """Those that Review asks about, the surest first."""
    if not (clip.edit_list and (doubt := clip.edit_list.doubt) and doubt.question == Question.PERSON):
        return {}
    claims, tuning = claims_in(clip), tuning_of(clip)
    cutting = people.claims_that_cut(doubt.at_stake, claims.values(), tuning, everywhere=bool(clip.photos))
    return dict(
        sorted(
            (pair for pair in claims.items() if pair[1] in cutting), key=lambda pair: -pair[1].surest.quality
        )
    )


def animal_beside(clip: Clip, claim: people.Claim, doubt: Doubt) -> Trail | None:
    """The animal that a doubtful person has cost: the one in the person's own box, or else the clearest."""
    facts, tuning, shown = facts_of(clip), tuning_of(clip), claim.surest
    found = [
        (holds, animal)
        for check, holds in facts.scan.verdicts()
        if spans.clip_to(holds, doubt.at_stake)
        for animal in facts.animals_at(check, tuning)
    ]
    if not found:
        drawn = pointed_out(facts.corrections)
        return next((trail for trail in drawn if spans.clip_to(trail.span, doubt.at_stake)), None)
    _, best = max(
        found,
        key=lambda pair: (pair[1].box.iou(shown.box) * (pair[0].start == shown.source_s), pair[1].quality),
    )
    own = [(holds, animal) for holds, animal in found if animal.track == best.track]
    return Trail.through((Point(at.start, animal.box, animal.quality) for at, animal in own), own[-1][0].end)


def trails_of_a_maybe(clip: Clip, doubt: Doubt) -> list[Trail]:
    """One for each stretch that is at stake, through the likeliest animal of each of its checks."""
    least, trails = tuning_of(clip).animal_confidence, []
    likeliest = [
        max(points, key=lambda point: (point.box == doubt.where.box, point.quality))
        for check in scans.scan_of(clip).checks
        if (
            points := [
                Point(check.source_s, found.box, animals.chance_of(found))
                for found in check.detections
                if found.is_animal and found.confidence >= least
            ]
        )
    ]
    for span in doubt.at_stake:
        points = [point for point in likeliest if span.start <= point.source_s < span.end]
        thinned = Trail.through(points or [Point(span.start, doubt.where.box)], span.end)
        trails.append(Trail(span, thinned.points))
    return trails
