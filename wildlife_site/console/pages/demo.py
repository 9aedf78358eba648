"""The page that the demo ends on: what was kept, what was cut, and why."""

from collections import defaultdict
from enum import Enum
from typing import Any, NamedTuple

from django.conf import settings
from django.http import Http404

from clips.editing import reasons, spans
from clips.editing.edit_list import EditList
from clips.editing.reasons import Reason
from clips.models import Clip
from wildlife_site.console import listings
from wildlife_site.console.routes import Context, Request, page
from wildlife_site.ops.processing import demo_photos

# The demo's own footage comes first, and is fewer than this.
MOST_SHOWN = 40


class Outcome(Enum):
    """Each with its heading, and what that means."""

    KEPT = (
        "Kept",
        "Each shows an animal, and was checked for people. A name is given only as far as it is sure.",
    )
    CUT = "Cut for people", "When in doubt we cut, so an animal is sometimes among these. Only you see them."
    EMPTY = "Left out", "There is nothing in these to show. The originals are still stored."
    UNSURE = "For you to decide", "Nothing of these is published until you have had a look."
    WAITING = "Still to be looked at", "This page keeps itself up to date."


class Result(NamedTuple):
    clip: Clip
    why: list[str]


@page("demo/", "The demo")
def demo_page(request: Request) -> Context:
    if not settings.DEMO:
        raise Http404
    return {}


def panel(user: Any) -> Context:
    clips = listings.of_clips(Clip.objects.order_by("pk"), MOST_SHOWN)
    # The listing leaves the edit lists out.
    whole = Clip.objects.in_bulk([clip.pk for clip in clips])
    results: dict[Outcome, list[Result]] = {outcome: [] for outcome in Outcome}
    for clip in clips:
        outcome = _outcome_of(whole[clip.pk])
        results[outcome].append(Result(clip, [] if outcome == Outcome.WAITING else _why(whole[clip.pk])))
    is_real = any(clip.area.name == demo_photos.AREA["name"] for clip in clips)
    return {
        "groups": [(*outcome.value, own) for outcome, own in results.items() if own],
        "credit": demo_photos.CREDIT if is_real else "",
    }


def _outcome_of(clip: Clip) -> Outcome:
    if clip.status == Clip.Status.PROCESSING:
        return Outcome.WAITING
    if clip.status == Clip.Status.FAILED or clip.is_held or clip.pulled_at:
        return Outcome.UNSURE
    if clip.status == Clip.Status.READY:
        return Outcome.KEPT
    if clip.edit_list and clip.edit_list.people:
        return Outcome.CUT
    return Outcome.UNSURE if clip.question else Outcome.EMPTY


def _why(clip: Clip) -> list[str]:
    if clip.status == Clip.Status.READY and clip.edit_list and not clip.photos:
        return _cuts_in(clip.edit_list, clip.media.duration_s)
    return [clip.reason, clip.held_reason if clip.is_held else ""]


def _cuts_in(edit_list: EditList, duration_s: float) -> list[str]:
    seconds: dict[Reason, float] = defaultdict(float)
    for span, reason in reasons.explain(edit_list, duration_s):
        seconds[reason] += span.length
    lines = [f"Kept {seconds.pop(Reason.KEPT, 0):.0f} s of {duration_s:.0f} s."]
    lines += [f"Cut {cut_s:.0f} s: {reason.lower()}." for reason, cut_s in seconds.items() if cut_s >= 0.5]
    if replaced_s := spans.total(edit_list.replaced):
        lines.append(f"Replaced {replaced_s:.0f} s of sound, as a voice or other human noise may be in it.")
    return lines
