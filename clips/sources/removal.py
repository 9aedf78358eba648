"""Removes a file from its inbox or card, once it is safely stored."""

import os
import secrets
from pathlib import Path

from django.conf import settings

from clips.models import Arrival
from clips.sources.intake import StillChanging, signature_of
from clips.storage import store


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
