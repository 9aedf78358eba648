"""Looks for better models in the background, and has the sound that a weaker one passed checked again."""

from celery import current_app
from django.db.models import Exists, OuterRef

from clips.audio.listening import ListenedBy
from clips.coordination import pacing
from clips.editing.findings import Listening
from clips.inference import choice
from clips.inference.catalogue import Kind, ModelSpec
from clips.models import Clip, Evidence
from clips.models.footage import ClipQuerySet
from clips.models.stages import Priority, Stage

EVERY_S = 3600


def follow_up() -> None:
    """Call it often. It does each thing at once after a start, and then hourly."""
    if pacing.take_turn("checking-the-gpu", EVERY_S):
        _ask("clips.tasks.check_gpu", "gpu")
    if not (listener := choice.chosen(Kind.SOUND)):
        return
    if listener.stand_in and pacing.take_turn("fetching-a-listener", EVERY_S):
        _ask("clips.tasks.fetch_better_listener", "cpu")
    if pacing.take_turn(f"listening-again:{listener.edition}", EVERY_S):
        _not_checked_by(listener).rerun_later([Stage.SOUND])


def _ask(task: str, queue: str) -> None:
    current_app.send_task(task, queue=queue, priority=Priority.STARTED, expires=EVERY_S, ignore_result=True)


def _not_checked_by(listener: ModelSpec) -> ClipQuerySet:
    """The published clips whose sound was passed by another listener, or by this one at its older levels."""
    of_sound = Evidence.objects.filter(stage_run__clip=OuterRef("pk"), stage_run__stage=Stage.SOUND)
    # A clip with no sound needed no model, so it names none.
    listened = of_sound.filter(kind=Listening.__name__).exclude(stage_run__model_name="")
    current = (
        of_sound.filter(kind=ListenedBy.__name__, data__edition=listener.edition)
        if listener.revision
        else listened.filter(stage_run__model_name=listener.name)
    )
    return Clip.objects.filter(
        Exists(listened), ~Exists(current), status=Clip.Status.READY, original_deleted_at=None
    )
