"""Counters in Redis that rise whenever any machine uses the database.

A stream worker that has lost the database reads them. If they still rise, then the database is up and only
this worker is cut off, so an operator may have pulled a clip that it cannot hear about.
"""

from contextlib import suppress
from typing import NamedTuple

from django.core.cache import cache
from redis import RedisError

RECOVERY_RUNS, COMMANDS = "activity:recovery-runs", "activity:commands"


class Counts(NamedTuple):
    recovery_runs: int
    commands: int

    def is_unchanged_since(self, earlier: "Counts") -> bool:
        """One more recovery run is allowed, as it may have been under way when the database went down."""
        return self.commands == earlier.commands and 0 <= self.recovery_runs - earlier.recovery_runs <= 1


def count(name: str) -> None:
    with suppress(RedisError, ValueError):
        cache.add(name, 0, None)
        cache.incr(name)


def read() -> Counts | None:
    with suppress(RedisError):
        if RECOVERY_RUNS in (counts := cache.get_many([RECOVERY_RUNS, COMMANDS])):
            return Counts(counts[RECOVERY_RUNS], counts.get(COMMANDS, 0))
    return None
