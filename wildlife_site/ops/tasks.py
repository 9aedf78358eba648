from celery import shared_task
from celery.signals import heartbeat_sent

from wildlife_site.ops.monitoring import readiness
from wildlife_site.ops.supervisor import workers

heartbeat_sent.connect(workers.note_heartbeat)


@shared_task(ignore_result=True)
def pong(queue: str) -> None:
    readiness.note_round_trip(queue)
