from contextlib import suppress

from celery import Task, shared_task

from clips.errors import Outage
from clips.pipeline.runner import run_as_task
from highlights import stage


@shared_task(bind=True)
def highlights(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, stage.make_highlights)


@shared_task(ignore_result=True)
def make_missing() -> None:
    with suppress(Outage):
        stage.make_missing()
