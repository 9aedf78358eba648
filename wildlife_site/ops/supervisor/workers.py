"""Which workers are alive, and how to restart them."""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from celery import current_app
from django.conf import settings
from django.core.cache import cache
from redis import RedisError

QUEUES = ("gpu", "cpu", "stream")
HOUSEKEEPING = "housekeeping"
# Celery beats every 2 s, from the loop that also takes the worker's messages.
SILENT_FOR_S = 20
STARTED = "run/started"


def note_heartbeat(**signal: Any) -> None:
    note_alive(current_app.amqp.queues.consume_from)


def note_alive(names: Collection[str]) -> None:
    with suppress(RedisError):
        cache.set_many({f"worker:{name}": True for name in names}, SILENT_FOR_S)


def forget_heartbeats(queues: Collection[str]) -> None:
    """After an orderly stop. Another machine's worker beats again within two seconds."""
    with suppress(RedisError):
        cache.delete_many([f"worker:{queue}" for queue in queues])


def silent(names: Collection[str] = QUEUES) -> list[str]:
    """Those of these queues or services that have no heartbeat. Raises RedisError if Redis is away."""
    alive = cache.get_many([f"worker:{name}" for name in names]) if names else {}
    return [name for name in names if f"worker:{name}" not in alive]


def note_start() -> None:
    """By the monotonic clock, which all of a machine's processes share."""
    (settings.HOME / STARTED).write_text(str(time.monotonic()))


def have_just_started() -> bool:
    with suppress(FileNotFoundError, ValueError):
        return 0 <= time.monotonic() - float((settings.HOME / STARTED).read_text()) < settings.STARTING_S
    return False


def restart() -> None:
    """Each worker finishes its current task, and its supervisor starts it again. The channel plays on."""
    current_app.control.broadcast("shutdown", pattern="[cg]pu@*", matcher="glob")
