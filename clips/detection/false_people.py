"""Notices a camera that loses most of its animals to "people", as happens when a pole looks like one."""

from dataclasses import dataclass

from clips.editing.trails import SAME_THING_IOU, Point
from clips.json_values import from_json, to_json
from clips.models import Camera

LATEST_CLIPS, FEWEST_CLIPS = 20, 3


@dataclass(frozen=True)
class LikelyFixedObject:
    share_cut: float
    clip_id: int
    point: Point
    clips_with_it: int
    clips: int


def update_warning(camera: Camera) -> None:
    latest = camera.clips.filter(animal_s__gt=0).order_by("-pk")[:LATEST_CLIPS]
    rows = list(latest.only("camera", "animal_s", "animal_cut_for_people_s", "main_claim_json"))
    share = sum(row.animal_cut_for_people_s for row in rows) / (sum(row.animal_s for row in rows) or 1)
    points = {row.pk: from_json(Point, row.main_claim_json) for row in rows if row.main_claim_json}

    false_person = None
    if share > 0.5 and len(points) >= FEWEST_CLIPS:
        count, clip_id = max(
            (sum(point.box.iou(other.box) >= SAME_THING_IOU for other in points.values()), pk)
            for pk, point in points.items()
        )
        false_person = to_json(LikelyFixedObject(round(share, 2), clip_id, points[clip_id], count, len(rows)))
    Camera.objects.filter(pk=camera.pk).update(false_person_json=false_person)


def warning_for(camera: Camera) -> LikelyFixedObject | None:
    return from_json(LikelyFixedObject, camera.false_person_json) if camera.false_person_json else None
