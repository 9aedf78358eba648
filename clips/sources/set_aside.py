"""Where an inbox file waits, after it has been stored, before it is really deleted.

An upload that has stalled looks finished, and a writer on another machine cannot be seen. Moved within its
file system, the file still receives the rest, and then it goes back to the inbox. So does any file whose
bytes are not the ones that were stored, such as one that took the stored file's name just before the move.
"""

import errno
import shutil
import time
import uuid
from pathlib import Path

from django.conf import settings

from clips.models import Area, Arrival
from clips.storage.backend import hash_of

KEPT_FOR_S = 30 * 60


def put(path: Path, area: Area, stored: Arrival) -> None:
    entry = f"{stored.size}_{path.stat().st_mtime_ns}_{stored.sha256}_{uuid.uuid4().hex}"
    name = Path(entry, path.relative_to(area.inbox_path))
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
        is_due = time.time() - entry.stat().st_mtime > KEPT_FOR_S
        files = [path for path in entry.rglob("*") if not (path.is_dir() or path.is_symlink())]
        changed = [path for path in files if not _is_as_stored(path, entry, by_hash=is_due)]
        for path in changed:
            back = area.inbox_path / path.relative_to(entry)
            back.parent.mkdir(parents=True, exist_ok=True)
            path.rename(back.with_stem(f"{back.stem}-{entry.name[-8:]}") if back.exists() else back)
        if changed or is_due:
            shutil.rmtree(entry)


def _is_as_stored(path: Path, entry: Path, *, by_hash: bool) -> bool:
    if by_hash and hash_of(path) not in entry.name:
        return False
    return entry.name.startswith(f"{path.stat().st_size}_{path.stat().st_mtime_ns}_")


def _folders(area: Area) -> list[Path]:
    """The second is for an inbox on another file system."""
    return [settings.MEDIA_ROOT / "set-aside" / str(area.pk), area.inbox_path / ".set-aside"]
