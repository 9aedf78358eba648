"""Where a website is written to. Others' files may lie there too."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

from clips.errors import Outage
from clips.storage.backend import flush


class Place(Protocol):
    def lost(self, paths: Collection[str]) -> Collection[str]: ...
    def read_all(self, path: str) -> bytes: ...
    def write(self, path: str, content: IO[bytes]) -> None: ...
    def delete(self, path: str) -> None: ...


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def lost(self, paths: Collection[str]) -> Collection[str]:
        return [path for path in paths if not (self._root / path).exists()]

    def read_all(self, path: str) -> bytes:
        return self._at(path).read_bytes()

    def write(self, path: str, content: IO[bytes]) -> None:
        whole = self._at(path)
        whole.parent.mkdir(exist_ok=True)
        with _partial(whole).open("wb") as file:
            shutil.copyfileobj(content, file)
        flush(_partial(whole))
        _partial(whole).replace(whole)

    def delete(self, path: str) -> None:
        for file in (whole := self._at(path), _partial(whole)):
            file.unlink(missing_ok=True)
        if whole.parent != self._root:
            with suppress(OSError):  # it is not empty
                whole.parent.rmdir()

    def _at(self, path: str) -> Path:
        """A drive that is unplugged must not pass for one from which everything has been removed."""
        if not self._root.is_dir():
            raise Outage("The folder is not there. Is its drive plugged in?")
        return self._root / path


def _partial(whole: Path) -> Path:
    return whole.with_name(f".{whole.name}.partial")
