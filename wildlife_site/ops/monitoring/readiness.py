"""Whether the services answer, each queue passes a task round, and housekeeping runs."""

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


def ping_all() -> None:
    for queue in set(workers.QUEUES) - set(workers.silent()):
        ping(queue)


def note_round_trip(queue: str) -> None:
    cache.set(f"round-trip:{queue}", True, _counts_for_s())


def of_each_part(queues: Collection[str] = workers.QUEUES) -> dict[str, bool]:
    ready = {
        "database": _works(Area.objects.exists),
        "redis": _works(lambda: cache.get("anything")),
        "storage": _works(store.check),
    }
    # Housekeeping runs beside the cpu worker, so it is left out with that.
    beside = [workers.HOUSEKEEPING] if "cpu" in queues else []
    try:
        silent = [*_silent(queues), *workers.silent(beside)]
    except (RedisError, BrokerError):
        silent = [*queues, *beside]
    return ready | {name: name not in silent for name in (*queues, *beside)}


@never_cache
def readyz(request: HttpRequest) -> JsonResponse:
    """`?queues=cpu,stream` leaves out one whose machine is often off."""
    queues = request.GET["queues"].replace(",", " ").split() if "queues" in request.GET else workers.QUEUES
    if not set(queues) <= set(workers.QUEUES):
        return JsonResponse({"detail": f"The queues are {', '.join(workers.QUEUES)}."}, status=400)
    ready = of_each_part(queues)
    return JsonResponse(ready, status=200 if all(ready.values()) else 503)


def _silent(queues: Collection[str]) -> list[str]:
    """The queues with no recent answer to a ping. A worker that is busy with a slice still has one."""
    dead, deadline = workers.silent(queues), time.monotonic() + PATIENCE_S
    while waiting := [
        queue for queue in queues if queue not in dead and not cache.has_key(f"round-trip:{queue}")
    ]:
        if time.monotonic() > deadline:
            break
        for queue in waiting:
            if cache.add(f"pinged:{queue}", True, PATIENCE_S):  # anyone may ask, however often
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
