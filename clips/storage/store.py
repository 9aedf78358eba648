"""The only way to stored media. Rows hold the keys that are given here, never paths."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path

from django.conf import settings
from django.db import transaction

from clips.errors import Outage
from clips.storage.address import BucketAddress
from clips.storage.backend import Backend, Stored
from clips.storage.folder import Folder

# All but the console's previews, which are made again when they are asked for.
FOLDERS = ("originals", "clips", "evidence", "highlights", "broadcast", "standby", "filler", "films")


def backend() -> Backend:
    return _bucket(settings.STORAGE, os.getpid()) if settings.STORAGE else Folder()


@cache
def _bucket(address: BucketAddress, process_id: int) -> Backend:
    """Its connections must not be shared across a fork."""
    from clips.storage.bucket import Bucket

    return Bucket(address)


def folder_for(kind: str, clip_id: int) -> str:
    """The start of a clip's keys. No folder holds more than a thousand clips."""
    return f"{kind}/{clip_id // 1000:03d}/{clip_id}"


def create() -> str:
    """Returns the marker by which this storage is known."""
    return backend().create()


def check() -> None:
    """Raises Outage if the storage is away."""
    backend().check()


def address(key: str) -> str:
    """Where a user finds the file. Code reads it through `local_copy` or `read`."""
    return backend().address(key)


def size(key: str) -> int | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return backend().size(key)
    return None


def exists(key: str) -> bool:
    return size(key) is not None


def local_copy(key: str) -> AbstractContextManager[Path]:
    """A path at which to read the file. Do not change it."""
    return backend().local_copy(key)


def read(key: str, start: int = 0, count: int = -1) -> bytes:
    return backend().read(key, start, count)


def sha256(key: str) -> str | None:
    """Of what is really stored, and not of any cache."""
    with suppress(FileNotFoundError):
        return backend().sha256(key)
    return None


def listing(folder: str) -> Iterator[Stored]:
    """All that is under it. A folder that cannot be read is an error, and not an empty one."""
    return backend().listing(folder)


def put(key: str, source: Path) -> None:
    """Move `source` in, so that after a crash the key holds either all of it or what it held before."""
    backend().put(key, source)


def move(key: str, new_key: str) -> None:
    """No bytes pass through this machine, so it is quick enough for a transaction."""
    backend().move(key, new_key)


def delete(key: str) -> None:
    backend().delete(key)


def delete_starting(stem: str) -> None:
    for file in list(listing(stem.rpartition("/")[0])):
        if file.key.startswith(stem):
            delete(file.key)


def delete_folder(folder: str) -> None:
    backend().delete_folder(folder)


def delete_on_commit(keys: Iterable[str]) -> None:
    """For keys in a clip's own folders, which are tidied later if this does not get done."""
    doomed = list(keys)

    def delete_all() -> None:
        with suppress(Outage):
            for key in doomed:
                delete(key)

    transaction.on_commit(delete_all, robust=True)
