"""Changes a camera's masks, and has its clips follow."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import transaction

from clips.detection import stumps
from clips.editing.boxes import Box
from clips.editing.corrections import Masks
from clips.editing.trails import Point
from clips.models import Camera, Clip, Mask
from clips.models.stages import Stage
from clips.pipeline import reruns

Kind = Mask.Kind
Drawn = Collection[tuple[Mask.Kind, Box]]


@transaction.atomic
def redraw(camera: Camera, seen: Drawn, drawn: Drawn) -> int:
    """Replaces the masks that are drawn by hand. Returns how many clips will be cut again."""
    before, after = set(drawn_on(camera)), set(drawn)
    if before != set(seen):  # or we might take away a blur that someone has just drawn
        raise ValidationError(
            "Its masks have been changed since this page was made. Reload it, and draw again."
        )
    changed = {kind for kind, _ in before ^ after}
    if not changed:
        return 0
    camera.note_changed_masks()
    camera.masks.filter(kind__in=Mask.DRAWN).delete()
    Mask.objects.bulk_create(
        Mask(camera=camera, kind=kind, **box._asdict()) for kind, box in dict.fromkeys(drawn)
    )

    hides_more = any(kind != Kind.IGNORE for kind, _ in after - before)
    stage = Stage.SIGHT if Kind.IGNORE in changed else Stage.PLAN
    return reruns.ask_for(Clip.objects.possibly_from(camera), [stage], withhold=hides_more)


@transaction.atomic
def copy(source: Camera, destination: Camera) -> None:
    """Adds one camera's hand-drawn masks to another's."""
    theirs, ours = drawn_on(destination), drawn_on(source)
    redraw(destination, theirs, [*theirs, *ours])


@transaction.atomic
def hide_as_well(camera: Camera, others: Masks) -> None:
    """Gives a camera these blurs and this crop, besides its own."""
    before, hidden = drawn_on(camera), camera.masks.as_values().also_hiding(others)
    after: list[tuple[Mask.Kind, Box]] = [(kind, box) for kind, box in before if kind == Kind.IGNORE]
    after += [(Kind.BLUR, box) for box in hidden.blurred] + (
        [(Kind.CROP, hidden.crop)] if hidden.crop else []
    )
    redraw(camera, before, after)


def have_different_crops(camera: Camera, other: Camera) -> bool:
    return len({mask.box for mask in Mask.objects.filter(kind=Kind.CROP, camera__in=[camera, other])}) > 1


def drawn_on(camera: Camera) -> list[tuple[Mask.Kind, Box]]:
    return [(Kind(mask.kind), mask.box) for mask in camera.masks.filter(kind__in=Mask.DRAWN)]


def mark_fixed_object(clip: Clip, point: Point) -> int:
    """What the detector took for a person here is no person, wherever the camera sees those very pixels."""
    picture = stumps.picture_of(clip, point)
    with transaction.atomic():
        clip.camera.masks.create(kind=Kind.FIXED_OBJECT, picture=picture, **point.box._asdict())
        clip.camera.note_changed_masks()
        Camera.objects.filter(pk=clip.camera_id).update(false_person_json=None)
        # The gate must run again, since only it compares pixels with a mask.
        with_people = clip.camera.clips.exclude(
            people_s=0, status__in=[Clip.Status.READY, Clip.Status.DISCARDED]
        )
        return reruns.ask_for(with_people, [Stage.GATE])


@transaction.atomic
def forget_fixed_object(mask: Mask) -> int:
    mask.delete()
    mask.camera.note_changed_masks()
    return reruns.ask_for(mask.camera.clips.all(), [Stage.PLAN], withhold=True)
