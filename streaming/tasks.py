from contextlib import suppress

from celery import Task, current_app, shared_task

from clips.errors import Outage
from clips.leases import Taken
from clips.stages import Priority
from clips.tasks import run_stage
from streaming import copies
from streaming.compilation import jobs
from streaming.compilation.duration import LONGEST_S
from streaming.playout.step import PlayoutStep
from streaming.standby import own

current_app.steps["worker"].add(PlayoutStep)


@shared_task(bind=True)
def broadcast(task: Task, stage_run_id: int) -> None:
    run_stage(task, stage_run_id, copies.make_copy)


@shared_task(ignore_result=True)
def restock() -> None:
    with suppress(Outage):
        copies.restock()
    if own.needs_check():
        check_standby.apply_async(queue="gpu", priority=Priority.URGENT, expires=300)


@shared_task(ignore_result=True)
def check_standby() -> None:
    own.check()


@shared_task(ignore_result=True, time_limit=10 * LONGEST_S)
def compile_next() -> None:
    with suppress(Taken):
        jobs.make_next()


@shared_task(ignore_result=True)
def steer() -> None:
    PlayoutStep.wake.set()
