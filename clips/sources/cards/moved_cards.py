"""Notices that a known card has been in another camera, whose blurs its footage would otherwise escape."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from django.db import transaction

from clips.errors import Outage
from clips.json_values import to_json
from clips.media import devices
from clips.media.devices import Device
from clips.models import Camera, Card, Mask
from clips.sources import receiving
from clips.sources.kinds import Kind
from clips.storage import originals, store
from clips.storage.backend import hash_of

# The card is compared with this many of its camera's latest photos, and as many videos.
COMPARED = 100


def check(card: Card, files: Iterable[Path]) -> dict[Path, Camera]:
    """If it has moved, gives it to a new camera, whose footage is held until an operator says which it is.

    Returns the files on it that are plainly still from the camera that it had.
    """
    if not (camera := card.camera) or not _needs_checking(card, camera):
        return {}
    known, found = _devices_of(camera), {}
    for path in files:
        with suppress(OSError):  # which the import reports
            if receiving.judge(path) in (Kind.PHOTO, Kind.VIDEO):
                found[path] = devices.of(path)
    strange = {path: device for path, device in found.items() if _is_strange(device, known)}
    new_devices: set[Device] = set()
    for path, device in strange.items():
        if device not in new_devices and _is_new(path):
            new_devices.add(device)
    if not new_devices:
        return {}
    _give_to_a_new_camera(card, camera)
    return {path: camera for path in found.keys() - strange.keys() if _is_strange(found[path], new_devices)}


def _needs_checking(card: Card, camera: Camera) -> bool:
    """Not if an operator has just said which camera it is from."""
    was_taken_unasked = camera.area.new_cards and camera.name == Camera.DEFAULT_NAME
    has_been_there = card.imports.values_list("camera", flat=True).first() == camera.pk
    hides_anything = Mask.objects.hiding().filter(camera__area=camera.area_id).exists()
    return bool(was_taken_unasked or has_been_there) and hides_anything


def _is_strange(device: Device, others: set[Device]) -> bool:
    """Whether it differs from them all. Those of its kind, or with a serial number, count first if any."""
    comparable = {other for other in others if other.is_photo == device.is_photo} or others
    telling = {other for other in comparable if other.serial and device.serial} or comparable
    return bool(telling) and all(map(device.differs_from, telling))


def _is_new(path: Path) -> bool:
    with suppress(OSError):
        return not originals.find(hash_of(path))[0]
    return False


def _devices_of(camera: Camera) -> set[Device]:
    found = set()
    for is_video in (True, False):
        clips = camera.clips.filter(photo_files__isnull=is_video, moved_from=None).distinct()
        latest = list(clips.defer("edit_list_json", "media_json")[:COMPARED])
        if latest and not latest[0].device:  # an earlier release stored it, and noted none
            with suppress(OSError, Outage), store.local_copy(latest[0].original_key) as original:
                latest[0].device_json = to_json(devices.of(original))
        found |= {clip.device for clip in latest if clip.device and clip.device.size}
    return found


@transaction.atomic
def _give_to_a_new_camera(card: Card, camera: Camera) -> None:
    names = (f"New camera {number}" for number in count(1))
    name = next(name for name in names if not camera.area.find_camera(name))
    notes = f"The card {card} was in {camera}. Its serial number, make or picture size has changed."
    card.camera = camera.area.cameras.create(name=name, notes=notes, standing=Camera.Standing.IN_DOUBT)
    card.save(update_fields=["camera"])
