"""Stored media as files in the media folder."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

from clips.storage import root
from clips.storage.backend import Stored, flush, hash_of
from clips.storage.scratch import scratch_folder


class Folder:
    def create(self) -> str:
        root.create()
        return (root.mounted() / root.MARKER).read_text()

    def check(self) -> None:
        root.mounted()

    def address(self, key: str) -> str:
        return str(settings.MEDIA_ROOT / key)

    def size(self, key: str) -> int:
        return (root.mounted() / key).stat().st_size

    @contextmanager
    def local_copy(self, key: str) -> Iterator[Path]:
        yield root.mounted() / key

    def read(self, key: str, start: int, count: int) -> bytes:
        with (root.mounted() / key).open("rb") as file:
            file.seek(start)
            return file.read(count)

    def sha256(self, key: str) -> str:
        return hash_of(root.mounted() / key)

    def listing(self, folder: str) -> Iterator[Stored]:
        def refuse(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):
                raise error

        for parent, _, names in os.walk(root.mounted() / folder, onerror=refuse):
            for path in (Path(parent, name) for name in names):
                with suppress(FileNotFoundError):
                    status = path.stat()
                    yield Stored(str(path.relative_to(settings.MEDIA_ROOT)), status.st_size, status.st_ctime)

    def put(self, key: str, source: Path) -> None:
        destination = root.mounted() / key
        flush(source)
        destination.parent.mkdir(parents=True, exist_ok=True)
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

    def move(self, key: str, new_key: str) -> None:
        self.put(new_key, path := root.mounted() / key)
        _remove_if_empty(path.parent)

    def delete(self, key: str) -> None:
        (path := root.mounted() / key).unlink(missing_ok=True)
        _remove_if_empty(path.parent)

    def delete_folder(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(root.mounted() / folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
