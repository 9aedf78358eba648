"""Tells apart the cameras whose footage lies under one folder, as a site's or a recorder's does."""

import re
from pathlib import PurePath
from typing import NamedTuple

from django.db.models import Q

from clips.corrections import moves
from clips.models import Area, Arrival, Camera, Clip
from clips.sources.files import printable

# Within a site's folder, such as north-wood/cam01.
CAMERA_FOLDER = re.compile(
    r"(?i)(trail ?|game ?)?(cam|camera|kamera|trap|ct|station)([-_ #]*\d+[a-z]?|[-_ ]+[a-z])"
)
# Frigate keeps every camera's snapshots and clips in one folder: door-1780335005.533032-a1b2c3.jpg
FRIGATE_FILE = re.compile(r"(?P<start>(?P<camera>.+)-1)\d{9}\.\d+-[a-z0-9]{6}(-clean)?\.\w+")


class Place(NamedTuple):
    """Where a file lies."""

    area: Area
    folder: str
    inner: str  # the next folder within it, if any
    camera: Camera | None  # the one that has the folder's name

    def name_for(self, part: str) -> str:
        return f"{self.folder or Camera.DEFAULT_NAME}/{part}"


def camera_in(place: Place, path: PurePath, serial: str, import_id: str) -> Camera | None:
    """The file's own camera, if its folder holds several cameras' footage."""
    area, known = place.area, place.camera
    if snapshot := FRIGATE_FILE.fullmatch(path.name):
        has_had_them = known and known.clips.filter(name__startswith=snapshot["start"]).exists()
        is_the_folders = has_had_them or (known and known.masks.hiding().exists() and place.folder)
        return None if is_the_folders else area.camera(printable(snapshot["camera"]))
    for part in filter(None, (place.inner, serial)):
        if camera := area.find_camera(place.name_for(part)):
            return camera
    if not (serial or place.inner) or (known and not _may_be_shared(place, known, import_id)):
        return None
    if CAMERA_FOLDER.fullmatch(place.inner):
        return area.camera(place.name_for(place.inner))
    if not (known and serial):
        return None
    of_this_folder = Clip.objects.filter(
        Q(camera=known) | Q(camera__name__startswith=place.name_for("")), area=area
    )
    if same := of_this_folder.filter(device_json__serial=serial).first():
        return same.camera
    if not known.clips.filter(device_json__isnull=False).exclude(device_json__serial="").exists():
        return None
    return _split_off(place, known, serial)


def _may_be_shared(place: Place, known: Camera, import_id: str) -> bool:
    """A camera that users already have keeps its folder. So it is split only by the import that made it."""
    first = known.clips.order_by("pk").first()
    is_new = bool(
        import_id
        and first
        and first.arrivals.filter(import_id=import_id, outcome=Arrival.Outcome.TAKEN).exists()
    )
    return is_new or place.area.cameras.filter(name__startswith=place.name_for("")).exists()


def _split_off(place: Place, known: Camera, serial: str) -> Camera:
    """For a photo with another serial number. Its inner folder goes with it, unless both share that."""
    within = known.clips.filter(arrivals__source__contains=f"/{place.inner}/") if place.inner else None
    if within is not None and not within.exclude(device_json__serial="").exists():
        moves.move(within, camera := place.area.camera(place.name_for(place.inner)))
    else:
        camera = place.area.camera(place.name_for(serial))
        camera.in_folder_of = known
        camera.save(update_fields=["in_folder_of"])
    return camera
