"""What a file is: a video, a photo, a zip file, or something that is not taken, and why not."""

import mimetypes
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path, PurePath
from typing import NamedTuple

from clips.errors import BadFootage
from clips.media import photos
from clips.media.probe import holds_video
from clips.models import Arrival

# A file with one of these names is kept even if it cannot be read, as its camera may have lost power.
VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".mts", ".m2ts", ".asf")
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".heic", ".heif")
OTHER_VIDEO_SUFFIXES = (
    ".m4v",
    ".wmv",
    ".mpg",
    ".mpeg",
    ".3gp",
    ".webm",
    ".flv",
    ".ts",
    ".dav",
    ".h264",
    ".264",
    ".h265",
)
# Their first bytes pass for a photo's or a video's.
UNREADABLE_SUFFIXES = (".cr3", ".avif", ".mjpg", ".mjpeg")
OTHER_FOOTAGE_SUFFIXES = (".cr2", ".nef", ".arw", ".dng", ".raf", ".orf", ".rw2", ".tls", ".tlv", ".webp")
UNFINISHED_SUFFIXES = (".part", ".partial", ".filepart", ".crdownload", ".tmp")
NO_FOOTAGE_SUFFIXES = (
    ".bin",
    ".brn",
    ".db",
    ".log",
    ".txt",
    ".csv",
    ".json",
    ".xml",
    ".pdf",
    ".cfg",
    ".m3u8",
    ".ini",
)
# A file that cannot be recognised may be footage in a maker's own format if it is this large.
LARGE_BYTES = 256_000

THUMBNAIL_SUFFIXES = (".thm", ".thumb")
THUMBNAIL_FOLDER = re.compile(r"(?i)thumb(nail)?s?|thmbnl|thm")
THUMBNAIL_NAME = re.compile(r"(?i)^thumb(nail)?[-_]|[-_.]thumb(nail)?$")
TWIN_SUFFIXES, TWIN_ENDING = (
    (".lrv", ".lrf"),
    re.compile(r"(?i)[-_.](thumb(nail)?|tn|small|low|sub|preview|s)$"),
)
# With more pixels a side than these, it is a photo of its own: in a folder of thumbnails, or beside a video.
IN_FOLDER_PX, BESIDE_PX = 1280, 320


class Kind(Enum):
    VIDEO = auto()
    PHOTO = auto()
    ZIP = auto()


class NotTaken(NamedTuple):
    outcome: Arrival.Outcome
    reason: str


SMALL_COPY = NotTaken(Arrival.Outcome.SKIPPED, "It is the camera's thumbnail or small copy of another file.")


def kind_by_name(name: PurePath) -> Kind | None:
    """Only for summaries, where opening every file would be too slow."""
    suffixes = {
        Kind.VIDEO: VIDEO_SUFFIXES + OTHER_VIDEO_SUFFIXES,
        Kind.PHOTO: PHOTO_SUFFIXES,
        Kind.ZIP: (".zip",),
    }
    return next((kind for kind in Kind if name.suffix.lower() in suffixes[kind]), None)


def judge(file: Path, name: PurePath, has_sibling: Callable[[str], bool] | None) -> Kind | NotTaken:
    """By its content. `has_sibling` is asked of other names in its folder, and is None for a lone file."""
    suffix = name.suffix.lower()
    if not file.is_file():
        file.stat()  # which says so if it has gone
        return NotTaken(
            Arrival.Outcome.UNSUPPORTED, "This is not an ordinary file. A link to a folder is not followed."
        )
    if name.name.startswith("."):
        return _left(file, name, "It is hidden.")
    if suffix in UNFINISHED_SUFFIXES:
        return _left(file, name, "Its name says that it is still being copied.")
    is_photo = suffix not in UNREADABLE_SUFFIXES and photos.is_photo(file)
    if _is_small_copy(name, has_sibling) or (is_photo and _is_thumbnail(file, name, has_sibling)):
        return SMALL_COPY
    if is_photo:
        return Kind.PHOTO
    if suffix == ".zip" and zipfile.is_zipfile(file):
        return Kind.ZIP
    if suffix in VIDEO_SUFFIXES or (suffix not in UNREADABLE_SUFFIXES and holds_video(file)):
        return Kind.VIDEO
    if suffix in PHOTO_SUFFIXES:
        return Kind.PHOTO
    if suffix == ".zip":
        return NotTaken(
            Arrival.Outcome.REFUSED, "The zip file is damaged or unfinished, so it cannot be opened."
        )
    return _left(file, name, "It is not a video or a photo of a kind that can be read.")


def _left(file: Path, name: PurePath, reason: str) -> NotTaken:
    suffix, media_type = name.suffix.lower(), mimetypes.guess_type(f"file{name.suffix}")[0] or ""
    is_named_as_footage = kind_by_name(name) or suffix in (*UNREADABLE_SUFFIXES, *OTHER_FOOTAGE_SUFFIXES)
    may_be_media = file.stat().st_size >= LARGE_BYTES or media_type.startswith(("video/", "image/", "audio/"))
    may_be_footage = is_named_as_footage or (may_be_media and suffix not in NO_FOOTAGE_SUFFIXES)
    return NotTaken(Arrival.Outcome.UNSUPPORTED if may_be_footage else Arrival.Outcome.SKIPPED, reason)


def _is_small_copy(name: PurePath, has_sibling: Callable[[str], bool] | None) -> bool:
    """One whose full-size twin is missing is the only copy, and is taken."""
    suffix = name.suffix.lower()
    if suffix in TWIN_SUFFIXES:
        # GoPro's GL010042.LRV goes with GX010042.MP4 or GH010042.MP4.
        stems = {name.stem, *(re.sub("^GL", start, name.stem) for start in ("GX", "GH"))}
        return has_sibling is None or any(_has_video(stem, has_sibling) for stem in stems)
    if has_sibling and (stem := TWIN_ENDING.sub("", name.stem)) not in (name.stem, ""):
        return has_sibling(stem + name.suffix) or (suffix in PHOTO_SUFFIXES and _has_video(stem, has_sibling))
    return suffix in THUMBNAIL_SUFFIXES


def _is_thumbnail(file: Path, name: PurePath, has_sibling: Callable[[str], bool] | None) -> bool:
    with suppress(BadFootage):
        longest_px = max(photos.stored_size(file))
        if THUMBNAIL_FOLDER.fullmatch(name.parent.name) or THUMBNAIL_NAME.search(name.stem):
            return longest_px <= IN_FOLDER_PX
        is_tiny = longest_px <= BESIDE_PX and name.suffix.lower() in PHOTO_SUFFIXES
        return is_tiny and bool(has_sibling and _has_video(name.stem, has_sibling))
    return False


def _has_video(stem: str, has_sibling: Callable[[str], bool]) -> bool:
    return any(
        has_sibling(stem + spelling) for suffix in VIDEO_SUFFIXES[:4] for spelling in (suffix.upper(), suffix)
    )
