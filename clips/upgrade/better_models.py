"""Looks for better models in the background, and has the sound that a weaker one passed checked again."""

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
    _listen_again()


def fetch_all() -> None:
    for kind in Kind:
        choice.choose(kind, print, retry=True)
    _listen_again()


def fetch_listener() -> None:
    choice.choose(Kind.SOUND, print, retry=True)
    _listen_again()


def _listen_again() -> None:
    if listener := choice.chosen(Kind.SOUND):
        reruns.ask_for(_not_checked_by(listener), [Stage.SOUND])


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
