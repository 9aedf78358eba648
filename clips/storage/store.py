"""The only code that touches stored media. Rows hold the keys that are given here, never paths."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from clips.storage import root
from clips.storage.scratch import scratch_folder


class Stored(NamedTuple):
    key: str
    size: int
    stored_at: float


def folder_for(kind: str, clip_id: int) -> str:
    """The start of a clip's keys. No folder holds more than a thousand clips."""
    return f"{kind}/{clip_id // 1000:03d}/{clip_id}"


def location(key: str) -> Path:
    """Where a user finds the file. Code reads it through `local_copy` or `read`."""
    return settings.MEDIA_ROOT / key


def exists(key: str) -> bool:
    return (root.mounted() / key).is_file()


def size(key: str) -> int:
    return location(key).stat().st_size


@contextmanager
def local_copy(key: str) -> Iterator[Path]:
    """A path at which to read the file. Do not change it."""
    yield root.mounted() / key


def read(key: str, start: int = 0, count: int = -1) -> bytes:
    with (root.mounted() / key).open("rb") as file:
        file.seek(start)
        return file.read(count)


def sha256(key: str) -> str | None:
    return hash_of(location(key)) if exists(key) else None


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        if hasattr(os, "posix_fadvise"):  # read the disk, not the page cache
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return hashlib.file_digest(file, "sha256").hexdigest()


def listing(folder: str) -> Iterator[Stored]:
    """All that is under it. A folder that cannot be read is an error, and not an empty one."""

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for parent, _, names in os.walk(root.mounted() / folder, onerror=refuse):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                status = path.stat()
                yield Stored(str(path.relative_to(settings.MEDIA_ROOT)), status.st_size, status.st_ctime)


def put(key: str, source: Path) -> None:
    """Move `source` in, so that after a crash the key holds either all of it or what it held before."""
    destination = root.mounted() / key
    destination.parent.mkdir(parents=True, exist_ok=True)
    flush(source)
    try:
        source.replace(destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with scratch_folder() as scratch:
            copy = Path(shutil.copyfile(source, scratch / "copy"))
            flush(copy)
            copy.replace(destination)
        source.unlink()
    for folder in Path(key).parents:
        flush(settings.MEDIA_ROOT / folder)


def delete(key: str) -> None:
    (root.mounted() / key).unlink(missing_ok=True)
    with suppress(OSError):
        location(key).parent.rmdir()


def delete_from(folder: str, pattern: str) -> None:
    for path in (root.mounted() / folder).glob(pattern):
        path.unlink(missing_ok=True)


def delete_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(root.mounted() / folder)


def delete_on_commit(keys: Iterable[str]) -> None:
    doomed = list(keys)

    def delete_all() -> None:
        for key in doomed:
            delete(key)

    transaction.on_commit(delete_all, robust=True)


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
