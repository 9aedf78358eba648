"""Which workers and services this machine has started, which are alive, and how to restart them."""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from celery import current_app
from django.conf import settings
from django.core.cache import cache
from redis import RedisError

QUEUES = ("gpu", "cpu", "stream")
HOUSEKEEPING, SOURCES, DELIVERY = "housekeeping", "sources", "delivery"
# Celery sends a worker's heartbeat from the loop that also takes its messages.
HEARTBEAT_S, SILENT_FOR_S = 5, 20
STARTED = "run/started"


def note_heartbeat(**signal: Any) -> None:
    note_alive(current_app.amqp.queues.consume_from)


def note_alive(names: Collection[str]) -> None:
    with suppress(RedisError):
        cache.set_many({f"worker:{name}": True for name in names}, SILENT_FOR_S)


def forget_heartbeats(queues: Collection[str]) -> None:
    """After an orderly stop. Another machine's worker beats again within a few seconds."""
    with suppress(RedisError):
        cache.delete_many([f"worker:{queue}" for queue in queues])


def silent(names: Collection[str] = QUEUES) -> list[str]:
    """Those of these queues or services that have no heartbeat. Raises RedisError if Redis is away."""
    alive = cache.get_many([f"worker:{name}" for name in names]) if names else {}
    return [name for name in names if f"worker:{name}" not in alive]


def note_start(names: Collection[str] = ()) -> None:
    """With the time by the monotonic clock, which all of a machine's processes share."""
    (settings.HOME / STARTED).write_text(" ".join([str(time.monotonic()), *names]))


def started_here() -> list[str]:
    return _latest_start()[1:]


def have_just_started() -> bool:
    return any(0 <= time.monotonic() - float(at) < settings.STARTING_S for at in _latest_start()[:1])


def _latest_start() -> list[str]:
    with suppress(FileNotFoundError):
        return (settings.HOME / STARTED).read_text().split()
    return []


def restart() -> None:
    """Each worker finishes its current task, and its supervisor starts it again. The channel plays on."""
    current_app.control.broadcast("shutdown", pattern="[cg]pu@*", matcher="glob")
