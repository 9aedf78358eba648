"""An unmounted drive leaves an empty folder behind, so the media root is known by a file in it."""

import secrets
from pathlib import Path

from django.conf import settings

from clips.errors import Outage
from clips.storage.backend import flush

MARKER = ".wildlife-media"
USUAL_FLOOR_BYTES, SMALL_DISKS_SHARE = 5 * 10**9, 0.1


def create(known_as: str = "") -> None:
    """For a home that has stored nothing here yet. A restored one knows what its marker must say."""
    _adopted().unlink(missing_ok=True)
    settings.MEDIA_ROOT.mkdir(parents=True, exist_ok=True)
    if known_as or not _text_of(settings.MEDIA_ROOT / MARKER):
        (marker := settings.MEDIA_ROOT / MARKER).write_text(known_as or secrets.token_hex(8))
        flush(marker)


def adopt() -> None:
    """Notes the marker in the home with the first original, after which no other folder will do."""
    if not _text_of(_adopted()):
        _adopted().write_text(_text_of(mounted() / MARKER) or "")
        flush(_adopted())


def has_been_used() -> bool:
    """It gives the right answer even while the drive is not mounted, or its marker is lost."""
    return bool(_text_of(_adopted())) or holds_files()


def holds_files() -> bool:
    folders = (settings.MEDIA_ROOT / name for name in ("originals", "clips", "private/clips"))
    return any(path.is_file() for folder in folders for path in folder.rglob("*"))


def mounted() -> Path:
    found = _text_of(settings.MEDIA_ROOT / MARKER)
    if found is None or (_text_of(_adopted()) or found) != found:
        raise Outage(
            f"The media folder {settings.MEDIA_ROOT} is missing, or lacks this home's {MARKER}. "
            "Is its drive mounted?"
        )
    return settings.MEDIA_ROOT


def usual_floor(disk_bytes: int) -> int:
    return round(min(USUAL_FLOOR_BYTES, SMALL_DISKS_SHARE * disk_bytes))


def _adopted() -> Path:
    return settings.HOME / "media-id"


def _text_of(path: Path) -> str | None:
    try:
        return path.read_text()
    except OSError:
        return None
