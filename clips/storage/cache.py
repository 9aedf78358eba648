"""This machine's copies of what is in the bucket, up to WILDLIFE_CACHE_GB.

A reader gets a hard link, so a file can be dropped from here while it is in use.
"""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from clips.storage import root

# Their copies' names have this prefix, and are dropped last, so the channel keeps what it has read ahead.
FOR_THE_CHANNEL, CHANNEL_PREFIX = ("broadcast/", "standby/"), "air"


def take(key: str, version: str | None, destination: Path) -> bool:
    """Links the cached file for a reader. With no version given, any version will do."""
    for path in _folder().glob(f"{_stem(key)}-*") if version is None else [_path(key, version)]:
        with suppress(FileNotFoundError):
            _link(path, destination)
            os.utime(path)
            return True
    return False


def add(key: str, version: str, file: Path) -> None:
    for older in _folder().glob(f"{_stem(key)}-*"):
        older.unlink(missing_ok=True)
    _link(file, spare := file.with_name("for the cache"))
    spare.replace(_path(key, version))


def trim(*, to_make_room_for: int = 0) -> None:
    """Deletes the least recently used files, down to the limit, or further when the disk is short of room."""
    files = []
    for path in _folder().iterdir():
        with suppress(FileNotFoundError):
            status = path.stat()
            files.append((path.name.startswith(CHANNEL_PREFIX), status.st_mtime, status.st_size, path))
    disk = shutil.disk_usage(_folder())
    over_limit = sum(size for _, _, size, _ in files) - settings.CACHE_BYTES
    excess = to_make_room_for + max(over_limit, 2 * root.usual_floor(disk.total) - disk.free)
    for _, _, size, path in sorted(files):
        if excess <= 0:
            return
        path.unlink(missing_ok=True)
        excess -= size


def _link(source: Path, destination: Path) -> None:
    try:
        os.link(source, destination)
    except PermissionError:  # exFAT has no links
        shutil.copyfile(source, destination)


def _folder() -> Path:
    (folder := root.mounted() / "cache").mkdir(exist_ok=True)
    return folder


def _stem(key: str) -> str:
    return CHANNEL_PREFIX * key.startswith(FOR_THE_CHANNEL) + hashlib.sha256(key.encode()).hexdigest()[:32]


def _path(key: str, version: str) -> Path:
    return _folder() / f"{_stem(key)}-{hashlib.sha256(version.encode()).hexdigest()[:16]}"
