"""Pings a service such as Healthchecks, which raises the alarm when this machine no longer can."""

import time
from contextlib import suppress

from django.conf import settings
from django.core.cache import cache
from django.utils import timezone
from redis import RedisError

from clips.pipeline import events
from wildlife_site.delivery.models import PersonSubscriber, is_wanted
from wildlife_site.delivery.sender import Sender
from wildlife_site.delivery.webhooks import request

CHECKED = "health-was-checked"


def note_checked() -> None:
    """Pings go only while the health checks are running."""
    with suppress(RedisError):
        cache.set(CHECKED, True, settings.STARTING_S)


class WatchdogSender(Sender):
    _due_at = 0.0

    def step(self) -> bool:
        if time.monotonic() >= self._due_at:
            if should_ping := _should_ping():
                self.send_test()
                self.row.note(delivered_at=timezone.now(), error="")
            self._due_at = time.monotonic() + (settings.PING_S if should_ping else settings.OFTEN_S)
        return False

    def send_test(self) -> None:
        request("GET", self.row.address)


def _should_ping() -> bool:
    """Only while the health checks run. Trouble stops the pings only if no message can report it.

    Otherwise a disk that stays low would hide a power cut for days.
    """
    with suppress(RedisError):
        if cache.has_key(CHECKED):
            return not events.open_troubles() or is_wanted(PersonSubscriber.Rule.TROUBLE, error="")
    return False
