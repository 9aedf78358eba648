"""The HLS preview of what is going out."""

import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.utils import timezone
from redis import RedisError

from clips.media import live
from clips.publishing.reconciler import wake_channel
from streaming.models import Channel
from streaming.playout.sender import Sender

WATCHED_FOR, RELAYED_FOR_S = timedelta(minutes=1), 5


def start(opening_tags: Sequence[live.Tag]) -> Sender:
    return Sender("Preview", _clear_and_build_command, settings.PREVIEW_DIR, opening_tags)


def note_watched() -> None:
    """Call it whenever the playlist is asked for. It writes only now and then."""
    channel, now = Channel.load(), timezone.now()
    if not (channel.watched_until and channel.watched_until > now + WATCHED_FOR / 2):
        Channel.change(watched_until=now + WATCHED_FOR)
        if not channel.is_watched:
            wake_channel()


def read(name: str) -> bytes | None:
    """From this machine's stream worker, or else as another's relays it."""
    with suppress(OSError):
        return (settings.PREVIEW_DIR / name).read_bytes()
    with suppress(RedisError):
        if settings.STORAGE:
            return cache.get(f"preview:{name}")
    return None


class Relay:
    """Copies the preview to Redis, but only while a console is watching, which may be on another machine."""

    def __init__(self) -> None:
        self._sent: set[str] = set()

    def step(self, is_watched: bool) -> None:
        with suppress(RedisError, FileNotFoundError):
            files = {f"preview:{path.name}": path for path in settings.PREVIEW_DIR.glob("*") if is_watched}
            cache.delete_many(self._sent - files.keys())
            # The playlist changes, and goes last.
            for key, path in sorted(files.items(), key=lambda pair: pair[1].suffix == ".m3u8"):
                if path.suffix == ".m3u8" or not cache.touch(key, RELAYED_FOR_S):
                    cache.set(key, path.read_bytes(), RELAYED_FOR_S)
            self._sent = set(files)


def clear() -> None:
    shutil.rmtree(settings.PREVIEW_DIR, ignore_errors=True)


def _clear_and_build_command() -> Any:
    """Each start leaves nothing of the last, which may have shown a clip that has been pulled."""
    clear()
    settings.PREVIEW_DIR.mkdir(mode=0o700)
    return live.to_hls(secrets.token_hex(4))
