"""Keeps something from being done too often, among all processes. These raise RedisError if it is away."""

import time

from django.core.cache import cache

# Machines' clocks differ by less than this.
SLACK_S = 5


def take_turn(name: str, lasts_s: float) -> bool:
    """False if another turn of that name has yet to end."""
    if cache.add(name, now := time.time(), lasts_s):
        return True
    # Redis expires a key by the time of day, so this one would last as long again as the clock was set back.
    is_from_the_future = cache.get(name, now) > now + SLACK_S
    if is_from_the_future:
        cache.set(name, now, lasts_s)
    return is_from_the_future


def end_turn(name: str, after_s: float = 0) -> None:
    cache.set(name, time.time(), after_s)
