"""Which files in a folder are videos."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from django.conf import settings

from clips.models.footage import SORT_NAME_LENGTH

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".mts", ".m2ts", ".asf")
LITTER_FOLDERS = {"$recycle.bin", "#recycle", "@eadir", "__macosx", "lost+found", "system volume information"}
# The folders that cameras make on their cards, and dates.
NOT_A_CAMERA = re.compile(r"(?i:dcim|private|avchd)|\d{3}[A-Z\d_]{5}|\d{4}[-_.]\d\d([-_.]\d\d)?")


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".")


def videos_under(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """In name order. A folder that cannot be read goes to `on_error`: it is not an empty one."""
    our_own = {settings.MEDIA_ROOT.resolve(), settings.COMPILATIONS_DIR.resolve()}
    for parent, subfolders, names in os.walk(folder, onerror=on_error):
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not name.startswith(".")
            and name.lower() not in LITTER_FOLDERS
            and Path(parent, name).resolve() not in our_own
        )
        yield from filter(is_video, (Path(parent, name) for name in sorted(names)))


def camera_name(video: Path, folder: Path) -> str:
    """The first subfolder, or nothing for the default camera."""
    first, *rest = video.relative_to(folder).parts
    return printable(first) if rest and not NOT_A_CAMERA.fullmatch(first) else ""


def sort_name(path: str) -> str:
    """Sorts as a person would: in any letter case, and with IMG_9 before IMG_10."""
    numbered = re.sub(r"0*(\d+)", lambda number: f"{len(number[1]):02d}{number[1]}", path.casefold())
    return numbered[-SORT_NAME_LENGTH:]


def printable(path: Path | str) -> str:
    """A file's name may hold bytes that are not text, which a database refuses."""
    return os.fsencode(path).decode(errors="replace")
