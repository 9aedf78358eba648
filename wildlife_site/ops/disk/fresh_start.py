"""Reset and Erase. Everything is paused first, and nothing is deleted until all that was writing has stopped.

Each step can be repeated, so a worker that dies midway leaves the rest to the next.
"""

from django.db import transaction
from django.utils import timezone

from clips.coordination import leases
from clips.corrections import previews
from clips.detection import earlier_people
from clips.models import (
    Arrival,
    Camera,
    CameraPeriod,
    CardImport,
    Clip,
    Discard,
    Event,
    Mask,
    Output,
    Pause,
    Rerun,
    StageRun,
)
from clips.models.footage import ClipQuerySet
from clips.models.stages import Stage
from clips.publishing import safeguards
from clips.storage import discard_cache, originals, store
from clips.storage.writing import is_anyone_writing
from highlights.models import Highlight
from highlights.posting import orders
from species.models import CutSighting, Sighting, Species
from streaming.compilation import service
from streaming.models import (
    Airing,
    AirRequest,
    BroadcastCopy,
    Compilation,
    CompilationJob,
    PlannedRerun,
    StreamSession,
)
from streaming.standby import own_video
from wildlife_site.ops.models import CachedTotals, FreshStart

DERIVED_FOLDERS = ("clips", "evidence", "broadcast", previews.FOLDER)


@transaction.atomic
def ask_for(*, erase: bool) -> bool:
    """False if one is already under way."""
    Pause.objects.get_or_create(stage=Pause.EVERYTHING)
    return FreshStart.objects.get_or_create(pk=1, defaults={"erases_footage": erase})[1]


def carry_out() -> None:
    """Does nothing until it is safe to. Call it again and again."""
    if not FreshStart.objects.exists():
        return
    with leases.exclusive("fresh-start"):
        asked = FreshStart.objects.first()
        if not asked or StageRun.objects.filter(state=StageRun.State.RUNNING).exists() or is_anyone_writing():
            return
        if asked.erases_footage:
            _erase()
        else:
            _reset()
        with transaction.atomic():
            for model in (CachedTotals, CompilationJob, AirRequest, PlannedRerun, Airing):
                model.objects.all().delete()
            StreamSession.objects.exclude(ended_at=None).delete()
            Camera.objects.update(false_person_json=None)
            Mask.objects.filter(kind=Mask.Kind.SUGGESTED).delete()
            StageRun.objects.unfinished().update(sent_at=None)
            Pause.objects.filter(stage=Pause.EVERYTHING).delete()
            asked.delete()


def _reset() -> None:
    for batch in Clip.objects.all().in_batches():
        # Once an original is gone or damaged, its published clip is the only copy, and is kept.
        with_originals = batch.filter(original_deleted_at=None, superseded_by=None)
        clip_ids = [
            clip.pk for clip in with_originals if not clip.outputs.exists() or originals.is_intact(clip)
        ]
        highlight_keys = [
            key for highlight in Highlight.objects.filter(clip__in=clip_ids) for key in highlight.keys
        ]
        Output.objects.filter(clip__in=clip_ids).update(withdrawn=True)
        for key in highlight_keys:
            store.delete(key)
        for clip in Clip.objects.filter(pk__in=clip_ids, people_s__gt=0):
            earlier_people.keep(clip)
        _forget_results(Clip.objects.filter(pk__in=clip_ids))
        for folder in (store.folder_for(kind, pk) for kind in DERIVED_FOLDERS for pk in clip_ids):
            store.delete_folder(folder)
    _delete_compilations()


@transaction.atomic
def _forget_results(clips: ClipQuerySet) -> None:
    for model in (StageRun, Output, Highlight, BroadcastCopy, Rerun, CutSighting):
        model.objects.filter(clip__in=clips).delete()
    # They keep their ids, and come back when the clip has run.
    Sighting.objects.current().filter(clip__in=clips).update(withdrawn_at=timezone.now())
    Sighting.objects.filter(clip__in=clips).update(picture_keys=[], pictures_revision=None)
    clips.update(
        status=Clip.Status.PROCESSING,
        reason="",
        still_json=[],
        question="",
        second_look="",
        **dict.fromkeys(("edit_list_json", "main_claim_json", "aired_at", "used_at")),
        **dict.fromkeys(("kept_s", "animal_s", "people_s", "shaky_s", "animal_cut_for_people_s"), 0),
    )
    clips.rerun_later([Stage.INTAKE], recut=True)


def _erase() -> None:
    orders.forget_finished()
    Output.objects.update(withdrawn=True)
    _delete_compilations()
    for batch in Clip.objects.all().in_batches():
        batch.delete()
    Arrival.objects.all().delete()
    Discard.objects.all().delete()
    CameraPeriod.objects.all().delete()
    CardImport.objects.exclude(finished_at=None).delete()
    Event.objects.all().delete()
    Species.objects.all().delete()
    own_video.check_again()  # a check that is under way loses its files
    for folder in (
        *DERIVED_FOLDERS,
        discard_cache.FOLDER,
        "highlights",
        "originals",
        f"{store.SAFEGUARDS}/{safeguards.FOLDER}",
    ):
        store.delete_folder(folder)


def _delete_compilations() -> None:
    for compilation in Compilation.objects.all():
        service.delete(compilation)
