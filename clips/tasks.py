"""Celery entry points. Each takes the id of a row, and may be delivered twice."""

from collections.abc import Callable
from contextlib import suppress

from celery import Task, shared_task
from celery.exceptions import Ignore
from django.core.cache import cache
from filelock import Timeout

from clips import planning, previews, rendering, upgrade
from clips.audio.stage import find_unwanted_sound
from clips.errors import Outage
from clips.gate.stage import examine
from clips.inference import choice
from clips.inference.catalogue import Kind
from clips.models import Clip
from clips.sources.live import glimpses
from clips.sources.stage import identify
from clips.stages import Priority
from clips.sweep import sweep as sweep_once
from clips.work import Result, Work, perform


def run_stage(task: Task, stage_run_id: int, stage: Callable[[Work], None]) -> None:
    match perform(stage_run_id, stage):
        case Result.MORE:
            # The next slice keeps this one's place in the chain or chord.
            priority = min((task.request.delivery_info or {}).get("priority") or 0, Priority.STARTED)
            task.signature_from_request(priority=priority).apply_async()
            raise Ignore
        case Result.STOP:
            raise Ignore


@shared_task(bind=True)
def intake(task: Task, stage_run_id: int) -> None:
    run_stage(task, stage_run_id, identify)


@shared_task(bind=True)
def gate(task: Task, stage_run_id: int) -> None:
    run_stage(task, stage_run_id, examine)


@shared_task(bind=True)
def sound(task: Task, stage_run_id: int) -> None:
    run_stage(task, stage_run_id, find_unwanted_sound)


@shared_task(bind=True)
def plan(task: Task, stage_run_id: int) -> None:
    run_stage(task, stage_run_id, planning.plan)


@shared_task(bind=True)
def render(task: Task, stage_run_id: int) -> None:
    run_stage(task, stage_run_id, rendering.render)


@shared_task(ignore_result=True)
def sweep() -> None:
    with suppress(Outage):  # the stages that it holds up report it
        sweep_once()


@shared_task(ignore_result=True)
def check_upgraded_clips() -> None:
    upgrade.check_some()


@shared_task(ignore_result=True)
def look_at_cameras() -> None:
    glimpses.take_turn()


@shared_task(ignore_result=True)
def fetch_better_models() -> None:
    try:
        for kind in Kind:
            choice.choose(kind, print, retry=True)
    finally:
        cache.delete(choice.FETCHING)


@shared_task(ignore_result=True)
def make_viewing_copy(clip_id: int) -> None:
    with suppress(Timeout, Clip.DoesNotExist):  # the page that wants it asks again
        previews.make_viewing_copy(Clip.objects.get(pk=clip_id))
