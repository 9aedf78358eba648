"""Where an inbox file waits, after it has been stored, before it is really deleted.

An upload that has stalled looks finished, and a writer on another machine cannot be seen. Moved within its
file system, the file still receives the rest, and then it goes back to the inbox.
"""

import errno
import shutil
import time
import uuid
from pathlib import Path

from django.conf import settings

from clips.models import Area

KEPT_FOR_S = 30 * 60


def put(path: Path, area: Area) -> None:
    status = path.stat()
    name = Path(
        f"{status.st_size}_{status.st_mtime_ns}_{uuid.uuid4().hex}", path.relative_to(area.inbox_path)
    )
    for folder in _folders(area):
        (folder / name).parent.mkdir(parents=True)
        try:
            path.rename(folder / name)
        except OSError as error:
            shutil.rmtree(folder / name.parts[0])
            if error.errno != errno.EXDEV or folder.is_relative_to(area.inbox_path):
                raise
        else:
            return


def review(area: Area) -> None:
    for entry in (entry for folder in _folders(area) for entry in folder.glob("*_*_*")):
        grown = [path for path in entry.rglob("*") if not path.is_dir() and not _is_as_stored(path, entry)]
        for path in grown:
            back = area.inbox_path / path.relative_to(entry)
            back.parent.mkdir(parents=True, exist_ok=True)
            path.rename(back.with_stem(f"{back.stem}-{entry.name[-8:]}") if back.exists() else back)
        if grown or time.time() - entry.stat().st_mtime > KEPT_FOR_S:
            shutil.rmtree(entry)


def _is_as_stored(path: Path, entry: Path) -> bool:
    return path.is_symlink() or entry.name.startswith(f"{path.stat().st_size}_{path.stat().st_mtime_ns}_")


def _folders(area: Area) -> list[Path]:
    """The second is for an inbox on another file system."""
    return [settings.MEDIA_ROOT / "set-aside" / str(area.pk), area.inbox_path / ".set-aside"]
