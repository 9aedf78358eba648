"""Which stretches of a video are kept."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from clips.editing import corrections, people, spans
from clips.editing.corrections import Action
from clips.editing.edit_list import EditList, ShownPhoto
from clips.editing.facts import Facts
from clips.editing.findings import Scan, Subject
from clips.editing.reasons import NO_ANIMAL, ONLY_A_STUMP, ONLY_PEOPLE, person_in
from clips.editing.spans import Span
from clips.editing.tuning import Tuning

# Steady footage that is shorter than this, between two jerks, is part of the shaking.
SHAKE_BRIDGE_S = 1.0
SHORTEST_SEGMENT_S = 0.5
# An animal that the survey saw too seldom to keep is looked for this long on each side.
CLOSER_LOOK_S = 1.1


@dataclass(frozen=True)
class VideoRules:
    """See `footage_rules.Rules`. A video's filmed time is its source time."""

    facts: Facts
    tuning: Tuning
    is_withheld_whole = False

    def cuts(self) -> EditList:
        facts, tuning = self.facts, self.tuning
        scan, whole = facts.scan, Span(0, facts.duration_s)
        marked = corrections.spans_of(facts.corrections, Action.PERSON)
        people_seen = spans.merge([*facts.people.seen(tuning), *marked])
        around_people = spans.clip_to(
            whole, people.with_buffer([*people_seen, *facts.people_in_adjoining], tuning)
        )
        damaged = spans.subtract(scan.searched, scan.examined)
        cleared = spans.subtract([whole], [*damaged, *around_people, *facts.leads])
        jerks = (jerk.span for jerk in scan.jerks if tuning.cut_shake and jerk.size > tuning.shake_limit)
        shaky = spans.merge(jerks, SHAKE_BRIDGE_S)

        animals = _animals(facts, tuning)
        kept_by_hand, cut_by_hand = corrections.kept_and_cut(facts.corrections)
        # An animal that an operator has named stays, even if a later run misses it.
        named = (trail.span for trail in corrections.trails_of(facts.corrections, Action.NAME))
        vouched = spans.merge([*kept_by_hand, *(span for span in named if not _count_in(span, animals))])
        wanted = spans.merge([*spans.pad(animals, tuning.keep_before_s, tuning.keep_after_s), *vouched])

        def segments(pieces: list[Span]) -> list[Span]:
            return [
                segment
                for segment in in_whole_frames(pieces, facts.frame_rate)
                if _count_in(segment, animals) >= tuning.min_detections or spans.clip_to(segment, vouched)
            ]

        with_animal = segments(spans.subtract(spans.clip_to(whole, wanted), facts.leads))
        without_people = segments(spans.intersect(wanted, cleared))
        steady = segments(spans.subtract(without_people, spans.subtract(shaky, kept_by_hand)))
        kept = list(in_whole_frames(spans.subtract(steady, cut_by_hand), facts.frame_rate))

        edit_list = EditList(
            kept=[],
            cleared=cleared,
            people=around_people,
            shaky=shaky,
            animals=spans.subtract(spans.intersect([whole], [*animals, *vouched]), facts.leads),
            people_in_view=spans.clip_to(whole, people_seen),
            cut_by_hand=cut_by_hand,
            damaged=damaged,
            leads=list(facts.leads),
        )
        if not (_is_enough(kept, tuning) or spans.intersect(kept, kept_by_hand)):
            if _is_enough(steady, tuning):
                return replace(
                    edit_list, discard_reason="An operator has cut too much of it to leave a clip."
                )
            return replace(
                edit_list, discard_reason=_why_not(facts, tuning, edit_list, with_animal, without_people)
            )
        return replace(edit_list, kept=kept)

    def to_search(self, cuts: EditList, buffer_s: float) -> list[Span]:
        facts, tuning = self.facts, self.tuning
        found = spans.pad(cuts.kept, buffer_s, buffer_s)
        # A short piece beside a removed person is also cut if another person follows it, so look that far.
        short = [span for span in cuts.kept if span.length < tuning.person_bridge_s and cuts.people]
        found += spans.pad(short, buffer_s + tuning.person_bridge_s, buffer_s + tuning.person_bridge_s)
        found = [Span(_since_a_person(facts.scan, span.start, tuning), span.end) for span in found]

        settled = spans.merge([*found, *facts.scan.searched, *cuts.people, *cuts.shaky, *cuts.cut_by_hand])
        with_animals = (holds for check, holds in facts.scan.verdicts() if facts.animals_at(check, tuning))
        brief_sights = spans.subtract(with_animals, settled)
        return spans.merge(
            [
                *found,
                *spans.clip_to(
                    Span(0, facts.duration_s), spans.pad(brief_sights, CLOSER_LOOK_S, CLOSER_LOOK_S)
                ),
            ]
        )

    def in_source_time(self, filmed: Iterable[Span]) -> Iterable[Span]:
        return filmed

    def within_buffer_of(self, own: list[Span], filmed: Iterable[Span]) -> list[Span]:
        return people.within_buffer([*own, *filmed], self.tuning)

    def shown_photos(self, kept: list[Span]) -> list[ShownPhoto]:
        return []


