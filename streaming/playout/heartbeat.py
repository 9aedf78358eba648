"""How the stream worker that is sending makes itself heard through Redis, on several machines.

Its lease runs out if it cannot reach the database, although it sends on. This keeps another from starting.
"""

import secrets
from contextlib import suppress

from django.conf import settings
from django.core.cache import cache
from redis import RedisError

from clips.coordination.clock import Clock

KEY = "stream-heartbeat"
EVERY_S = 1
# Long enough for the sender to connect again after Redis has restarted.
SILENT_AFTER_S = 5


def send() -> None:
    with suppress(RedisError):
        cache.set(KEY, (settings.MACHINE, secrets.token_hex(4)), None)


class Listener:
    """It goes by whether the value changes, as an expiry would depend on the time of day."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._heard: tuple[str, str] | None = None
        self._heard_at = clock.now()

    def hears_another(self) -> bool:
        """Call it every second. It says yes until it has listened for long enough to know."""
        with suppress(RedisError):
            if (latest := cache.get(KEY)) != self._heard:
                self._heard, self._heard_at = latest, self._clock.now()
        is_our_own = self._heard is not None and self._heard[0] == settings.MACHINE
        return not is_our_own and self._clock.now() - self._heard_at < SILENT_AFTER_S
