"""Joins the evidence with the settings and operators' decisions into one edit list."""

from dataclasses import replace

from clips.editing import corrections, sounds, spans
from clips.editing.boxes import WHOLE_FRAME
from clips.editing.corrections import Action
from clips.editing.edit_list import CLIP, EditList
from clips.editing.facts import Facts
from clips.editing.footage_rules import cuts_if_searched, rules_for
from clips.editing.soundtrack import Replacer
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.editing.video_cuts import in_whole_frames

NOT_SEARCHED = "It could not be searched for people."


def make_plan(facts: Facts, tuning: Tuning) -> EditList:
    cuts, rules = cuts_if_searched(facts, tuning), rules_for(facts, tuning)
    cuts = replace(cuts, clips_with_people=sorted(facts.adjoining_names))
    # Anyone may be where nobody has searched.
    unsearched = spans.subtract([Span(0, facts.duration_s)], facts.scan.searched)
    cleared = spans.subtract(cuts.cleared, rules.within_buffer_of(unsearched, facts.unsearched_in_adjoining))
    kept = list(in_whole_frames(spans.intersect(cuts.kept, cleared), facts.frame_rate))
    if not kept:
        return replace(cuts, kept=[], cleared=cleared, discard_reason=cuts.discard_reason or NOT_SEARCHED)
    return replace(
        _with_sound(replace(cuts, kept=kept, cleared=cleared), facts, tuning),
        poster_source_s=_poster_s(facts, kept),
        max_width=tuning.max_width,
        blurred=facts.masks.blurred,
        crop=facts.masks.crop,
        photos=rules.shown_photos(kept),
    )


def _poster_s(facts: Facts, kept: list[Span]) -> float:
    """An animal that an operator has pointed out comes before any that the models found."""
    points = (point for trail in corrections.pointed_out(facts.corrections) for point in trail.points)
    shown = [
        point
        for point in points
        if point.box != WHOLE_FRAME and spans.clip_to(spans.moment(point.source_s), kept)
    ]
    if shown:
        return max(shown, key=lambda point: point.quality).source_s
    return facts.scan.best_moment(kept, facts.is_animal)


def _with_sound(cuts: EditList, facts: Facts, tuning: Tuning) -> EditList:
    listening = facts.listening
    wary = facts.is_live or bool(cuts.people) or sounds.has_voice(listening)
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
