from contextlib import suppress

from celery import shared_task
from celery.signals import heartbeat_sent
from django.conf import settings
from django.core.cache import cache
from filelock import Timeout

from clips.errors import Outage
from clips.storage import space
from wildlife_site.ops import fresh_start, totals, workers
from wildlife_site.ops.disk import audit, caches, retention

heartbeat_sent.connect(workers.note_heartbeat)


@shared_task(ignore_result=True)
def keep_house() -> None:
    with suppress(Outage, Timeout):
        fresh_start.carry_out()
    totals.recount_if_stale()


@shared_task(ignore_result=True)
def look_after_disk() -> None:
    with suppress(Outage):
        caches.drop_if_short()
        if cache.add("tidied-lately", True, settings.TIDY_S):
            retention.apply_rules()
            audit.remove_leftovers()
            space.note_reading()
