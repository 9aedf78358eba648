"""Lays operators' verdicts over what the models found, however that has shifted since they were given."""

from collections.abc import Sequence
from dataclasses import replace

from clips.editing import spans
from clips.editing.corrections import Action, Correction
from clips.editing.trails import share_covered
from species.naming.appearances import Appearance

SAME_ANIMAL_SHARE = 0.5


def judged(
    appearances: Sequence[Appearance], corrections: Sequence[Correction], *, heard: bool
) -> list[Appearance]:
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
