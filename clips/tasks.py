"""Celery entry points. Each takes the id of a row, and may be delivered twice."""

from contextlib import suppress
from datetime import datetime

from celery import Task, shared_task
from django.core.cache import cache
from filelock import Timeout

from clips.corrections import previews
from clips.errors import ModelUnavailable, Outage
from clips.inference import choice
from clips.inference.catalogue import Kind
from clips.models import Clip
from clips.pipeline import recovery
from clips.pipeline.runner import run_as_task
from clips.sources.live import motion_frames
from clips.stages.gate import find_animals_and_people
from clips.stages.intake import read_file_facts
from clips.stages.plan import make_edit_list
from clips.stages.render import render_clip
from clips.stages.sound import find_unwanted_sound
from clips.upgrade import published_video


@shared_task(bind=True)
def intake(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, read_file_facts)


@shared_task(bind=True)
def gate(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, find_animals_and_people)


@shared_task(bind=True)
def sound(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, find_unwanted_sound)


@shared_task(bind=True)
def plan(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, make_edit_list)


@shared_task(bind=True)
def render(task: Task, stage_run_id: int) -> None:
    run_as_task(task, stage_run_id, render_clip)


@shared_task(ignore_result=True)
def queue_marker(queue: str, priority: int, sent_at: datetime) -> None:
    recovery.marker_arrived(queue, priority, sent_at)


@shared_task(ignore_result=True)
def check_published_videos() -> None:
    with suppress(Outage, ModelUnavailable):  # the stages that it holds up report it
        published_video.check_some()


@shared_task(ignore_result=True)
def check_motion_frames() -> None:
    motion_frames.check_waiting()


@shared_task(ignore_result=True)
def fetch_better_models() -> None:
    try:
        for kind in Kind:
            choice.choose(kind, print, retry=True)
    finally:
        cache.delete(choice.FETCHING)


@shared_task(ignore_result=True)
def fetch_better_listener() -> None:
    with suppress(ModelUnavailable):  # the stages that it holds up report it
        choice.choose(Kind.SOUND, print, retry=True)


@shared_task(ignore_result=True)
def check_gpu() -> None:
    with suppress(ModelUnavailable):
        choice.report_on_gpu()


@shared_task(ignore_result=True)
def make_viewing_copy(clip_id: int) -> None:
    with suppress(Timeout, Clip.DoesNotExist):  # the page that wants it asks again
        previews.make_viewing_copy(Clip.objects.get(pk=clip_id))
