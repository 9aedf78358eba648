"""The list of cameras, and a camera's page with its masks and its clock."""

from datetime import timedelta
from typing import Annotated, Literal

import pydantic
from django import forms
from django.core.exceptions import ValidationError
from django.db.models import OuterRef, Subquery
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize

from clips.corrections import clocks, masks
from clips.detection import false_people, stumps
from clips.editing.boxes import Box
from clips.editing.corrections import SMALLEST_CROP
from clips.models import Camera, Clip, Feed, Mask
from clips.sources.live.cameras import latest_picture
from wildlife_site.console import fields, listings
from wildlife_site.console.pages import camera_history
from wildlife_site.console.routes import Answer, Context, Request, action, cleaned, log, page

MOST_MASKS = 30
SMALLEST_SIDE = 0.005
Share = Annotated[float, pydantic.Field(ge=0, le=1)]
DrawnMask = tuple[Literal["ignore", "blur", "crop"], tuple[Share, Share, Share, Share]]
DRAWN_MASKS = pydantic.TypeAdapter(list[DrawnMask])


class ClockForm(fields.DaysForm):
    clip = fields.IdField()
    true_time = forms.DateTimeField(required=False)
    covers = fields.one_of("clip", "import", "dates", required=False)
    from_now_on = fields.checkbox()
    allow_future = fields.checkbox()


@page("cameras/", "Cameras")
def cameras_page(request: Request) -> Context:
    last = Clip.objects.filter(camera=OuterRef("pk")).values("arrived_at")[:1]
    rows = listings.of_cameras(Camera.objects.all()).annotate(arrived_at=Subquery(last))
    return {"cameras": rows.order_by("area__name", "name").prefetch_related("masks")}


@page("cameras/<int:camera>/", "{camera.area}: {camera}")
def camera_page(request: Request, camera: Camera) -> Context:
    readable = camera.clips.filter(duration_s__isnull=False)
    latest = readable.filter(original_deleted_at=None).select_related("area").defer("edit_list_json")[:8]
    chosen = readable.filter(pk=fields.as_id(request.GET.get("clip", "")) or 0).first()
    shown = chosen or next(iter(latest), None)
    own = list(camera.masks.defer("picture"))
    feed = Feed.objects.filter(camera=camera).exclude(address="").first()
    has_live_picture = bool(feed and latest_picture(feed.pk))
    return {
        "camera": camera,
        "history": camera_history.section(camera),
        "latest": latest,
        "shown": shown,
        "feed": feed,
        "has_live_picture": has_live_picture,
        "shows_live": has_live_picture and (not shown or "clip" not in request.GET),
        "clock": shown and _clock_of(shown),
        "drawn": [(mask.kind, mask.box) for mask in own if mask.kind in Mask.DRAWN],
        "fixed_objects": [mask for mask in own if mask.kind == Mask.Kind.FIXED_OBJECT],
        "stumps": [mask for mask in own if mask.kind == Mask.Kind.STUMP],
        "suggested": [mask for mask in own if mask.kind == Mask.Kind.SUGGESTED],
        "false_person": false_people.warning_for(camera),
    }


@action("save-masks/<int:camera>")
def save_masks(request: Request, camera: Camera) -> Answer:
    before, after = (_drawn(request.POST.get(name, "")) for name in ("before", "masks"))
    count = masks.redraw(camera, before, after)
    changes = [f"added {kind.label.lower()}" for kind, _ in set(after) - set(before)]
    changes += [f"removed {kind.label.lower()}" for kind, _ in set(before) - set(after)]
    message = log(request, camera, f"Saved its masks: {', '.join(sorted(changes)) or 'no change'}.")
    return f"{message} Clips that will follow in the background: {count:,}."


def _drawn(text: str) -> list[tuple[Mask.Kind, Box]]:
    try:
        drawn = [(Mask.Kind(kind), Box(*edges)) for kind, edges in DRAWN_MASKS.validate_json(text)]
    except pydantic.ValidationError:
        raise ValidationError("Each mask needs a kind, and four edges within the picture.") from None
    if len(drawn) > MOST_MASKS or sum(kind == Mask.Kind.CROP for kind, _ in drawn) > 1:
        raise ValidationError(f"A camera may have one crop, and {MOST_MASKS} masks in all.")
    for kind, box in drawn:
        shorter_side = min(box.right - box.left, box.bottom - box.top)
        if kind == Mask.Kind.CROP and shorter_side < SMALLEST_CROP:
            advice = "Draw the crop around what stays. It must keep at least a quarter of each side."
            raise ValidationError(advice)
        if shorter_side < SMALLEST_SIDE:
            raise ValidationError("A mask is too thin. Draw it again.")
    return drawn


