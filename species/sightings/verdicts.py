"""Lays operators' verdicts over what the models found, however that has shifted since they were given."""

from collections.abc import Sequence
from dataclasses import replace

from clips.editing import spans
from clips.editing.boxes import WHOLE_FRAME
from clips.editing.corrections import SAME_ANIMAL_SHARE, Action, Correction, pointed_out
from clips.editing.trails import Trail, share_covered
from clips.inference.protocols import ANIMAL
from species.naming.appearances import Appearance

# Two boxes can be one animal only if they are this close in time.
SAME_MOMENT_S = 1.0


def judged(
    appearances: Sequence[Appearance], corrections: Sequence[Correction], *, heard: bool
) -> list[Appearance]:
    if not heard:
        appearances = _with_those_pointed_out(appearances, corrections)
    verdicts = [
        correction
        for correction in corrections
        if correction.action in (Action.NAME, Action.REJECT) and bool(correction.heard_as) == heard
    ]
    about = [
        [verdict for verdict in verdicts if _is_about(verdict, appearance)] for appearance in appearances
    ]
    result = [appearance for appearance, own in zip(appearances, about, strict=True) if not own]

    for appearance, own in zip(appearances, about, strict=True):
        # A later run may have joined a rejected stump to a real visit.
        if own and all(verdict.action == Action.REJECT for verdict in own) and not heard:
            rejected = [trail for verdict in own for trail in verdict.trails]
            if trails := tuple(
                t for t in appearance.trails if share_covered([t], rejected) < SAME_ANIMAL_SHARE
            ):
                result.append(
                    replace(
                        appearance,
                        spans=spans.intersect(appearance.spans, [t.span for t in trails]),
                        trails=trails,
                    )
                )

    for verdict in (correction for correction in verdicts if correction.action == Action.NAME):
        claimed = [
            (appearance, len(own))
            for appearance, own in zip(appearances, about, strict=True)
            if verdict in own
        ]
        times = spans.merge(
            span
            for appearance, verdicts_on_it in claimed
            for span in (
                appearance.spans if verdicts_on_it == 1 else spans.clip_to(verdict.span, appearance.spans)
            )
        )
        result.append(
            Appearance(
                verdict.name,
                verdict.scientific_name,
                confidence=1.0,
                spans=spans.merge([*times, verdict.span]) if verdict.is_only_animal or not times else times,
                trails=tuple(trail for appearance, _ in claimed for trail in appearance.trails)
                or verdict.trails,
                heard_as=verdict.heard_as,
                decision_id=verdict.id,
                count=max((appearance.count for appearance, _ in claimed), default=1),
                portraits=tuple(point for appearance, _ in claimed for point in appearance.portraits),
                likeness=next(
                    (appearance.likeness for appearance, verdicts_on_it in claimed if verdicts_on_it == 1),
                    None,
                ),
            )
        )
    return sorted(
        (appearance for appearance in result if appearance.spans), key=lambda appearance: appearance.spans[0]
    )


def _with_those_pointed_out(
    appearances: Sequence[Appearance], corrections: Sequence[Correction]
) -> list[Appearance]:
    """An animal that no model found has no name yet, so it waits in Review like any other."""
    result = list(appearances)
    # Those with no place come last, since any other animal at that time stands for them.
    for trail in sorted(pointed_out(corrections), key=lambda trail: trail.points[0].box == WHOLE_FRAME):
        if same := next((appearance for appearance in result if _is_at(trail, appearance)), None):
            if trail.points[0].box != WHOLE_FRAME:
                times = spans.merge([*same.spans, trail.span])
                result[result.index(same)] = replace(same, spans=times, trails=(*same.trails, trail))
        else:
            result.append(Appearance(ANIMAL, "", 0.0, [trail.span], (trail,)))
    return result


def _is_at(trail: Trail, appearance: Appearance) -> bool:
    return any(
        abs(own.source_s - found.source_s) <= SAME_MOMENT_S
        and other.span.overlap(trail.span) > 0
        and (own.box.is_mostly_in([found.box]) or found.box.is_mostly_in([own.box]))
        for other in appearance.trails
        for found in other.points
        for own in trail.points
    )


def _is_about(verdict: Correction, appearance: Appearance) -> bool:
    if not spans.clip_to(verdict.span, appearance.spans) or verdict.heard_as != appearance.heard_as:
        return False
    if verdict.heard_as or verdict.is_only_animal:
        return True
    # Either may be a part of the other.
    shares = (
        share_covered(verdict.trails, appearance.trails),
        share_covered(appearance.trails, verdict.trails),
    )
    return max(shares) >= SAME_ANIMAL_SHARE
