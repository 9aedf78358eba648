"""A camera's name, place and notes, when it was out, what it sees, and merging it with another."""

from datetime import datetime, time, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from clips.corrections import cameras
from clips.models import Camera, CameraPeriod, FormerName
from clips.models.areas import NAME_LENGTH
from species.reports import effort
from species.reports.report import Report
from species.reports.scope import Scope
from wildlife_site.console import coordinates, fields
from wildlife_site.console.responses import action, cleaned
from wildlife_site.web.action_log import log

Kind = CameraPeriod.Kind
NOON, DAYS_SHOWN, CONNECTIONS_SHOWN = time(12), 30, 5
DEGREES = forms.TextInput({"placeholder": "As its area"})
TYPED_KINDS = [(kind.value, kind.label) for kind in (Kind.OUT, Kind.NOT_WORKING)]


class DetailsForm(coordinates.TakesAPastedPair, forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    latitude, longitude = coordinates.latitude(widget=DEGREES), coordinates.longitude(widget=DEGREES)
    notes = forms.CharField(required=False, max_length=5000, widget=forms.Textarea({"rows": 2}))

    def clean(self) -> None:
        if not self.errors and (self.cleaned_data["latitude"] is None) != (
            self.cleaned_data["longitude"] is None
        ):
            raise ValidationError("Give both latitude and longitude, or neither.")


class MoveForm(forms.Form):
    why = forms.ChoiceField(choices=[(why, why) for why in ("moved", "wrong")], required=False)
    moved_on = fields.DayField(label="The day of the move", required=False)


class PeriodForm(forms.Form):
    period = fields.IdField(required=False)
    kind = forms.ChoiceField(choices=TYPED_KINDS)
    start_day = fields.DayField(label="From")
    start_time = forms.TimeField(label="Time", required=False)
    end_day = fields.DayField(label="To", required=False)
    end_time = forms.TimeField(label="Time", required=False)


def section(camera: Camera) -> dict[str, Any]:
    """What the camera's page shows of all this."""
    zone, periods = camera.area.zone, camera.periods.all()
    newest = camera.clips.exclude(time_doubtful=True).order_by("-recorded_at").first()
    last_day = newest and newest.recorded_at.astimezone(zone).date()
    watched = effort.by_camera(Scope(camera=camera))[camera.pk]

    def local(one: CameraPeriod) -> tuple[CameraPeriod, datetime, datetime | None]:
        return one, one.start.astimezone(zone), one.end and one.end.astimezone(zone)

    return {
        "details": DetailsForm(initial={name: getattr(camera, name) for name in DetailsForm.base_fields}),
        "last_arrival": camera.clips.order_by("-pk").values_list("arrived_at", flat=True).first(),
        "newest": newest,
        "report": last_day and Report(Scope((), last_day - timedelta(DAYS_SHOWN - 1), last_day, camera)),
        "effort": watched,
        "kinds": TYPED_KINDS,
        "periods": list(map(local, periods.exclude(kind=Kind.CONNECTED))),
        "connections": list(map(local, periods.filter(kind=Kind.CONNECTED).reverse()[:CONNECTIONS_SHOWN])),
        "suggested": list(map(watched.local, watched.inferred)),
        "moves": [(former, former.until.astimezone(zone)) for former in camera.moves],
        "others": camera.area.cameras.exclude(pk=camera.pk),
    }


@action
@transaction.atomic
def save_camera(request: HttpRequest, camera_id: int) -> str:
    camera, asked = get_object_or_404(Camera, pk=camera_id), cleaned(DetailsForm(request.POST))
    cameras.rename(camera, asked.pop("name"))
    Camera.objects.filter(pk=camera.pk).update(notes=asked["notes"])
    if (asked["latitude"], asked["longitude"]) != (camera.latitude, camera.longitude):
        cameras.place(
            camera, asked["latitude"], asked["longitude"], _moved_at(camera, cleaned(MoveForm(request.POST)))
        )
    return log(request, camera, "Saved its name, place and notes.")


def _moved_at(camera: Camera, asked: dict[str, Any]) -> datetime | None:
    if not asked["why"] and camera.latitude is not None and camera.clips.exists():
        raise ValidationError("Say whether the camera has been moved, or its coordinates were wrong.")
    if asked["why"] != "moved":
        return None
    if asked["moved_on"] and asked["moved_on"] > timezone.localdate(timezone=camera.area.zone):
        raise ValidationError("The day of the move is in the future.")
    return camera.area.moment(asked["moved_on"], NOON) if asked["moved_on"] else timezone.now()


@action
def take_back_move(request: HttpRequest, camera_id: int) -> str:
    cameras.take_back_move(camera := get_object_or_404(Camera, pk=camera_id))
    return log(request, camera, "Took back its latest move.")


@action
def forget_former_name(request: HttpRequest, name_id: int) -> str:
    former = get_object_or_404(FormerName, pk=name_id)
    former.delete()
    return log(request, former.camera, f"Footage under the name {former} will make a new camera.")


@action
def save_period(request: HttpRequest, camera_id: int) -> str:
    camera, asked = get_object_or_404(Camera, pk=camera_id), cleaned(PeriodForm(request.POST))
    typed = camera.periods.exclude(kind=Kind.CONNECTED)
    if "remove" in request.POST:
        typed.filter(pk=asked["period"]).delete()
        return log(request, camera, "Removed a period.")
    start = camera.area.moment(asked["start_day"], asked["start_time"] or NOON)
    end = asked["end_day"] and camera.area.moment(asked["end_day"], asked["end_time"] or NOON)
    if asked["end_time"] and not end:
        raise ValidationError("Give the day on which it ended, too.")
    if end and end <= start:
        raise ValidationError("A period must end after it starts. A day with no time means noon.")
    values = {"kind": asked["kind"], "start": start, "end": end}
    if not (typed.filter(pk=asked["period"]).update(**values) or typed.filter(**values).exists()):
        camera.periods.create(**values)
    return log(request, camera, "Saved a period.")


@action
def merge_camera(request: HttpRequest, camera_id: int) -> dict[str, str]:
    camera = get_object_or_404(Camera, pk=camera_id)
    into, name = fields.CameraField().clean(request.POST.get("into")), camera.name
    count = cameras.merge(camera, into)
    message = log(request, into, f"Merged {name} into it. Clips that came with it: {count:,}.")
    return {"message": message, "url": reverse("camera", args=[into.pk])}
