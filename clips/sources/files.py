"""Which files in a folder are videos."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from django.conf import settings

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".mts", ".m2ts", ".asf")
LITTER_FOLDERS = {"$recycle.bin", "#recycle", "@eadir", "__macosx", "lost+found", "system volume information"}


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


def printable(path: Path | str) -> str:
    """A file's name may hold bytes that are not text, which a database refuses."""
    return os.fsencode(path).decode(errors="replace")
