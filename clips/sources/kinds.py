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

Outcome = Arrival.Outcome
# A file with one of these names is kept even if it cannot be read, as its camera may have lost power.
TWIN_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")  # which cameras save beside a small copy
VIDEO_SUFFIXES = (*TWIN_VIDEO_SUFFIXES, ".mts", ".m2ts", ".asf")
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".heic", ".heif")
OTHER_VIDEO_SUFFIXES = (".m4v", ".wmv", ".mpg", ".mpeg", ".3gp", ".webm", ".flv", ".ts")
RECORDER_SUFFIXES = (".dav", ".h264", ".264", ".h265")
# Their first bytes pass for a photo's or a video's.
UNREADABLE_SUFFIXES = (".cr3", ".avif", ".mjpg", ".mjpeg")
OTHER_FOOTAGE_SUFFIXES = (".cr2", ".nef", ".arw", ".dng", ".raf", ".orf", ".rw2", ".tls", ".tlv", ".webp")
UNFINISHED_SUFFIXES = (".part", ".partial", ".filepart", ".crdownload", ".tmp")
DOCUMENT_SUFFIXES = (".txt", ".csv", ".json", ".xml", ".pdf", ".m3u8")
SYSTEM_SUFFIXES = (".bin", ".brn", ".db", ".log", ".cfg", ".ini")  # a camera's firmware, settings and logs
# A file that cannot be recognised may be footage in a maker's own format if it is this large.
LARGE_BYTES = 256_000

THUMBNAIL_SUFFIXES = (".thm", ".thumb")
THUMBNAIL_FOLDER = re.compile(r"(?i)thumb(nail)?s?|thmbnl|thm")
THUMBNAIL_NAME = re.compile(r"(?i)^thumb(nail)?[-_]|[-_.]thumb(nail)?$")
# Small copies of a video or photo have one of these suffixes, or a name that ends like this.
TWIN_SUFFIXES = (".lrv", ".lrf")
TWIN_ENDING = re.compile(r"(?i)[-_.](thumb(nail)?|tn|small|low|sub|preview|s)$")
# With more pixels a side than these, it is a photo of its own: among thumbnails, or beside a video.
THUMBNAIL_PX, BESIDE_PX = 640, 320
SONY_THUMBNAIL_FOLDER = "THMBNL"  # whose pictures are larger
# A small copy has at most this share of its twin's bytes.
SMALL_SHARE = 0.5

# Gives the bytes of another file in the same folder, or 0 if there is none.
SiblingSize = Callable[[str], int]


class Kind(Enum):
    VIDEO = auto()
    PHOTO = auto()
    ZIP = auto()


class NotTaken(NamedTuple):
    outcome: Outcome
    reason: str


SMALL_COPY = NotTaken(Outcome.SKIPPED, "It is the camera's thumbnail or small copy of another file.")
NO_FILE = NotTaken(Outcome.UNSUPPORTED, "This is not an ordinary file. A link to a folder is not followed.")
DAMAGED_ZIP = NotTaken(Outcome.REFUSED, "The zip file is damaged or unfinished, so it cannot be opened.")


def kind_by_name(name: PurePath) -> Kind | None:
    """Only for summaries, where opening every file would be too slow."""
    suffix = name.suffix.lower()
    if suffix in VIDEO_SUFFIXES + OTHER_VIDEO_SUFFIXES + RECORDER_SUFFIXES:
        return Kind.VIDEO
    return Kind.PHOTO if suffix in PHOTO_SUFFIXES else Kind.ZIP if suffix == ".zip" else None


def judge(file: Path, name: PurePath, sibling_size: SiblingSize | None) -> Kind | NotTaken:
    """By its content. `sibling_size` is None for a lone file."""
    suffix = name.suffix.lower()
    if not file.is_file():
        file.stat()  # which says so if it has gone
        return NO_FILE
    if name.name.startswith("."):
        return _not_taken(file, name, "It is hidden.")
    if suffix in UNFINISHED_SUFFIXES:
        return _not_taken(file, name, "Its name says that it is still being copied.")
    is_photo = suffix not in UNREADABLE_SUFFIXES and photos.is_photo(file)
    if _is_small_copy(file, name, sibling_size) or (is_photo and _is_thumbnail(file, name, sibling_size)):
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
        return DAMAGED_ZIP
    return _not_taken(file, name, "It is not a video or a photo of a kind that can be read.")


def _not_taken(file: Path, name: PurePath, reason: str) -> NotTaken:
    suffix, media_type = name.suffix.lower(), mimetypes.guess_type(f"file{name.suffix}")[0] or ""
    is_named_as_footage = kind_by_name(name) or suffix in (*UNREADABLE_SUFFIXES, *OTHER_FOOTAGE_SUFFIXES)
    may_be_media = file.stat().st_size >= LARGE_BYTES or media_type.startswith(("video/", "image/", "audio/"))
    may_be_footage = is_named_as_footage or (
        may_be_media and suffix not in DOCUMENT_SUFFIXES + SYSTEM_SUFFIXES
    )
    return NotTaken(Outcome.UNSUPPORTED if may_be_footage else Outcome.SKIPPED, reason)


def _is_small_copy(file: Path, name: PurePath, sibling_size: SiblingSize | None) -> bool:
    """One whose twin is missing, or is not much larger, may be the only copy, and is taken."""
    suffix = name.suffix.lower()
    if suffix in THUMBNAIL_SUFFIXES or not sibling_size:
        return suffix in (*THUMBNAIL_SUFFIXES, *TWIN_SUFFIXES)
    if suffix in TWIN_SUFFIXES:
        # GoPro's GL010042.LRV goes with GX010042.MP4 or GH010042.MP4.
        stems = name.stem, *(re.sub("^GL", start, name.stem) for start in ("GX", "GH"))
        return any(map(sibling_size, _video_names(*stems)))
    if (stem := TWIN_ENDING.sub("", name.stem)) in (name.stem, ""):
        return False
    twins = [stem + name.suffix, *(_video_names(stem) if suffix in PHOTO_SUFFIXES else ())]
    return any(SMALL_SHARE * sibling_size(twin) > file.stat().st_size for twin in twins)


def _is_thumbnail(file: Path, name: PurePath, sibling_size: SiblingSize | None) -> bool:
    with suppress(BadFootage):
        longest_px = max(photos.stored_size(file))
        if THUMBNAIL_FOLDER.fullmatch(name.parent.name) or THUMBNAIL_NAME.search(name.stem):
            return longest_px <= THUMBNAIL_PX or name.parent.name == SONY_THUMBNAIL_FOLDER
        is_tiny = longest_px <= BESIDE_PX and name.suffix.lower() in PHOTO_SUFFIXES
        return is_tiny and bool(sibling_size and any(map(sibling_size, _video_names(name.stem))))
    return False


def _video_names(*stems: str) -> list[str]:
    spellings = (*TWIN_VIDEO_SUFFIXES, *map(str.upper, TWIN_VIDEO_SUFFIXES))
    return [stem + suffix for stem in stems for suffix in spellings]
