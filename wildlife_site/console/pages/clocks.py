"""Correcting a camera's clock, for one clip, one import or a range of dates."""

from datetime import timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize

from clips.corrections import clocks
from clips.models import Camera, Clip
from clips.models.footage import ClipQuerySet
from wildlife_site.console import fields
from wildlife_site.console.responses import action, cleaned
from wildlife_site.web.action_log import log


class ClockForm(forms.Form):
    clip = fields.IdField()
    true_time = forms.DateTimeField(label="True time", required=False)
    covers = forms.ChoiceField(choices=[(word, word) for word in ("clip", "import", "dates")], required=False)
    since = fields.DayField(label="From", required=False)
    until = fields.DayField(label="To", required=False)
    from_now_on = forms.BooleanField(required=False)
    allow_future = forms.BooleanField(required=False)


def section(clip: Clip) -> dict[str, Any]:
    """What the camera's page shows, for the clip whose picture is on it."""
    return {
        "time": f"{clip.local_time:%Y-%m-%dT%H:%M:%S}",
        "day": f"{clip.local_time:%Y-%m-%d}",
        "imported": clocks.imported_with(clip).count(),
        "offset": _in_words(clip.clock_offset),
        "new_offset": _in_words(clip.camera.clock_offset),
    }


@action
def set_clock(request: HttpRequest, camera_id: int) -> str:
    camera = get_object_or_404(Camera, pk=camera_id)
    if "stop" in request.POST:
        clocks.stop_correcting_new_footage(camera)
        return log(request, camera, "Its new footage keeps the times that the camera gives it.")
    asked = cleaned(ClockForm(request.POST))
    clip = get_object_or_404(camera.clips, pk=asked["clip"])
    if "reset" in request.POST:
        count = clocks.remove_correction(_covered(clip, asked))
    elif not asked["true_time"]:
        raise ValidationError("Give the time at which it was really taken.")
    else:
        choices = {name: asked[name] for name in ("from_now_on", "allow_future")}
        count = clocks.correct(clip, asked["true_time"], _covered(clip, asked), **choices)
    offset = timedelta() if "reset" in request.POST else clip.as_queryset().get().clock_offset
    return log(
        request, camera, f"The times of {count:,} clip{'s' * (count != 1)} are now {_in_words(offset)}."
    )


def _covered(clip: Clip, asked: dict[str, Any]) -> ClipQuerySet:
    if asked["covers"] == "dates":
        return clip.camera.clips.all().recorded_between(asked["since"], asked["until"])
    return clip.as_queryset() if asked["covers"] == "clip" else clocks.imported_with(clip)


def _in_words(offset: timedelta) -> str:
    if not offset:
        return "uncorrected"
    hours, seconds = divmod(abs(offset).seconds, 3600)
    units = {"day": abs(offset).days, "hour": hours, "minute": seconds // 60, "second": seconds % 60}
    amount = ", ".join(f"{count:,} {unit}{pluralize(count)}" for unit, count in units.items() if count)
    return f"moved {'on' if offset > timedelta() else 'back'} by {amount}"
