"""Asks on Home which camera some held footage is from."""

from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest

from clips.corrections import cameras
from clips.models import Camera, Clip
from wildlife_site.console import fields
from wildlife_site.console.responses import action
from wildlife_site.web.action_log import log

ASKED_AT_ONCE = 3


class Question(NamedTuple):
    camera: Camera
    clips: int
    known: list[Camera]


def waiting() -> QuerySet[Camera]:
    in_doubt = Camera.objects.filter(standing=Camera.Standing.IN_DOUBT)
    return _with_pictures(in_doubt).filter(picture__isnull=False)


def panel(user: Any) -> dict[str, Any]:
    return {"questions": [_question(camera) for camera in waiting()[:ASKED_AT_ONCE]]}


@action
def identify_camera(request: HttpRequest, camera_id: int) -> str:
    if not (camera := Camera.objects.filter(pk=camera_id, standing=Camera.Standing.IN_DOUBT).first()):
        raise ValidationError("That has been answered already.")
    if "is_new" in request.POST:
        cameras.accept(camera)
        return log(request, camera, f"{camera} is a new camera. Its clips are being published.")
    into, name = fields.CameraField().clean(request.POST.get("into")), camera.name
    cameras.merge(camera, into)
    return log(request, into, f"{name} is {into}. Its clips are being made again, as that camera's.")


def _question(camera: Camera) -> Question:
    others = camera.area.cameras.exclude(standing=Camera.Standing.IN_DOUBT)
    known = [other for other in _with_pictures(others) if other.picture or other.masks.hiding().exists()]
    return Question(camera, camera.clips.count(), known)


def _with_pictures(rows: QuerySet[Camera]) -> QuerySet[Any]:
    """Each with the id of its latest clip that has one."""
    latest = Clip.objects.filter(camera=OuterRef("pk"), duration_s__isnull=False, original_deleted_at=None)
    return rows.select_related("area").annotate(picture=Subquery(latest.values("pk")[:1]))
