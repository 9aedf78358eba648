"""Joins the evidence with the settings into one edit list."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from clips.editing import people, sounds, spans
from clips.editing.edit_list import EditList
from clips.editing.soundtrack import Filler, Replacer
from clips.editing.spans import Span
from clips.findings import Listening, Scan, SecondOpinion, Subject
from clips.tuning import Tuning

# Steady footage that is shorter than this, between two jerks, is part of the shaking.
SHAKE_BRIDGE_S = 1.0
SHORTEST_SEGMENT_S = 0.5


@dataclass(frozen=True)
class Facts:
    duration_s: float
    frame_rate: Fraction
    scan: Scan
    opinion: SecondOpinion
    listening: Listening
    people_next_door: Sequence[Span] = ()
    fillers: Sequence[Filler] = ()


def make_plan(facts: Facts, tuning: Tuning) -> EditList:
    scan, whole = facts.scan, Span(0, facts.duration_s)
    people_seen = people.seen(scan, tuning, facts.opinion.false_people)
    around_people = spans.clip_to(whole, people.with_buffer([*people_seen, *facts.people_next_door], tuning))
    cleared = spans.subtract(spans.clip_to(whole, scan.examined), around_people)
    jerks = (jerk.span for jerk in scan.jerks if tuning.cut_shake and jerk.size > tuning.shake_limit)
    shaky = spans.merge(jerks, SHAKE_BRIDGE_S)

    animals = _animals(facts, tuning)
    wanted = spans.pad(animals, tuning.keep_before_s, tuning.keep_after_s)
    with_animal = _segments(spans.clip_to(whole, wanted), animals, facts.frame_rate, tuning)
    without_people = _segments(spans.intersect(wanted, cleared), animals, facts.frame_rate, tuning)
    kept = _segments(spans.subtract(without_people, shaky), animals, facts.frame_rate, tuning)

    edit_list = EditList(kept=[], cleared=cleared, people=around_people, shaky=shaky)
    if not _is_enough(kept, tuning):
        return replace(
            edit_list, discard_reason=_why_not(facts, tuning, edit_list, with_animal, without_people)
        )

    listening = facts.listening
    wary = bool(around_people) or sounds.has_voice(listening)
    unwanted = sounds.unwanted(listening, tuning, wary=wary, wild_canids=facts.opinion.wild_canids)
    unwanted = [whole] if tuning.replace_all_sound else unwanted
    clean = spans.subtract(listening.audible, unwanted)
    # A donor is heard twice, so it is held to the stricter standard.
    donors = spans.subtract(spans.intersect(clean, cleared), sounds.unwanted(listening, tuning, wary=True))
    return replace(
        edit_list,
        kept=kept,
        replaced=spans.intersect(spans.intersect(unwanted, listening.audible), kept),
        sound=Replacer(listening, clean, donors, facts.fillers, tuning).soundtrack(kept),
        crossfade_s=tuning.crossfade_ms / 1000,
        poster_source_s=scan.best_moment(kept, lambda track: track not in facts.opinion.false_tracks),
        max_width=tuning.max_width,
    )


def _animals(facts: Facts, tuning: Tuning) -> list[Span]:
    """One span for each check that found an animal. They are not merged, as they are counted."""
    return [
        holds
        for check, holds in facts.scan.verdicts()
        if any(
            one.subject == Subject.ANIMAL
            and one.confidence >= tuning.animal_confidence
            and one.track not in facts.opinion.false_tracks
            for one in check.detections
        )
    ]


def _segments(pieces: list[Span], animals: list[Span], frame_rate: Fraction, tuning: Tuning) -> list[Span]:
    """The pieces that have enough detections, shrunk to whole frames."""
    segments = []
    for piece in pieces:
        first, last = math.ceil(piece.start * frame_rate - 0.01), math.floor(piece.end * frame_rate + 0.01)
        segment = Span(float(first / frame_rate), float(last / frame_rate))
        started = bisect_left(animals, segment.end, key=lambda span: span.start)
        ended = bisect_right(animals, segment.start, key=lambda span: span.end)
        if started - ended >= tuning.min_detections and segment.length >= SHORTEST_SEGMENT_S:
            segments.append(segment)
    return segments


def _is_enough(segments: list[Span], tuning: Tuning) -> bool:
    return spans.total(segments) >= tuning.min_kept_s - spans.EPSILON_S


def _why_not(
    facts: Facts, tuning: Tuning, cuts: EditList, with_animal: list[Span], without_people: list[Span]
) -> str:
    too_little = f"less than {tuning.min_kept_s:g} s"
    if facts.duration_s < tuning.min_kept_s:
        return f"Too short: the video lasts {too_little}."
    if not with_animal:
        return (
            "No animal was found, only people or moving vehicles." if cuts.people else "No animal was found."
        )
    if not _is_enough(with_animal, tuning):
        return f"Too short: an animal is there for {too_little}."
    if _is_enough(without_people, tuning):
        return f"The camera shakes: {too_little} of the animal is steady."
    if cuts.people:
        return f"People or moving vehicles are in view: {too_little} of the animal is clear of them."
    return f"The file is damaged: {too_little} of the animal can be decoded."
