"""Joins the evidence with the settings and operators' decisions into one edit list."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from clips.editing import corrections, people, photo_cuts, sounds, spans
from clips.editing.corrections import Action
from clips.editing.edit_list import CLIP, EditList
from clips.editing.facts import Facts
from clips.editing.reasons import NO_ANIMAL, ONLY_A_STUMP, ONLY_PEOPLE, Reason
from clips.editing.soundtrack import Replacer
from clips.editing.spans import Span
from clips.editing.tuning import Tuning

# Steady footage that is shorter than this, between two jerks, is part of the shaking.
SHAKE_BRIDGE_S = 1.0
SHORTEST_SEGMENT_S = 0.5
NOT_SEARCHED = "It could not be searched for people."


def make_plan(facts: Facts, tuning: Tuning) -> EditList:
    cuts = cuts_if_searched(facts, tuning)
    cleared = spans.subtract(cuts.cleared, _near_what_is_unsearched(facts, tuning))
    kept = list(_in_whole_frames(spans.intersect(cuts.kept, cleared), facts.frame_rate))
    if not kept:
        return replace(cuts, kept=[], cleared=cleared, discard_reason=cuts.discard_reason or NOT_SEARCHED)
    return replace(
        _with_sound(replace(cuts, kept=kept, cleared=cleared), facts, tuning),
        poster_source_s=facts.scan.best_moment(kept, facts.is_animal),
        max_width=tuning.max_width,
        blurred=facts.masks.blurred,
        crop=facts.masks.crop,
        photos=photo_cuts.shown(facts, facts.photos, kept, tuning) if facts.photos else [],
    )


def _near_what_is_unsearched(facts: Facts, tuning: Tuning) -> list[Span]:
    """Anyone may be where nobody has searched."""
    own = spans.subtract([Span(0, facts.duration_s)], facts.scan.searched)
    if photos := facts.photos:
        filmed = [*photos.bursts_touched_by(own, tuning.burst_gap_s), *facts.unsearched_in_adjoining]
        return photos.spans_of(photos.taken_during(people.within_buffer(filmed, tuning)))
    return people.within_buffer([*own, *facts.unsearched_in_adjoining], tuning)


def cuts_if_searched(facts: Facts, tuning: Tuning) -> EditList:
    """What would be kept if a search of the rest found nobody. It is not fit to publish."""
    cuts = (
        photo_cuts.cuts_if_searched(facts, facts.photos, tuning)
        if facts.photos
        else _cuts_of_video(facts, tuning)
    )
    return (
        replace(cuts, kept=[], discard_reason=cuts.discard_reason or NO_ANIMAL)
        if facts.is_only_offered
        else cuts
    )


def _cuts_of_video(facts: Facts, tuning: Tuning) -> EditList:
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
            for segment in _in_whole_frames(pieces, facts.frame_rate)
            if _count_in(segment, animals) >= tuning.min_detections or spans.clip_to(segment, vouched)
        ]

    with_animal = segments(spans.subtract(spans.clip_to(whole, wanted), facts.leads))
    without_people = segments(spans.intersect(wanted, cleared))
    steady = segments(spans.subtract(without_people, spans.subtract(shaky, kept_by_hand)))
    kept = list(_in_whole_frames(spans.subtract(steady, cut_by_hand), facts.frame_rate))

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
            return replace(edit_list, discard_reason="An operator has cut too much of it to leave a clip.")
        return replace(
            edit_list, discard_reason=_why_not(facts, tuning, edit_list, with_animal, without_people)
        )
    return replace(edit_list, kept=kept)


def _with_sound(cuts: EditList, facts: Facts, tuning: Tuning) -> EditList:
    listening = facts.listening
    wary = bool(cuts.people) or sounds.has_voice(listening)
    unwanted = sounds.unwanted(listening, tuning, wary=wary, wild_canids=facts.opinion.wild_canids)
    unwanted += corrections.spans_of(facts.corrections, Action.MUTE)
    unwanted = [Span(0, facts.duration_s)] if tuning.replace_all_sound else unwanted
    unwanted = spans.intersect(unwanted, listening.audible)
    clean = spans.subtract(listening.audible, unwanted)
    # Sound that is reused as a replacement must pass the stricter check for voices. Nor may it come from what
    # an operator has cut, which may have been cut for a voice.
    doubtful = [*sounds.unwanted(listening, tuning, wary=True), *cuts.cut_by_hand]
    donors = spans.subtract(spans.intersect(clean, cuts.cleared), doubtful)
    sound = Replacer(listening, clean, donors, facts.fillers, tuning).soundtrack(cuts.kept)
    played = [
        Span(0, piece.cut.length).shifted(piece.origin_start_s) for piece in sound if piece.origin == CLIP
    ]
    return replace(
        cuts,
        steady_noise=spans.intersect(sounds.under_steady_noise(listening), spans.merge(played)),
        low_noise=spans.intersect(sounds.under_low_noise_only(listening), spans.merge(played)),
        replaced=spans.intersect(unwanted, cuts.kept),
        unwanted_sound=unwanted,
        sound=sound,
        crossfade_s=tuning.crossfade_ms / 1000,
    )


def _animals(facts: Facts, tuning: Tuning) -> list[Span]:
    """One span for each check that found an animal. They are not merged, as they are counted.

    A check of an unchanged picture speaks for the time since the one before it too.
    """
    verdicts = list(facts.scan.verdicts())
    return [
        holds if check.changed or not facts.animals_at(before, tuning) else Span(before.source_s, holds.end)
        for (check, holds), (before, _) in zip(verdicts, verdicts[:1] + verdicts, strict=False)
        if facts.animals_at(check, tuning)
    ]


def _in_whole_frames(pieces: list[Span], frame_rate: Fraction) -> Iterator[Span]:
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
        return f"{Reason.ADJOINING}: {too_little} of the animal is clear of that."
    if cuts.people:
        return f"People or moving vehicles are in view: {too_little} of the animal is clear of them."
    return f"The file is damaged: {too_little} of the animal can be decoded."
