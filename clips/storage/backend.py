"""What a place for stored media must do. See `store` for what each method promises."""

import errno
import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol


class Stored(NamedTuple):
    key: str
    size: int
    stored_at: float


class Backend(Protocol):
    """A missing key raises FileNotFoundError, and storage that is away raises Outage."""

    def create(self) -> str: ...
    def check(self) -> None: ...
    def address(self, key: str) -> str: ...
    def size(self, key: str) -> int: ...
    def local_copy(self, key: str) -> AbstractContextManager[Path]: ...
    def read(self, key: str, start: int, count: int) -> bytes: ...
    def sha256(self, key: str) -> str: ...
    def listing(self, folder: str) -> Iterator[Stored]: ...
    def put(self, key: str, source: Path) -> None: ...
    def move(self, key: str, new_key: str) -> None: ...
    def delete(self, key: str) -> None: ...
    def delete_folder(self, folder: str) -> None: ...


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        if hasattr(os, "posix_fadvise"):  # read the disk, not the page cache
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return hashlib.file_digest(file, "sha256").hexdigest()


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot flush a folder.
        if not (path.is_dir() and error.errno == errno.EINVAL):
            raise
    finally:
        os.close(descriptor)
