"""An unmounted drive leaves an empty folder behind, so the media root is known by a file in it."""

from pathlib import Path

from django.conf import settings

from clips.errors import Outage

MARKER = ".wildlife-media"


def create() -> None:
    settings.MEDIA_ROOT.mkdir(parents=True, exist_ok=True)
    (settings.MEDIA_ROOT / MARKER).touch()


def mounted() -> Path:
    if not (settings.MEDIA_ROOT / MARKER).exists():
        raise Outage(
            f"The media folder {settings.MEDIA_ROOT} is missing, or lacks {MARKER}. Is its drive mounted?"
        )
    return settings.MEDIA_ROOT
