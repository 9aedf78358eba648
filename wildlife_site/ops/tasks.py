from celery import current_app, shared_task
from celery.signals import heartbeat_sent

from wildlife_site.ops.monitoring import readiness
from wildlife_site.ops.supervisor import workers
from wildlife_site.ops.supervisor.idle_workers import FreeIdleMemory

heartbeat_sent.connect(workers.note_heartbeat)
current_app.steps["worker"].add(FreeIdleMemory)


@shared_task(ignore_result=True)
def pong(queue: str) -> None:
    readiness.note_round_trip(queue)
