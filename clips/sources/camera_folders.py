"""Which camera a file belongs to, by the folders that it lies in.

A site's or a recorder's folder holds several cameras. They are told apart by an inner folder, the file's name
or its serial number.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from clips.corrections import masks, moves
from clips.media import photos
from clips.models import Area, Arrival, Camera, Clip
from clips.sources.files import printable

YEAR, NUMBER = re.compile(r"(19|20)\d\d"), re.compile(r"\d\d?")
DATE = re.compile(
    r"""(19|20)\d\d ([-_.y]\d\d m? ([-_.]?\d\d d?)? | [01]\d[0-3]\d) ([-_ t]?\d\dh?)?
      | \d\d [-_.] \d\d [-_.] (19|20)\d\d""",
    re.VERBOSE | re.IGNORECASE,
)
# What cameras call the folders on their cards. Nothing within one names a camera.
CARD_FOLDER = re.compile(r"(?i:dcim|private|avchd|mp_root)|\d{3}[A-Z\d_]{5}")
# What they call the folders that they make for each day's videos and photos.
KIND_FOLDER = re.compile(
    r"(?i)(video|movie|clip|photo|pic|picture|image|snap|snapshot|record|recording)s?\d*"
)
# These name no camera anywhere, or a person in a photo would not reach the video that it triggered.
PLAIN_KIND_FOLDER = re.compile(r"(?i)(video|movie|photo|picture|image)s?")
# Within a site's folder, such as north-wood/cam01.
CAMERA_FOLDER = re.compile(
    r"(?i)(trail ?|game ?)?(cam|camera|kamera|trap|ct|station)([-_ #]*\d+[a-z]?|[-_ ]+[a-z])"
)
# Frigate keeps every camera's snapshots and clips in one folder: door-1780335005.533032-a1b2c3.jpg
FRIGATE_FILE = re.compile(r"(?P<start>(?P<camera>.+)-1)\d{9}\.\d+-[a-z0-9]{6}(-clean)?\.\w+")


def name_in(path: PurePath) -> str:
    """The first folder that may name a camera, or nothing for the default camera."""
    return next(_names_in(path), "")


def _names_in(path: PurePath) -> Iterator[str]:
    """The folders that are no date, hour or kind of file."""
    folders, is_in_a_date = path.parts[:-1], False
    for folder, following in zip(folders, (*folders[1:], ""), strict=False):
        if DATE.fullmatch(folder) or (YEAR.fullmatch(folder) and NUMBER.fullmatch(following)):
            is_in_a_date = True
        elif CARD_FOLDER.fullmatch(folder):
            return
        elif not PLAIN_KIND_FOLDER.fullmatch(folder) and not (
            is_in_a_date and (NUMBER.fullmatch(folder) or KIND_FOLDER.fullmatch(folder))
        ):
            yield printable(folder)


def camera_for(
    path: PurePath, area: Area, file: Path | None = None, import_id: str = "", outer: Camera | None = None
) -> Camera:
    """`path` starts within an inbox, a given folder, or a zip file that belongs to the `outer` camera."""
    name, inner, *_ = *_names_in(path), "", ""
    folders_own = area.find_camera(name) if name or not outer else outer
    serial = photos.exif_of(file).serial if file and photos.is_photo(file) else ""
    if camera := _camera_within(Place(area, name, inner, folders_own), path, serial, import_id):
        return camera
    camera = folders_own or area.camera(name)
    if outer:
        _inherit(camera, outer)
    elif (first := printable(path.parts[0])) != camera.name and len(path.parts) > 1:
        # An operator may have drawn masks while this folder's files counted as another camera's.
        former = area.cameras.filter(name=first).first() or area.find_camera(first)
        if former := former or (None if first == name else area.find_camera(Camera.DEFAULT_NAME)):
            _inherit(camera, former)
    return camera


def _inherit(camera: Camera, former: Camera) -> None:
    """Gives the camera the other's blurs and crop. It does so only once, so an operator can remove them."""
    if camera != former and not camera.split_from.contains(former):
        with transaction.atomic():
            camera.split_from.add(former)
            masks.hide_as_well(camera, former.masks.as_values())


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


def _camera_within(place: Place, path: PurePath, serial: str, import_id: str) -> Camera | None:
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
    """None if the folder's camera has had such files before, or has blurs that were drawn for its folder."""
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
