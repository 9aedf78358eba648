from contextlib import suppress

from celery import shared_task
from celery.signals import heartbeat_sent
from filelock import Timeout

from clips.errors import Outage
from wildlife_site.ops import fresh_start, totals, workers

heartbeat_sent.connect(workers.note_heartbeat)


@shared_task(ignore_result=True)
def keep_house() -> None:
    with suppress(Outage, Timeout):
        fresh_start.carry_out()
    totals.recount_if_stale()
