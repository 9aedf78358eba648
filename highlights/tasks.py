from celery import Task, shared_task

from clips.pipeline.runner import run_as_task
from highlights import stage


@shared_task(bind=True)
def highlights(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, stage.make_highlights)
