"""On several machines, the stream worker that is sending says so through Redis.

This is no lock: only the channel's lease lets a worker start. But a worker that cannot reach the database
sends on while its lease runs out, and the others leave that lease alone for as long as they hear it.
"""

import secrets
import time
from contextlib import suppress
from typing import NamedTuple

from django.conf import settings
from django.core.cache import cache
from redis import RedisError

from clips.coordination.clock import Clock

KEY = "stream-heartbeat"
# Long enough for the sender to connect again after Redis has restarted.
SILENT_AFTER_S = 5


class Beat(NamedTuple):
    machine: str
    sending_since: float  # by the time of day
    token: str  # new each time


class Heartbeat:
    def __init__(self, clock: Clock) -> None:
        self._clock, self._since = clock, time.time()
        self._heard: Beat | None = None
        self._heard_at, self._later_ones_heard = clock.now(), 0

    def note_lease(self, *, is_new: bool) -> None:
        """The lease is ours, so whoever seemed to have begun later had a clock that was ahead."""
        self._since, self._later_ones_heard = time.time() if is_new else self._since, 0

    def beat(self) -> None:
        with suppress(RedisError):
            latest: Beat | None = cache.get(KEY)
            if latest and latest.machine != settings.MACHINE and latest.sending_since > self._since:
                self._later_ones_heard += 1
            cache.set(KEY, Beat(settings.MACHINE, self._since, secrets.token_hex(4)), None)

    @property
    def has_a_successor(self) -> bool:
        """Another took over while we could not be heard. One beat might be the last of one that has died."""
        return self._later_ones_heard > 1

    def hears_another(self) -> bool:
        """Call it every second. It says yes until it has listened for long enough to know."""
        # It goes by whether the value changes, as an expiry would depend on the time of day.
        with suppress(RedisError):
            if (latest := cache.get(KEY)) != self._heard:
                self._heard, self._heard_at = latest, self._clock.now()
        is_our_own = self._heard is not None and self._heard.machine == settings.MACHINE
        return not is_our_own and self._clock.now() - self._heard_at < SILENT_AFTER_S
