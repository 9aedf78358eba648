from contextlib import suppress

from celery import shared_task
from celery.signals import heartbeat_sent
from django.conf import settings
from django.core.cache import cache

from clips.coordination.leases import Taken
from clips.errors import Outage
from clips.storage import space
from wildlife_site.ops.disk import audit, caches, fresh_start, pruning, retention
from wildlife_site.ops.monitoring import health, totals
from wildlife_site.ops.supervisor import workers

heartbeat_sent.connect(workers.note_heartbeat)


@shared_task(ignore_result=True)
def fresh_start_and_totals() -> None:
    with suppress(Outage, Taken):
        fresh_start.carry_out()
    totals.recount_if_stale()


@shared_task(ignore_result=True)
def free_disk_space() -> None:
    with suppress(Outage):
        caches.drop_if_short()
        if cache.add("tidied-lately", True, settings.TIDY_S):
            retention.apply_rules()
            audit.remove_leftovers()
            space.note_reading()


@shared_task(ignore_result=True)
def prune() -> None:
    pruning.prune()


@shared_task(ignore_result=True)
def ping_queues() -> None:
    for queue in set(workers.QUEUES) - set(workers.unserved_queues()):
        health.ping(queue)


@shared_task(ignore_result=True)
def pong(queue: str) -> None:
    health.note_round_trip(queue)
