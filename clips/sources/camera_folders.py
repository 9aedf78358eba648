"""Which camera a file belongs to, by the folders that it lies in."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q

from clips.corrections import masks, moves
from clips.media import photos
from clips.models import Area, Camera, Clip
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
    if camera := _one_of_several(_Place(area, name, inner, folders_own), path, serial, import_id):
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


class _Place(NamedTuple):
    area: Area
    folder: str
    inner: str  # the next folder within it, if any
    camera: Camera | None  # the one that has the folder's name

    def name_for(self, part: str) -> str:
        return f"{self.folder or Camera.DEFAULT_NAME}/{part}"


def _one_of_several(place: _Place, path: PurePath, serial: str, import_id: str) -> Camera | None:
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


def _may_be_shared(place: _Place, known: Camera, import_id: str) -> bool:
    """A camera that users already have keeps its folder. So it is split only by the import that made it."""
    first = known.clips.order_by("pk").first()
    is_new = bool(
        import_id and first and first.arrivals.filter(import_id=import_id, outcome="taken").exists()
    )
    return is_new or place.area.cameras.filter(name__startswith=place.name_for("")).exists()


def _split_off(place: _Place, known: Camera, serial: str) -> Camera:
    """For a photo with another serial number. Its inner folder goes with it, unless both share that."""
    within = known.clips.filter(arrivals__source__contains=f"/{place.inner}/") if place.inner else None
    if within is not None and not within.exclude(device_json__serial="").exists():
        moves.move(within, camera := place.area.camera(place.name_for(place.inner)))
    else:
        camera = place.area.camera(place.name_for(serial))
        camera.in_folder_of = known
        camera.save(update_fields=["in_folder_of"])
    return camera


def _inherit(camera: Camera, former: Camera) -> None:
    """Only once, so that an operator can remove them."""
    if camera != former and not camera.split_from.contains(former):
        with transaction.atomic():
            camera.split_from.add(former)
            masks.hide_as_well(camera, former.masks.as_values())
