from contextlib import suppress

from celery import Task, shared_task
from django.conf import settings

from clips.errors import ModelUnavailable, Outage
from clips.stages import Priority
from clips.tasks import run_stage
from species import learning, pictures, translations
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


@shared_task(bind=True)
def events(task: Task, stage_run_id: int) -> None:
    run_stage(task, stage_run_id, pictures.announce)


@shared_task(ignore_result=True)
def keep_up() -> None:
    translations.fetch_missing()
    if learning.outdated().exists():
        re_embed.apply_async(queue="gpu", priority=Priority.STARTED, expires=settings.TIDY_S)


@shared_task(ignore_result=True)
def re_embed() -> None:
    with suppress(Outage, ModelUnavailable):  # the stages that it holds up report it
        learning.re_embed()