@action("mark-fixed-object/<int:camera>")
def mark_fixed_object(request: Request, camera: Camera) -> Answer:
    false_person = false_people.warning_for(camera)
    if not false_person or str(false_person.clip_id) != request.POST.get("clip"):
        raise ValidationError("New footage has come in since this page was made. Look at it afresh.")
    if not request.POST.get("confirmed"):
        raise ValidationError("Confirm that the box holds a fixed object, and no person.")
    count = masks.mark_fixed_object(get_object_or_404(Clip, pk=false_person.clip_id), false_person.point)
    message = log(request, camera, "Marked a fixed object, and confirmed that it is no person.")
    return f"{message} Clips that will be examined again: {count:,}."


@action("forget-fixed-object/<int:mask_id>")
def forget_fixed_object(request: Request, mask_id: int) -> Answer:
    mask = get_object_or_404(Mask, pk=mask_id, kind=Mask.Kind.FIXED_OBJECT)
    masks.forget_fixed_object(mask)
    return log(request, mask.camera, "Removed a fixed object. It counts as a person again.")


@action("confirm-stump/<int:mask_id>")
def confirm_stump(request: Request, mask_id: int) -> Answer:
    mask = get_object_or_404(Mask, pk=mask_id, kind=Mask.Kind.SUGGESTED)
    count = stumps.confirm(mask)
    message = log(request, mask.camera, "Confirmed that something which never moves is no animal.")
    return f"{message} Clips that will be examined again: {count:,}."


@action("forget-stump/<int:mask_id>")
def forget_stump(request: Request, mask_id: int) -> Answer:
    mask = get_object_or_404(Mask, pk=mask_id, kind__in=[Mask.Kind.STUMP, Mask.Kind.SUGGESTED])
    count = stumps.forget(mask)
    message = log(request, mask.camera, "What looked like a stump counts as an animal.")
    return f"{message} Clips that will follow in the background: {count:,}."


@action("set-clock/<int:camera>")
def set_clock(request: Request, camera: Camera) -> Answer:
    """Corrects the time of one clip, of one import, or of a range of dates."""
    if "stop" in request.POST:
        clocks.stop_correcting_new_footage(camera)
        return log(request, camera, "Its new footage keeps the times that the camera gives it.")
    asked = cleaned(ClockForm(request.POST))
    clip = get_object_or_404(camera.clips, pk=asked["clip"])
    if asked["covers"] == "dates":
        covered = camera.clips.all().recorded_between(asked["since"], asked["until"])
    else:
        covered = clip.as_queryset() if asked["covers"] == "clip" else clocks.imported_with(clip)
    if "reset" in request.POST:
        count, offset = clocks.remove_correction(covered), timedelta()
    elif asked["true_time"]:
        choices = {name: asked[name] for name in ("from_now_on", "allow_future")}
        count = clocks.correct(clip, asked["true_time"], covered, **choices)
        offset = clip.as_queryset().get().clock_offset
    else:
        raise ValidationError("Give the time at which it was really taken.")
    return log(request, camera, f"The times of {count:,} clip{pluralize(count)} are now {_in_words(offset)}.")


def _clock_of(clip: Clip) -> Context:
    return {
        "time": f"{clip.local_time:%Y-%m-%dT%H:%M:%S}",
        "day": f"{clip.local_time:%Y-%m-%d}",
        "imported": clocks.imported_with(clip).count(),
        "offset": _in_words(clip.clock_offset),
        "new_offset": _in_words(clip.camera.clock_offset),
    }


def _in_words(offset: timedelta) -> str:
    if not offset:
        return "uncorrected"
    hours, seconds = divmod(abs(offset).seconds, 3600)
    units = {"day": abs(offset).days, "hour": hours, "minute": seconds // 60, "second": seconds % 60}
    amount = ", ".join(f"{count:,} {unit}{pluralize(count)}" for unit, count in units.items() if count)
    return f"moved {'on' if offset > timedelta() else 'back'} by {amount}"
