"""Readiness: the database, Redis and the storage answer, and a task makes the round trip on each queue."""

import time
from collections.abc import Callable, Collection

from celery import current_app
from django.conf import settings
from django.core.cache import cache
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from clips.errors import Outage
from clips.models import Area
from clips.models.stages import Priority
from clips.storage import store
from wildlife_site.ops.supervisor import workers

PATIENCE_S = 3


def ping(queue: str) -> None:
    options = {"queue": queue, "priority": Priority.URGENT, "expires": _counts_for_s(), "ignore_result": True}
    current_app.send_task("wildlife_site.ops.tasks.pong", [queue], **options)


def note_round_trip(queue: str) -> None:
    cache.set(f"round-trip:{queue}", True, _counts_for_s())


def readiness(queues: Collection[str] = workers.QUEUES) -> dict[str, bool]:
    ready = {
        "database": _works(Area.objects.exists),
        "redis": _works(lambda: cache.get("anything")),
        "storage": _works(store.check),
    }
    try:
        silent = _silent(queues)
    except (RedisError, BrokerError):
        silent = list(queues)
    return ready | {queue: queue not in silent for queue in queues}


@never_cache
def readyz(request: HttpRequest) -> JsonResponse:
    """`?queues=cpu,stream` leaves out one whose machine is often off."""
    queues = request.GET["queues"].replace(",", " ").split() if "queues" in request.GET else workers.QUEUES
    if not set(queues) <= set(workers.QUEUES):
        return JsonResponse({"detail": f"The queues are {', '.join(workers.QUEUES)}."}, status=400)
    ready = readiness(queues)
    return JsonResponse(ready, status=200 if all(ready.values()) else 503)


def _silent(queues: Collection[str]) -> list[str]:
    """The queues with no recent answer to a ping. A worker that is busy with a slice still has one."""
    dead, deadline = workers.unserved_queues(), time.monotonic() + PATIENCE_S
    while waiting := [one for one in queues if one not in dead and not cache.has_key(f"round-trip:{one}")]:
        if time.monotonic() > deadline:
            break
        for queue in waiting:
            if cache.add(f"pinged:{queue}", True, PATIENCE_S):
                ping(queue)
        time.sleep(0.1)
    return [*dead, *waiting]


def _counts_for_s() -> float:
    return max(20, 3 * settings.SLICE_S)


def _works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except (DatabaseError, InterfaceError, RedisError, Outage):
        return False
    return True
