"""Carries blurs and crops over a restore. Without them, a camera's new footage would show what they hide."""

from dataclasses import dataclass

from django.db import connection

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.editing.corrections import Masks
from clips.models import Area, FormerName, Mask


@dataclass(frozen=True)
class PreservedMasks:
    """A restore gives ids out again, so a camera is known as footage knows it: by an inbox and a name."""

    area_name: str
    inbox: str
    camera_names: list[str]  # its own, and then those that it has had
    hidden: Masks


def read() -> list[PreservedMasks]:
    """From a database that may not have been migrated, so it names only the first release's columns."""
    hiding = Mask.objects.filter(kind__in=[Mask.Kind.BLUR, Mask.Kind.CROP]).order_by("camera")
    cameras = hiding.values_list("camera", "camera__name", "camera__area__name", "camera__area__inbox")
    return [
        PreservedMasks(area_name, inbox, [name, *_former_names(pk)], _hidden_by(pk))
        for pk, name, area_name, inbox in cameras.distinct()
    ]


def apply(preserved: list[PreservedMasks]) -> None:
    for one in preserved:
        for area in {Area.objects.filter(inbox=one.inbox).first(), Area.objects.named(one.area_name)}:
            if area:
                _give(one, area)


def _give(preserved: PreservedMasks, area: Area) -> None:
    """Footage under any of its names must reach a camera that has its masks."""
    names = preserved.camera_names
    cameras = list(filter(None, map(area.find_camera, names))) or [area.camera(names[0])]
    for name in names:
        if not area.find_camera(name):
            cameras[0].former_names.create(name=name)
    for camera in cameras:
        masks.hide_as_well(camera, preserved.hidden)


def _former_names(camera_id: int) -> list[str]:
    if FormerName._meta.db_table not in connection.introspection.table_names():
        return []
    return list(FormerName.objects.filter(camera=camera_id).values_list("name", flat=True))


def _hidden_by(camera_id: int) -> Masks:
    def boxes(kind: Mask.Kind) -> tuple[Box, ...]:
        rows = Mask.objects.filter(camera=camera_id, kind=kind).values_list("left", "top", "right", "bottom")
        return tuple(Box(*row) for row in rows)

    return Masks(blurred=boxes(Mask.Kind.BLUR), crop=next(iter(boxes(Mask.Kind.CROP)), None))
