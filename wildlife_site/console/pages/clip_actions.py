"""What an operator can do to clips: to one on its own page, or to any number from the library."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.http import QueryDict

from clips.corrections import decisions, marks, moves
from clips.errors import BadFootage
from clips.models import Area, Clip
from clips.models.footage import ClipQuerySet
from clips.models.stages import Stage
from clips.pipeline import dispatch, reruns
from clips.publishing import pulls
from streaming.programme import controls
from wildlife_site.console import fields
from wildlife_site.console.pages.compilations import order_film_of
from wildlife_site.console.pages.library import PAGE, FilterForm
from wildlife_site.console.routes import Answer, Request, action, cleaned, log

Change = Callable[[ClipQuerySet], int]
# For each action: what is said once it is done, and the function that does it to any number of clips.
ACTIONS: dict[str, tuple[str, Change | None]] = {
    "approve": ("Approved", pulls.approve),
    "pull": ("Taken down", pulls.pull),
    "restore": ("Put back", pulls.restore),
    "lock": ("Locked", marks.lock),
    "unlock": ("Unlocked", marks.unlock),
    "star": ("Starred", marks.star),
    "unstar": ("Removed the star", marks.unstar),
    "free": ("Freed for another film", marks.free_for_compilation),
    "drop_masks": ("Removed the blurs and crop that came from another camera", moves.drop_brought_masks),
    "move": ("Moved", None),
    "no_animal": ("Said that there is no animal", None),
    "play_next": ("Queued to play next", None),
    "rerun": ("Running again", None),
}


@action(
    "clips",
    do=fields.one_of(*ACTIONS, "film", label="Action"),
    clip=fields.IdsField(required=False, most=PAGE),
    matching=forms.CharField(required=False),  # the filters, in place of a list of clips
    newest=fields.IdField(required=False),
    area=forms.ModelChoiceField(Area.objects.all(), required=False),  # with the camera, where to move them
    camera=fields.camera_name(),
    stage=forms.TypedChoiceField(choices=Stage, coerce=Stage, required=False),  # from which to run them again
)
def act_on_clips(request: Request, do: str, matching: str, stage: Stage, **asked: Any) -> Answer:
    clips = Clip.objects.filter(pk__in=asked["clip"])
    if matching:
        cleaned(filters := FilterForm(QueryDict(matching.removeprefix("?")), request.user))
        # Not those that have come in since, which the operator has not seen.
        clips = filters.with_its_words(filters.matching(Clip.objects.filter(pk__lte=asked["newest"] or 0)))
    if do == "film":
        return order_film_of(request, clips)
    done, change = ACTIONS[do]
    if do == "move":
        if not (asked["area"] and asked["camera"]):
            raise forms.ValidationError("Choose the area, and give the name of the camera to move to.")
        change = partial(moves.move, camera=asked["area"].camera(asked["camera"]))
    if do == "rerun":
        if not stage:
            raise forms.ValidationError("Choose the stage to run again from.")
        done += f" from “{stage.label}”"
        # A whole library waits its turn, while the few clips that were ticked go first.
        change = partial(reruns.ask_for, stages=[stage], recut=True) if matching else None
    if matching:
        if not change:
            raise forms.ValidationError("Select the clips for this one by one.")
        return log(request, f"Clips matching {matching}", _summary(done, change(clips)))

    if not (selected := list(clips.order_by("pk"))):
        raise forms.ValidationError("Select some clips first.")
    count, refusals = 0, []
    for clip in selected:
        try:
            if _act_on_one(do, change, clip, stage, request.user):
                log(request, clip, f"{done}.")
                count += 1
        except BadFootage as error:
            refusals.append(f"{clip}: {error}")
    if refusals and not count:
        raise forms.ValidationError(refusals)
    return " ".join([_summary(done, count), *refusals])


def _act_on_one(do: str, change: Change | None, clip: Clip, stage: Stage, user: Any) -> bool:
    """False if there was nothing to change."""
    if change:
        return bool(change(clip.as_queryset()))
    if do == "rerun":
        dispatch.retrigger(clip, stage)
    elif do == "no_animal":
        decisions.reject_all_animals(clip, user)
    elif not controls.play_next(clip):
        raise BadFootage("It is not published, or its area keeps its species, or photos, off the channel.")
    return True


def _summary(done: str, count: int) -> str:
    return f"{done}: {count:,} clip{'s' * (count != 1)}."
