from celery import Task, shared_task

from clips.tasks import run_stage
from species.birdsong import name_by_sound
from species.captioning import caption
from species.sight import name_by_sight


@shared_task(bind=True)
def sight(task: Task, stage_run_id: int) -> None:
    run_stage(task, stage_run_id, name_by_sight)


@shared_task(bind=True)
def birdsong(task: Task, stage_run_id: int) -> None:
    run_stage(task, stage_run_id, name_by_sound)


@shared_task(bind=True)
def captions(task: Task, stage_run_id: int) -> None:
    run_stage(task, stage_run_id, caption)
