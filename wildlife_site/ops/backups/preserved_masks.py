"""Carries blurs and crops over a restore. Without them, a camera's new footage would show what they hide."""

from dataclasses import dataclass

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.editing.corrections import Masks
from clips.models import Area, Camera, Mask


@dataclass(frozen=True)
class PreservedMasks:
    """A camera or its area may have been renamed since the backup, so each is known by both id and name."""

    area_id: int
    area_name: str
    camera_id: int
    camera_name: str
    hidden: Masks


def read() -> list[PreservedMasks]:
    """From a database that may not have been migrated, so it names only the first release's columns."""
    cameras = Camera.objects.filter(masks__kind__in=[Mask.Kind.BLUR, Mask.Kind.CROP]).distinct()
    return [
        PreservedMasks(area_id, area_name, pk, name, _hidden_by(pk))
        for area_id, area_name, pk, name in cameras.values_list("area", "area__name", "pk", "name")
    ]


def apply(preserved: list[PreservedMasks]) -> None:
    for one in preserved:
        cameras = set(Camera.objects.filter(pk=one.camera_id))
        # It is made if the backup lacks it, as its folder will go on getting footage.
        if area := Area.objects.named(one.area_name) or Area.objects.filter(pk=one.area_id).first():
            cameras.add(area.camera(one.camera_name))
        for camera in cameras:
            masks.hide_as_well(camera, one.hidden)


def _hidden_by(camera_id: int) -> Masks:
    def boxes(kind: Mask.Kind) -> tuple[Box, ...]:
        rows = Mask.objects.filter(camera=camera_id, kind=kind).values_list("left", "top", "right", "bottom")
        return tuple(Box(*row) for row in rows)

    return Masks(blurred=boxes(Mask.Kind.BLUR), crop=next(iter(boxes(Mask.Kind.CROP)), None))
