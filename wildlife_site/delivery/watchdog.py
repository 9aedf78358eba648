"""Pings a service such as Healthchecks, which raises the alarm when this machine no longer can."""

import time
from contextlib import suppress

from django.conf import settings
from django.core.cache import cache
from django.utils import timezone
from redis import RedisError

from clips.pipeline import events
from wildlife_site.delivery.models import Notified, is_wanted
from wildlife_site.delivery.requests import request
from wildlife_site.delivery.sender import Sender

CHECKED = "health-was-checked"


def note_checked() -> None:
    """Pings go only while the health checks are running."""
    with suppress(RedisError):
        cache.set(CHECKED, True, settings.STARTING_S)


class WatchdogSender(Sender):
    _due_at = 0.0

    def step(self) -> bool:
        if time.monotonic() >= self._due_at:
            if _can_speak_for_itself():
                self.send_test()
                self.row.note(delivered_at=timezone.now(), error="")
                self._due_at = time.monotonic() + settings.BLIP_S
            else:
                self._due_at = time.monotonic() + settings.RECOVERY_S
        return False

    def send_test(self) -> None:
        request("GET", self.row.address)


def _can_speak_for_itself() -> bool:
    """Trouble stops the pings only if nobody is told of it, or a low disk would hide a power cut for days."""
    with suppress(RedisError):
        is_watched = cache.has_key(CHECKED)
        return is_watched and (not events.open_troubles() or is_wanted(Notified.Rule.TROUBLE, error=""))
    return False
