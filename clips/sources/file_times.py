"""What a file's own time says about when it was recorded."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from django.utils import timezone

from clips.detection.adjoining_files import JUST_WRITTEN
from clips.sources.cards import mounts

# These store wall time with no zone. Linux reads it as UTC, unless the mount has a `time_offset`.
WALL_TIME_SYSTEMS = ("vfat", "msdos", "exfat")
UNTOUCHED_S = 2


class FileTime(NamedTuple):
    moment: datetime  # with no zone if it is wall time
    may_be_of_copying: bool


def of(path: Path, *, is_photo: bool) -> FileTime:
    status, real_path = path.stat(), path.resolve()
    moment = datetime.fromtimestamp(int(status.st_mtime), UTC)
    holding = (mount for mount in reversed(mounts.mounted()) if real_path.is_relative_to(mount.path))
    mount = max(holding, key=lambda mount: len(mount.path.parts), default=None)
    if mount and mount.file_system in WALL_TIME_SYSTEMS:
        offset = re.search(r"time_offset=(-?\d+)", mount.options)
        wall_time = moment.replace(tzinfo=None) + timedelta(minutes=int(offset[1]) if offset else 0)
        return FileTime(wall_time, False)
    # A program that keeps a file's time sets it afterwards, which shows in the time of its last change.
    was_written_here = abs(status.st_ctime - status.st_mtime) < UNTOUCHED_S
    # Cameras write EXIF, so a photo that needs its file time has been saved again by some program.
    return FileTime(moment, is_photo or was_written_here or abs(timezone.now() - moment) < JUST_WRITTEN)
