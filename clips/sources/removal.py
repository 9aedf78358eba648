"""Removes a file from its card or inbox, once it is safely stored.

An inbox's file is set aside for a while before it is deleted, since an upload that has stalled looks
finished, and a writer on another machine cannot be seen. Moved within its file system, the file still
receives the rest, and then it goes back to the inbox. So does any file whose bytes are not the ones that were
stored, such as one that took the stored file's name just before the move.
"""

import errno
import os
import secrets
import shutil
import time
import uuid
from pathlib import Path

from django.conf import settings

from clips.models import Area, Arrival
from clips.sources.intake import StillChanging, signature_of
from clips.storage import store
from clips.storage.backend import hash_of

SET_ASIDE_FOR_S = 30 * 60


def may_remove(source: Path, arrival: Arrival) -> bool:
    """It is stored, is still as it was then, and is not the stored file under another name.

    Another file can take its name a moment later. So move it, and check what was moved, before deleting it.
    """
    keys = [arrival.key] if arrival.key else list(arrival.members.values_list("key", flat=True))
    if not (arrival.is_stored and keys and all(map(store.exists, keys))):
        return False
    stored = settings.MEDIA_ROOT / keys[0]
    is_the_stored_file = stored.exists() and source.samefile(stored) and source.stat().st_nlink == 1
    return not is_the_stored_file and signature_of(source) == arrival.signature


def delete_source(source: Path, arrival: Arrival) -> None:
    """Raises StillChanging, and deletes nothing, unless it is the very file that was stored."""
    before = source.lstat()
    if may_remove(source, arrival):
        # It keeps its suffix, so that after a crash the next import takes it.
        moved = source.rename(source.with_name(f"{secrets.token_hex(4)}{source.suffix}"))
        try:
            if _identity(moved.lstat()) == _identity(before):
                moved.unlink()
                return
        finally:
            if moved.exists() and not source.exists():
                moved.rename(source)
    raise StillChanging("It changed after it was copied.")


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def set_aside(path: Path, area: Area, stored: Arrival) -> None:
    entry = f"{stored.size}_{path.stat().st_mtime_ns}_{stored.sha256}_{uuid.uuid4().hex}"
    name = Path(entry, path.relative_to(area.inbox_path))
    for folder in _folders(area):
        (folder / name).parent.mkdir(parents=True)
        try:
            path.rename(folder / name)
            return
        except OSError as error:
            shutil.rmtree(folder / name.parts[0])
            if error.errno != errno.EXDEV or folder.is_relative_to(area.inbox_path):
                raise


def review_set_aside(area: Area) -> None:
    """Puts back the files that have changed, and deletes the others once their time is up."""
    for entry in (entry for folder in _folders(area) for entry in folder.glob("*_*_*")):
        is_due = time.time() - entry.stat().st_mtime > SET_ASIDE_FOR_S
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
