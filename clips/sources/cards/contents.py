"""What is on a card, and the marker file by which it is known again, since volume ids are not unique."""

import errno
import os
import shutil
import uuid
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list

from clips.errors import in_words
from clips.fingerprints import fingerprint
from clips.models import Card
from clips.sizes import in_units
from clips.sources.files import files_under, printable
from clips.sources.kinds import Kind, kind_by_name
from clips.storage.backend import flush

MARKER = ".wildlife-card"
NAMES_SHOWN = 3
KIND_NAMES = {Kind.VIDEO: "video", Kind.PHOTO: "photo", Kind.ZIP: "zip file", None: "other file"}


@dataclass(frozen=True)
class Contents:
    folder: Path
    files: dict[Path, os.stat_result]
    errors: list[OSError]

    @classmethod
    def of(cls, folder: Path) -> "Contents":
        contents = cls(folder, {}, [])
        for path in files_under(folder, contents.errors.append):
            try:
                contents.files[path] = path.lstat()
            except OSError as error:
                contents.errors.append(error)
        return contents

    @property
    def size(self) -> int:
        return sum(status.st_size for status in self.files.values())

    @property
    def counts(self) -> str:
        """Such as "2 videos and 1 photo"."""
        found = Counter(map(kind_by_name, self.files))
        counted = [(found[kind], name) for kind, name in KIND_NAMES.items() if found[kind]]
        return str(get_text_list([f"{count:,} {name}{pluralize(count)}" for count, name in counted], "and"))

    @property
    def fingerprint(self) -> str:
        facts = [(path, status.st_size, status.st_mtime_ns) for path, status in self.files.items()]
        return fingerprint((facts, len(self.errors)))

    def __str__(self) -> str:
        trouble = f"Not all of it can be read: {in_words(self.errors[0])}" if self.errors else ""
        if not self.files:
            return trouble or "It holds no files."
        shown = [path for path in self.files if kind_by_name(path)] or list(self.files)
        times = [self.files[path].st_mtime for path in shown]
        first, last = (datetime.fromtimestamp(end(times), UTC) for end in (min, max))  # as a card holds them
        names = [printable(path.relative_to(self.folder)) for path in shown[:NAMES_SHOWN]]
        return (
            f"{self.counts}, {in_units(self.size)}, from {first:%Y-%m-%d} to {last:%Y-%m-%d}: "
            f"{', '.join(names)}{' and more' * (len(self.files) > len(names))}. {trouble}"
        ).strip()


def capacity(folder: Path) -> int:
    return shutil.disk_usage(folder).total


def marker_on(folder: Path) -> uuid.UUID | None:
    """Raises OSError if the card cannot be read."""
    try:
        with (folder / MARKER).open(errors="replace") as file:
            return uuid.UUID(file.readline(100).strip())
    except (FileNotFoundError, ValueError):
        return None


def known_card(folder: Path) -> Card | None:
    marker = marker_on(folder)
    return Card.objects.filter(marker=marker, capacity=capacity(folder)).first() if marker else None


def mark(folder: Path) -> uuid.UUID:
    """Writes our marker. One that another home has written is kept, so that both homes know the card."""
    if marker := marker_on(folder):
        return marker
    if (path := folder / MARKER).is_symlink():
        raise OSError(errno.ELOOP, f"{MARKER} is a link")
    path.write_text(f"{(marker := uuid.uuid4())}\nWildlife Pipeline knows this card by this file.\n")
    flush(path)
    flush(folder)
    return marker
