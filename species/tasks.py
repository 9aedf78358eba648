from contextlib import suppress

from celery import Task, shared_task

from clips.errors import ModelUnavailable, Outage
from clips.pipeline.runner import run_as_task
from species.captions.stage import caption
from species.naming import learning
from species.naming.birdsong import name_by_sound
from species.naming.sight import name_by_sight
from species.sightings import pictures
from species.taxonomy import expected_birds


@shared_task(bind=True)
def sight(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, name_by_sight)


@shared_task(bind=True)
def birdsong(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, name_by_sound)


@shared_task(bind=True)
def captions(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, caption)


@shared_task(bind=True)
def events(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, pictures.make_pictures_and_announce)


@shared_task(ignore_result=True)
def re_embed() -> None:
    with suppress(Outage, ModelUnavailable):  # the stages that it holds up report it
        learning.re_embed()


@shared_task(ignore_result=True)
def find_expected_birds() -> None:
    with suppress(Outage, ModelUnavailable):
        expected_birds.work_out()
