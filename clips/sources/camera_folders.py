"""Which camera a file belongs to, by the folders that it lies in."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from django.db import transaction

from clips.corrections import masks
from clips.media import photos
from clips.models import Area, Camera
from clips.sources import shared_folders
from clips.sources.files import printable
from clips.sources.shared_folders import Place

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
    if camera := shared_folders.camera_in(Place(area, name, inner, folders_own), path, serial, import_id):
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
    """Only once, so that an operator can remove them."""
    if camera != former and not camera.split_from.contains(former):
        with transaction.atomic():
            camera.split_from.add(former)
            masks.hide_as_well(camera, former.masks.as_values())
