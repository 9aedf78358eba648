"""Whether a clip's new cut takes out something that a posted video still has.

A video is not hidden for every new cut: a longer lead-in or a new name is no reason to lose its viewers.
"""

from collections.abc import Iterable

from clips.editing import spans
from clips.editing.corrections import HIDES_MORE, Action, Correction
from clips.editing.edit_list import CLIP, EditList
from clips.editing.spans import Span

PERSON = "A part of it has been cut for a person."
CUT = "A part of it has been cut by hand."
SOUND = "Some of its sound has been replaced, as it may hold a voice."
ROUNDING_S = 0.011


def why_to_hide(posted: EditList, span: Span, now: EditList | None, decided: Iterable[Correction]) -> str:
    """Empty if there is no reason. `decided` is what operators have done since, which `now` may yet lack."""
    seen = spans.clip_to(span, posted.kept)
    heard = seen + _heard(posted, seen)
    reasons = {Action.PERSON: (PERSON, heard), Action.CUT: (CUT, seen), Action.MUTE: (SOUND, heard)}
    taken_out = [
        (correction.action, [correction.span]) for correction in decided if correction.action in reasons
    ]
    if now:
        taken_out += [
            (Action.PERSON, spans.subtract(now.people, posted.people)),
            (Action.CUT, now.cut_by_hand),
            (Action.MUTE, spans.subtract([*now.replaced, *now.unwanted_sound], posted.replaced)),
        ]
    for action, times in taken_out:
        reason, used = reasons[action]
        if spans.total(spans.intersect(times, used)) > ROUNDING_S:
            return reason
    return HIDES_MORE if now and set(now.hidden) - set(posted.hidden) else ""


def _heard(edit_list: EditList, seen: list[Span]) -> list[Span]:
    """The source time of its sound, some of which may be borrowed from elsewhere in the clip."""
    cuts = spans.merge(edit_list.timeline.spans_to_cut(seen))
    return [
        part.shifted(piece.origin_start_s - piece.cut.start)
        for piece in edit_list.sound
        if piece.origin == CLIP
        for part in spans.clip_to(piece.cut, cuts)
    ]
