"""Tells the channel, through Redis, that others can reach the database while it cannot."""

from contextlib import suppress
from typing import NamedTuple

from django.core.cache import cache
from redis import RedisError

SWEEPS, COMMANDS = "pulse:sweeps", "pulse:commands"


class Pulse(NamedTuple):
    sweeps: int
    commands: int

    def is_unchanged_since(self, earlier: "Pulse") -> bool:
        """One sweep may have been under way as the database went."""
        return self.commands == earlier.commands and 0 <= self.sweeps - earlier.sweeps <= 1


def beat(name: str) -> None:
    with suppress(RedisError, ValueError):
        cache.add(name, 0, None)
        cache.incr(name)


def read() -> Pulse | None:
    with suppress(RedisError):
        if SWEEPS in (counts := cache.get_many([SWEEPS, COMMANDS])):
            return Pulse(counts[SWEEPS], counts.get(COMMANDS, 0))
    return None
