"""A camera's name, place and notes, when it was out, and whether it is really another camera."""

from datetime import datetime, time, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from clips.corrections import cameras
from clips.models import Camera, CameraPeriod, FormerName
from species.reports import effort
from species.reports.report import Report
from species.reports.scope import Scope
from wildlife_site.console import coordinates, fields, listings
from wildlife_site.console.routes import Answer, Context, Request, action, cleaned, log

Kind, IN_DOUBT = CameraPeriod.Kind, Camera.Standing.IN_DOUBT
NOON, DAYS_SHOWN, CONNECTIONS_SHOWN, QUESTIONS_SHOWN = time(12), 30, 5, 3
DEGREES = forms.TextInput({"placeholder": "As its area"})
TYPED_KINDS = [(kind.value, kind.label) for kind in (Kind.OUT, Kind.NOT_WORKING)]


class DetailsForm(coordinates.TakesAPastedPair, forms.Form):
    name = fields.camera_name(required=True)
    latitude = coordinates.DegreesField(90, "NS", widget=DEGREES)
    longitude = coordinates.DegreesField(180, "EW", widget=DEGREES)
    notes = fields.optional_text(5000, widget=forms.Textarea({"rows": 2}))


class MoveForm(forms.Form):
    why = fields.one_of("moved", "wrong", required=False)
    moved_on = fields.DayField(label="The day of the move", required=False)


def section(camera: Camera) -> Context:
    """What the camera's page shows of all this."""
    zone, periods = camera.area.zone, camera.periods.all()
    newest = camera.clips.exclude(time_doubtful=True).order_by("-recorded_at").first()
    last_day = newest and newest.recorded_at.astimezone(zone).date()
    watched = effort.by_camera(Scope(camera=camera))[camera.pk]

    def local(period: CameraPeriod) -> tuple[CameraPeriod, datetime, datetime | None]:
        return period, period.start.astimezone(zone), period.end and period.end.astimezone(zone)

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


@action("save-camera/<int:camera>")
@transaction.atomic
def save_camera(request: Request, camera: Camera) -> Answer:
    camera.refresh_from_db()
    name, latitude, longitude, notes = cleaned(DetailsForm(request.POST)).values()
    if (latitude is None) != (longitude is None):
        raise ValidationError("Give both latitude and longitude, or neither.")
    cameras.rename(camera, name)
    Camera.objects.filter(pk=camera.pk).update(notes=notes)
    if (latitude, longitude) != (camera.latitude, camera.longitude):
        cameras.place(camera, latitude, longitude, _moved_at(camera, **cleaned(MoveForm(request.POST))))
    return log(request, camera, "Saved its name, place and notes.")


def _moved_at(camera: Camera, why: str, moved_on: Any) -> datetime | None:
    if not why and camera.latitude is not None and camera.clips.exists():
        raise ValidationError("Say whether the camera has been moved, or its coordinates were wrong.")
    if why != "moved":
        return None
    if moved_on and moved_on > timezone.localdate(timezone=camera.area.zone):
        raise ValidationError("The day of the move is in the future.")
    return camera.area.moment(moved_on, NOON) if moved_on else timezone.now()


@action("take-back-move/<int:camera>")
def take_back_move(request: Request, camera: Camera) -> Answer:
    cameras.take_back_move(camera)
    return log(request, camera, "Took back its latest move.")


@action("forget-former-name/<int:former>")
def forget_former_name(request: Request, former: FormerName) -> Answer:
    former.delete()
    return log(request, former.camera, f"Footage under the name {former} will make a new camera.")


@action(
    "save-period/<int:camera>",
    period=fields.IdField(required=False),
    kind=forms.ChoiceField(choices=TYPED_KINDS),
    start_day=fields.DayField(label="From"),
    start_time=forms.TimeField(label="Time", required=False),
    end_day=fields.DayField(label="To", required=False),
    end_time=forms.TimeField(label="Time", required=False),
)
def save_period(request: Request, camera: Camera, **asked: Any) -> Answer:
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


@action("merge-camera/<int:camera>")
def merge_camera(request: Request, camera: Camera) -> Answer:
    into, name = fields.CameraField().clean(request.POST.get("into")), camera.name
    count = cameras.merge(camera, into)
    message = log(request, into, f"Merged {name} into it. Clips that came with it: {count:,}.")
    return {"message": message, "url": reverse("camera", args=[into.pk])}


def new_cameras_panel(user: Any) -> Context:
    """Asks on Home which of the known cameras some held footage is from."""
    questions = []
    in_doubt = listings.of_cameras(Camera.objects.filter(standing=IN_DOUBT))
    for camera in in_doubt.filter(picture__isnull=False)[:QUESTIONS_SHOWN]:
        others = listings.of_cameras(camera.area.cameras.exclude(standing=IN_DOUBT))
        known = [other for other in others if other.picture or other.masks.hiding().exists()]
        questions.append((camera, camera.clips.count(), known))
    return {"questions": questions}


@action("identify-camera/<int:camera_id>")
def identify_camera(request: Request, camera_id: int) -> Answer:
    if not (camera := Camera.objects.filter(pk=camera_id, standing=IN_DOUBT).first()):
        raise ValidationError("That has been answered already.")
    if "is_new" in request.POST:
        cameras.accept(camera)
        return log(request, camera, f"{camera} is a new camera. Its clips are being published.")
    into, name = fields.CameraField().clean(request.POST.get("into")), camera.name
    cameras.merge(camera, into)
    return log(request, into, f"{name} is {into}. Its clips are being made again, as that camera's.")