def _animals(facts: Facts, tuning: Tuning) -> list[Span]:
    """One span for each check that found an animal. They are not merged, as they are counted.

    A check of an unchanged picture also covers the time since the check before it.
    """
    verdicts = list(facts.scan.verdicts())
    return [
        holds if check.changed or not facts.animals_at(before, tuning) else Span(before.source_s, holds.end)
        for (check, holds), (before, _) in zip(verdicts, verdicts[:1] + verdicts, strict=False)
        if facts.animals_at(check, tuning)
    ]


def in_whole_frames(pieces: list[Span], frame_rate: Fraction) -> Iterator[Span]:
    for piece in pieces:
        first, last = math.ceil(piece.start * frame_rate - 0.01), math.floor(piece.end * frame_rate + 0.01)
        if (
            segment := Span(float(first / frame_rate), float(last / frame_rate))
        ).length >= SHORTEST_SEGMENT_S:
            yield segment


def _count_in(segment: Span, animals: list[Span]) -> int:
    started = bisect_left(animals, segment.end, key=lambda span: span.start)
    return started - bisect_right(animals, segment.start, key=lambda span: span.end)


def _is_enough(segments: list[Span], tuning: Tuning) -> bool:
    return spans.total(segments) >= tuning.min_kept_s - spans.EPSILON_S


def _why_not(
    facts: Facts, tuning: Tuning, cuts: EditList, with_animal: list[Span], without_people: list[Span]
) -> str:
    too_little = f"less than {tuning.min_kept_s:g} s"
    if facts.duration_s < tuning.min_kept_s:
        return f"Too short: the video lasts {too_little}."
    if not with_animal:
        return ONLY_A_STUMP if facts.shows_a_stump else ONLY_PEOPLE if cuts.people_in_view else NO_ANIMAL
    if not _is_enough(with_animal, tuning):
        return f"Too short: an animal is there for {too_little}."
    if _is_enough(without_people, tuning):
        return f"The camera shakes: {too_little} of the animal is steady."
    if cuts.people and not cuts.people_in_view:
        return f"{person_in(facts.adjoining_names.values())}: {too_little} of the animal is clear of that."
    if cuts.people:
        return f"People or moving vehicles are in view: {too_little} of the animal is clear of them."
    return f"The file is damaged: {too_little} of the animal can be decoded."


def _since_a_person(scan: Scan, source_s: float, tuning: Tuning) -> float:
    """A person found by the survey counts until its next check. Searching there finds when they left."""
    index = bisect_left(scan.checks, source_s, key=lambda check: check.source_s)
    last = scan.checks[index - 1] if index else None
    if last and any(
        detection.subject != Subject.ANIMAL and detection.confidence >= tuning.person_confidence
        for detection in last.detections
    ):
        return source_s if spans.clip_to(spans.moment(last.source_s), scan.searched) else last.source_s
    return source_s
