"""A camera's page, and its masks."""

from typing import Annotated, Literal

import pydantic
from django.core.exceptions import ValidationError
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from clips.corrections import masks
from clips.detection import false_people, stumps
from clips.editing.boxes import Box
from clips.editing.corrections import SMALLEST_CROP
from clips.models import Camera, Clip, Feed, Mask
from clips.models.footage import ClipQuerySet
from clips.sources.live.cameras import latest_picture
from wildlife_site.console.pages import camera_history, clocks
from wildlife_site.console.responses import action, page
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log

MOST_MASKS = 30
SMALLEST_SIDE = 0.005
Share = Annotated[float, pydantic.Field(ge=0, le=1)]
Drawn = pydantic.TypeAdapter(
    list[tuple[Literal["ignore", "blur", "crop"], tuple[Share, Share, Share, Share]]]
)


@only(is_operator)
def cameras(request: HttpRequest) -> HttpResponse:
    newest = _with_pictures().filter(camera=OuterRef("pk")).values("pk")[:1]
    last = Clip.objects.filter(camera=OuterRef("pk")).values("arrived_at")[:1]
    rows = (
        Camera.objects.select_related("area")
        .annotate(newest=Subquery(newest), arrived_at=Subquery(last))
        .order_by("area__name", "name")
    )
    return page(request, "cameras", "Cameras", cameras=rows.prefetch_related("masks"))


@only(is_operator)
def camera(request: HttpRequest, camera_id: int) -> HttpResponse:
    row = get_object_or_404(Camera.objects.select_related("area"), pk=camera_id)
    latest = list(_with_pictures().filter(camera=row).select_related("area").defer("edit_list_json")[:8])
    asked = request.GET.get("clip", "")
    chosen = (
        row.clips.filter(pk=asked, duration_s__isnull=False).first()
        if asked.isdecimal() and len(asked) < 18
        else None
    )
    shown = chosen or next(iter(latest), None)
    own = list(row.masks.defer("picture"))
    feed = Feed.objects.filter(camera=row).exclude(address="").first()
    has_live_picture = bool(feed and latest_picture(feed.pk))
    return page(
        request,
        "camera",
        f"{row.area}: {row}",
        camera=row,
        history=camera_history.section(row),
        latest=latest,
        shown=shown,
        feed=feed,
        has_live_picture=has_live_picture,
        shows_live=has_live_picture and (not shown or "clip" not in request.GET),
        clock=clocks.section(shown) if shown else None,
        drawn=[(mask.kind, mask.box) for mask in own if mask.kind in Mask.DRAWN],
        fixed_objects=[mask for mask in own if mask.kind == Mask.Kind.FIXED_OBJECT],
        stumps=[mask for mask in own if mask.kind == Mask.Kind.STUMP],
        suggested=[mask for mask in own if mask.kind == Mask.Kind.SUGGESTED],
        false_person=false_people.warning_for(row),
    )


@action
def save_masks(request: HttpRequest, camera_id: int) -> str:
    row = get_object_or_404(Camera, pk=camera_id)
    before, after = (_drawn(request.POST.get(name, "")) for name in ("before", "masks"))
    count = masks.redraw(row, before, after)
    changes = [f"added {kind.label.lower()}" for kind, _ in set(after) - set(before)]
    changes += [f"removed {kind.label.lower()}" for kind, _ in set(before) - set(after)]
    message = log(request, row, f"Saved its masks: {', '.join(sorted(changes)) or 'no change'}.")
    return f"{message} Clips that will follow in the background: {count:,}."


@action
def mark_fixed_object(request: HttpRequest, camera_id: int) -> str:
    row = get_object_or_404(Camera, pk=camera_id)
    false_person = false_people.warning_for(row)
    if not false_person or str(false_person.clip_id) != request.POST.get("clip"):
        raise ValidationError("New footage has come in since this page was made. Look at it afresh.")
    if not request.POST.get("confirmed"):
        raise ValidationError("Confirm that the box holds a fixed object, and no person.")
    count = masks.mark_fixed_object(get_object_or_404(Clip, pk=false_person.clip_id), false_person.point)
    message = log(request, row, "Marked a fixed object, and confirmed that it is no person.")
    return f"{message} Clips that will be examined again: {count:,}."


@action
def forget_fixed_object(request: HttpRequest, mask_id: int) -> str:
    mask = get_object_or_404(Mask, pk=mask_id, kind=Mask.Kind.FIXED_OBJECT)
    masks.forget_fixed_object(mask)
    return log(request, mask.camera, "Removed a fixed object. It counts as a person again.")


@action
def confirm_stump(request: HttpRequest, mask_id: int) -> str:
    mask = get_object_or_404(Mask, pk=mask_id, kind=Mask.Kind.SUGGESTED)
    count = stumps.confirm(mask)
    message = log(request, mask.camera, "Confirmed that something which never moves is no animal.")
    return f"{message} Clips that will be examined again: {count:,}."


@action
def forget_stump(request: HttpRequest, mask_id: int) -> str:
    mask = get_object_or_404(Mask, pk=mask_id, kind__in=[Mask.Kind.STUMP, Mask.Kind.SUGGESTED])
    count = stumps.forget(mask)
    message = log(request, mask.camera, "What looked like a stump counts as an animal.")
    return f"{message} Clips that will follow in the background: {count:,}."


def _with_pictures() -> ClipQuerySet:
    return Clip.objects.filter(duration_s__isnull=False, original_deleted_at=None)


def _drawn(text: str) -> list[tuple[Mask.Kind, Box]]:
    try:
        drawn = [(Mask.Kind(kind), Box(*edges)) for kind, edges in Drawn.validate_json(text)]
    except pydantic.ValidationError:
        raise ValidationError("Each mask needs a kind, and four edges within the picture.") from None
    if len(drawn) > MOST_MASKS or sum(kind == Mask.Kind.CROP for kind, _ in drawn) > 1:
        raise ValidationError(f"A camera may have one crop, and {MOST_MASKS} masks in all.")
    for kind, box in drawn:
        shorter_side = min(box.right - box.left, box.bottom - box.top)
        if kind == Mask.Kind.CROP and shorter_side < SMALLEST_CROP:
            raise ValidationError(
                "Draw the crop around what stays. It must keep at least a quarter of each side."
            )
        if shorter_side < SMALLEST_SIDE:
            raise ValidationError("A mask is too thin. Draw it again.")
    return drawn
