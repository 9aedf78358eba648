"""Actions on the clips that are selected, or on all that match the library's filters."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, QueryDict

from clips.corrections import decisions, marks, moves
from clips.errors import BadFootage
from clips.models import Area, Clip
from clips.models.areas import NAME_LENGTH
from clips.models.footage import ClipQuerySet
from clips.models.stages import Stage
from clips.pipeline import dispatch, reruns
from clips.publishing import pulls
from streaming.programme import controls
from wildlife_site.console import fields
from wildlife_site.console.pages import compilations
from wildlife_site.console.pages.library import PAGE, FilterForm
from wildlife_site.console.responses import action, cleaned
from wildlife_site.web.action_log import log

Change = Callable[[ClipQuerySet], int]
MARKS: dict[str, Change] = {
    "approve": pulls.approve,
    "pull": pulls.pull,
    "restore": pulls.restore,
    "lock": marks.lock,
    "unlock": marks.unlock,
    "star": marks.star,
    "unstar": marks.unstar,
    "free": marks.free_for_compilation,
    "drop_masks": moves.drop_brought_masks,
}
RERUNS = {f"rerun_{stage}": stage for stage in Stage}
DONE = {
    "approve": "Approved",
    "pull": "Pulled",
    "restore": "Put back",
    "lock": "Locked",
    "unlock": "Unlocked",
    "star": "Starred",
    "unstar": "Removed the star",
    "film": "Making a film",
    "free": "Freed for another compilation",
    "move": "Moved",
    "drop_masks": "Removed the blurs and crop that came from another camera",
    "no_animal": "Said that there is no animal",
    "play_next": "Queued to play next",
    **{what: f"Re-running from “{stage.label}”" for what, stage in RERUNS.items()},
}


class BulkForm(forms.Form):
    do = forms.ChoiceField(label="Action", choices=DONE)
    clip = fields.IdsField(required=False, most=PAGE)
    # The filters, in place of a list of clips.
    matching = forms.CharField(required=False)
    newest = fields.IdField(required=False)
    # Where to move them.
    area = forms.ModelChoiceField(Area.objects.all(), required=False)
    camera = forms.CharField(required=False, max_length=NAME_LENGTH)


@action
def act_on_clips(request: HttpRequest) -> str | dict[str, Any]:
    asked = cleaned(BulkForm(request.POST))
    clips = Clip.objects.filter(pk__in=asked["clip"])
    if asked["matching"]:
        cleaned(filters := FilterForm(QueryDict(asked["matching"].removeprefix("?"))))
        # Not those that have come in since, which the operator has not seen.
        clips = filters.matching(Clip.objects.filter(pk__lte=asked["newest"] or 0))
    if asked["do"] == "film":
        return compilations.order_film_of(request, clips)
    change = _mover(asked) if asked["do"] == "move" else MARKS.get(asked["do"])
    if not asked["matching"]:
        return _on_each(request, asked["do"], change, list(clips.order_by("pk")))
    count = _on_all(asked["do"], change, clips)
    return log(request, f"Clips matching {asked['matching']}", _summary(asked["do"], count))


def _mover(asked: dict[str, Any]) -> Change:
    if not (asked["area"] and asked["camera"]):
        raise ValidationError("Choose the area, and give the name of the camera to move to.")
    return partial(moves.move, camera=asked["area"].camera(asked["camera"]))


def _on_all(what: str, change: Change | None, clips: ClipQuerySet) -> int:
    if what in RERUNS:
        return reruns.ask_for(clips, [RERUNS[what]], recut=True)
    if not change:
        raise ValidationError("Select the clips for this one by one.")
    return change(clips)


def _on_each(request: HttpRequest, what: str, change: Change | None, clips: list[Clip]) -> str:
    if not clips:
        raise ValidationError("Select some clips first.")
    count, refusals = 0, []
    for clip in clips:
        try:
            if _on_one(what, change, clip, request.user):
                log(request, clip, f"{DONE[what]}.")
                count += 1
        except BadFootage as error:
            refusals.append(f"{clip}: {error}")
    if refusals and not count:
        raise ValidationError(refusals)
    return " ".join([_summary(what, count), *refusals])


def _on_one(what: str, change: Change | None, clip: Clip, user: Any) -> bool:
    """False if it was so already."""
    if change:
        return bool(change(clip.as_queryset()))
    if what in RERUNS:
        dispatch.retrigger(clip, RERUNS[what])
    elif what == "no_animal":
        decisions.reject_all_animals(clip, user)
    elif not controls.play_next(clip):
        raise BadFootage("It is not published, or its area keeps its species, or photos, off the channel.")
    return True


def _summary(what: str, count: int) -> str:
    return f"{DONE[what]}: {count:,} clip{'s' * (count != 1)}."
