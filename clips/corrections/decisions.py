"""Records and undoes an operator's decisions, and has the clip's outputs follow."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from clips.detection import adjoining_people, scans
from clips.detection.facts import tuning_of
from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.corrections import Action
from clips.editing.people import Claim
from clips.editing.spans import Span
from clips.editing.trails import Point, Trail
from clips.errors import BadFootage
from clips.json_values import to_json
from clips.models import Clip, Decision
from clips.models.stages import Priority, Stage
from clips.pipeline import dispatch
from clips.publishing import safeguards
from clips.storage import originals

SHORTEST_SPAN_S = 0.1


@transaction.atomic
def decide(
    clip: Clip, action: Action, span: Span, by: User | None, trails: Collection[Trail] = (), **details: Any
) -> Decision:
    decision = clip.decisions.create(
        action=action,
        source_start_s=span.start,
        source_end_s=span.end,
        trails=list(map(to_json, trails)),
        made_by=by,
        **details,
    )
    _follow(decision)
    return decision


@transaction.atomic
def overrule(clip: Clip, claims: Iterable[Claim], by: User | None) -> list[Decision]:
    """An operator has watched these detections of people, and says that they are false."""
    return [decide(clip, Action.NO_PERSON, claim.trail.span, by, [claim.trail]) for claim in claims]


def point_out(clip: Clip, trail: Trail, by: User | None) -> Decision:
    """Keeps an animal that the models missed or doubted. Like any Keep, it is searched for people first."""
    return decide(clip, Action.KEEP, trail.span, by, [trail])


def reject_all_animals(clip: Clip, by: User | None) -> Decision:
    """An operator has looked at a discarded clip, and says that what was taken for an animal is none."""
    if not (clip.status == Clip.Status.DISCARDED and (clip.animal_s or clip.question)):
        raise BadFootage("It is not a discarded clip in which an animal was seen.")
    return reject_animals(clip, Span(0, clip.media.duration_s), WHOLE_FRAME, by)


def reject_animals(clip: Clip, span: Span, place: Box, by: User | None) -> Decision:
    """All that was taken for an animal in that time, and touches that place."""
    tuning = tuning_of(clip)
    tracks: dict[int | None, list[tuple[Point, float]]] = defaultdict(list)
    for check, holds in scans.scan_of(clip).verdicts():
        for detection in check.detections if holds.overlap(span) > 0 else ():
            if (
                detection.is_animal
                and detection.confidence >= tuning.animal_confidence
                and detection.box.shared_area(place)
            ):
                tracks[detection.track].append((Point(check.source_s, detection.box), holds.end))
    trails = [Trail.through((point for point, _ in seen), seen[-1][1]) for seen in tracks.values()]
    return decide(clip, Action.REJECT, span, by, trails)


def checked_span(clip: Clip, start_s: float, end_s: float) -> Span:
    """A stretch that an operator has chosen, ending no later than the clip does."""
    if not clip.edit_list:
        raise ValidationError("This clip has yet to be examined.")
    duration_s = clip.media.duration_s
    if (span := Span(start_s, min(end_s, duration_s))).length < SHORTEST_SPAN_S:
        raise ValidationError(
            f"Choose a stretch that ends after it starts, within the clip's {duration_s:.1f} s."
        )
    return span


@transaction.atomic
def undo(decision: Decision) -> None:
    _follow(decision)
    decision.delete()


def _follow(decision: Decision) -> None:
    clip = decision.clip
    if reason := clip.as_queryset().exclude(superseded_by=None).values_list("reason", flat=True).first():
        raise BadFootage(f"{reason} Make your change there.")
    if decision.may_change_the_cut and originals.is_known_missing(clip):
        raise BadFootage("Its original is missing, so it cannot be cut again. It can still be taken down.")
    clip.as_queryset().spare()
    safeguards.note(clip.as_queryset())
    if decision.may_change_the_cut:  # or else it is a verdict, which `species.sightings.review` follows up
        dispatch.start(clip, [Stage.PLAN], priority=Priority.URGENT)
    if decision.action in (Action.PERSON, Action.NO_PERSON):
        adjoining_people.withdraw_adjoining(clip, beyond_the_gate=True)
