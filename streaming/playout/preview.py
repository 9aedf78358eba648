"""The local HLS preview of what is going out."""

import secrets
import shutil
from collections.abc import Sequence
from typing import Any

from django.conf import settings

from clips.media import live
from streaming.playout.sender import Sender


def start(opening_tags: Sequence[live.Tag]) -> Sender:
    return Sender("Preview", _command, settings.PREVIEW_DIR, opening_tags, lambda: None)


def clear() -> None:
    shutil.rmtree(settings.PREVIEW_DIR, ignore_errors=True)


def _command() -> Any:
    """Each start leaves nothing of the last, which may have shown a clip that has been pulled."""
    clear()
    settings.PREVIEW_DIR.mkdir(mode=0o700)
    return live.to_hls(secrets.token_hex(4))
