"""What is on a card, and the marker file by which it is known again. Volume ids repeat."""

import errno
import hashlib
import os
import shutil
import uuid
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.template.defaultfilters import pluralize
from django.utils import timezone

from clips.errors import in_words
from clips.models import Card
from clips.sizes import in_units
from clips.sources.files import printable, videos_under
from clips.storage.backend import flush

MARKER = ".wildlife-card"
NAMES_SHOWN = 3
OTHER_VIDEO_SUFFIXES = {
    ".m4v",
    ".wmv",
    ".mpg",
    ".mpeg",
    ".3gp",
    ".webm",
    ".flv",
    ".ts",
    ".tls",
    ".dav",
    ".264",
}


@dataclass(frozen=True)
class Contents:
    folder: Path
    videos: dict[Path, os.stat_result]
    errors: list[OSError]

    @classmethod
    def of(cls, folder: Path) -> "Contents":
        contents = cls(folder, {}, [])
        for path in videos_under(folder, contents.errors.append):
            try:
                if not path.is_symlink():  # which could lead off the card
                    contents.videos[path] = path.stat()
            except OSError as error:
                contents.errors.append(error)
        return contents

    @property
    def size(self) -> int:
        return sum(status.st_size for status in self.videos.values())

    @property
    def about_other_videos(self) -> str:
        """A warning of videos that were not taken, so that nobody formats the card believing it empty."""
        suffixes = (Path(name).suffix.lower() for _, _, names in os.walk(self.folder) for name in names)
        counts = Counter(one for one in suffixes if one in OTHER_VIDEO_SUFFIXES)
        found = ", ".join(f"{count:,} {suffix}" for suffix, count in sorted(counts.items()))
        return f"Videos of a kind that is not supported are left on it: {found}." if found else ""

    @property
    def fingerprint(self) -> str:
        facts = [(path, status.st_size, status.st_mtime_ns) for path, status in self.videos.items()]
        return hashlib.sha256(ascii((facts, len(self.errors))).encode()).hexdigest()

    def __str__(self) -> str:
        trouble = f"Not all of it can be read: {in_words(self.errors[0])}" if self.errors else ""
        if not (count := len(self.videos)):
            return trouble or self.about_other_videos or "It holds no videos."
        times = [status.st_mtime for status in self.videos.values()]
        first, last = (
            datetime.fromtimestamp(end(times), timezone.get_default_timezone()) for end in (min, max)
        )
        names = [printable(path.relative_to(self.folder)) for path in list(self.videos)[:NAMES_SHOWN]]
        return (
            f"{count:,} video{pluralize(count)}, {in_units(self.size)}, from {first:%Y-%m-%d} to "
            f"{last:%Y-%m-%d}: {', '.join(names)}{' and more' * (count > NAMES_SHOWN)}. {trouble}"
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
