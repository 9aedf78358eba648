from contextlib import suppress

from celery import Task, current_app, shared_task

from clips.coordination.leases import Taken
from clips.durations import LONGEST_S
from clips.errors import Outage
from clips.pipeline.runner import run_as_task
from streaming.broadcast import copies
from streaming.compilation import jobs
from streaming.info_cards import making
from streaming.playout.worker import PlayoutStep

current_app.steps["worker"].add(PlayoutStep)


@shared_task(bind=True)
def broadcast(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, copies.make_copy)


@shared_task(ignore_result=True, time_limit=10 * LONGEST_S)
def compile_next() -> None:
    with suppress(Taken):
        jobs.make_next()


@shared_task(ignore_result=True)
def refresh_cards() -> None:
    with suppress(Taken, Outage):
        making.refresh()


@shared_task(ignore_result=True)
def wake_playout() -> None:
    PlayoutStep.wake.set()
