"""Looks for better models in the background, and has the sound that a weaker one passed checked again."""

import time

from django.db.models import Exists, OuterRef

from clips.audio.listening import ListenedBy
from clips.editing.findings import Listening
from clips.inference import choice
from clips.inference.catalogue import Kind, ModelSpec
from clips.models import Clip, Evidence, Job
from clips.models.footage import ClipQuerySet
from clips.models.stages import Stage
from clips.pipeline import jobs, reruns

EVERY_S = 3600


def follow_up() -> None:
    jobs.ask_for(Job.Kind.GPU_CHECK)
    if (listener := choice.chosen(Kind.SOUND)) and listener.stand_in:
        jobs.ask_for(Job.Kind.BETTER_LISTENER)


def fetch_all() -> None:
    for kind in Kind:
        choice.choose(kind, print, retry=True)


class ListeningAgain:
    """Searching the archive is slow, so it is done when the listener changes, and otherwise hourly."""

    def __init__(self) -> None:
        self._edition, self._due_at = "", 0.0

    def step(self) -> None:
        listener = choice.chosen(Kind.SOUND)
        if listener and (listener.edition != self._edition or time.monotonic() > self._due_at):
            reruns.ask_for(_not_checked_by(listener), [Stage.SOUND])
            self._edition, self._due_at = listener.edition, time.monotonic() + EVERY_S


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
