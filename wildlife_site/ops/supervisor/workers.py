"""Which queues have a worker, and how to restart them."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from celery import current_app
from django.core.cache import cache
from redis import RedisError

QUEUES = ("gpu", "cpu", "stream")
# Celery beats every 2 s, from the loop that also takes the worker's messages.
SILENT_FOR_S = 20


def note_heartbeat(**signal: Any) -> None:
    with suppress(RedisError):
        cache.set_many(
            {f"worker:{queue}": True for queue in current_app.amqp.queues.consume_from}, SILENT_FOR_S
        )


def forget_heartbeats(queues: Collection[str]) -> None:
    """After an orderly stop. Another machine's worker beats again within two seconds."""
    with suppress(RedisError):
        cache.delete_many([f"worker:{queue}" for queue in queues])


def unserved_queues() -> list[str]:
    """Raises RedisError if Redis is away."""
    alive = cache.get_many([f"worker:{queue}" for queue in QUEUES])
    return [queue for queue in QUEUES if f"worker:{queue}" not in alive]


def restart() -> None:
    """Each worker finishes its current task, and its supervisor starts it again. The channel plays on."""
    current_app.control.broadcast("shutdown", pattern="[cg]pu@*", matcher="glob")
