"""Tells apart the cameras whose footage lies under one folder, as a site's or a recorder's does."""

import re
from pathlib import PurePath
from typing import NamedTuple

from django.db.models import Q, QuerySet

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

    def cameras_within(self) -> QuerySet[Camera]:
        """Those that have been found in this folder, whatever they are called now."""
        start = self.name_for("")
        return self.area.cameras.filter(Q(name__startswith=start) | Q(former_names__name__startswith=start))


def camera_in(place: Place, path: PurePath, serial: str, import_id: str) -> Camera | None:
    """The file's own camera, by its name, its inner folder or its serial number. None means the folder's."""
    if snapshot := FRIGATE_FILE.fullmatch(path.name):
        return _by_frigates_name(place, snapshot)
    for part in filter(None, (place.inner, serial)):
        if met_before := place.area.find_camera(place.name_for(part)):
            return met_before
    if not ((serial or place.inner) and _may_be_shared(place, import_id)):
        return None
    if CAMERA_FOLDER.fullmatch(place.inner):
        return place.area.camera(place.name_for(place.inner))
    return _by_serial(place, place.camera, serial) if place.camera and serial else None


def is_a_site(area: Area, folder: str, inner: str) -> bool:
    """Whether this folder is a part of its cameras' names, so that two sites can each have a cam01."""
    is_a_new_camera = CAMERA_FOLDER.fullmatch(inner) and not area.find_camera(inner)
    return bool(is_a_new_camera) or Place(area, folder, inner, None).cameras_within().exists()


def _by_frigates_name(place: Place, snapshot: re.Match[str]) -> Camera | None:
    """Unless the folder's camera has had such files, or has blurs that were drawn for all of its folder."""
    if known := place.camera:
        has_had_them = known.clips.filter(name__startswith=snapshot["start"]).exists()
        if has_had_them or (place.folder and known.masks.hiding().exists()):
            return None
    return place.area.camera(printable(snapshot["camera"]))


def _may_be_shared(place: Place, import_id: str) -> bool:
    """A camera that users already have keeps its folder. So it is split only by the import that made it."""
    if not place.camera or place.cameras_within().exists():
        return True
    first = place.camera.clips.order_by("pk").first()
    return bool(
        import_id and first and first.arrivals.filter(import_id=import_id, outcome=Arrival.Outcome.TAKEN)
    )


def _by_serial(place: Place, known: Camera, serial: str) -> Camera | None:
    of_this_folder = Clip.objects.filter(Q(camera=known) | Q(camera__in=place.cameras_within()))
    if same := of_this_folder.filter(device_json__serial=serial).first():
        return same.camera
    has_another = known.clips.filter(device_json__isnull=False).exclude(device_json__serial="").exists()
    return _split_off(place, known, serial) if has_another else None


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
