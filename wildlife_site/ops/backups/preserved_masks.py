"""Carries blurs and crops over a restore. Without them, a camera's new footage would show what they hide."""

from dataclasses import dataclass

from django.db import connection

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.editing.corrections import Masks
from clips.models import Area, Camera, Clip, FormerName, Mask


@dataclass(frozen=True)
class PreservedMasks:
    """A restore gives ids out again, so a camera is known as footage knows it: by an inbox and a name."""

    area_name: str
    inbox: str
    camera_names: list[str]  # its own, and then those that it has had
    first_clip_sha256: str  # of those that it recorded itself
    hidden: Masks


def read() -> list[PreservedMasks]:
    """From a database that may not have been migrated, and then has only the first release's columns."""
    hiding = Mask.objects.filter(kind__in=[Mask.Kind.BLUR, Mask.Kind.CROP]).order_by("camera")
    cameras = hiding.values_list("camera", "camera__name", "camera__area__name", "camera__area__inbox")
    return [
        PreservedMasks(area_name, inbox, [name, *_former_names(pk)], _first_clip(pk), _hidden_by(pk))
        for pk, name, area_name, inbox in cameras.distinct()
    ]


def apply(preserved: list[PreservedMasks]) -> None:
    for one in preserved:
        # For a camera or an area that none of its names finds.
        same_clip = list(Camera.objects.filter(clips__sha256=one.first_clip_sha256, clips__moved_from=None))
        areas = {*Area.objects.filter(inbox=one.inbox), *filter(None, [Area.objects.named(one.area_name)])}
        for area in areas or {camera.area for camera in same_clip}:
            _give(one, area, [camera for camera in same_clip if camera.area == area])


def _give(preserved: PreservedMasks, area: Area, same_clip: list[Camera]) -> None:
    """Footage under any of its names must reach a camera that has its masks."""
    names = preserved.camera_names
    cameras = list(filter(None, map(area.find_camera, names))) or same_clip or [area.camera(names[0])]
    for name in names:
        if not area.find_camera(name):
            cameras[0].former_names.create(name=name)
    for camera in cameras:
        masks.hide_as_well(camera, preserved.hidden)


def _is_migrated() -> bool:
    """The first release had no former names, and moved no clips."""
    return FormerName._meta.db_table in connection.introspection.table_names()


def _first_clip(camera_id: int) -> str:
    clips = Clip.with_standby.filter(camera=camera_id).order_by("pk")
    own = clips.filter(moved_from=None) if _is_migrated() else clips
    return own.values_list("sha256", flat=True).first() or ""


def _former_names(camera_id: int) -> list[str]:
    if not _is_migrated():
        return []
    return list(FormerName.objects.filter(camera=camera_id).values_list("name", flat=True))


def _hidden_by(camera_id: int) -> Masks:
    def boxes(kind: Mask.Kind) -> tuple[Box, ...]:
        rows = Mask.objects.filter(camera=camera_id, kind=kind).values_list("left", "top", "right", "bottom")
        return tuple(Box(*row) for row in rows)

    return Masks(blurred=boxes(Mask.Kind.BLUR), crop=next(iter(boxes(Mask.Kind.CROP)), None))
