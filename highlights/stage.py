"""The highlights stage: brings a clip's highlights into line with the rules, one render to a slice."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils.text import slugify
from filelock import FileLock, Timeout

from clips.coordination import leases
from clips.coordination.leases import Lease
from clips.editing.tuning import Tuning
from clips.errors import Outage
from clips.fingerprints import fingerprint
from clips.models import Clip, Output, StageRun
from clips.models.outputs import Place
from clips.models.stages import Priority, Stage
from clips.pipeline import dispatch
from clips.pipeline.attempts import LeaseLost
from clips.pipeline.runner import Work
from clips.storage import store
from highlights import files, selection, wording
from highlights.models import FILES, Highlight
from highlights.rules import Moment
from species.sightings import never_aired
from streaming.graphics import labels
from streaming.graphics.branding import Branding
from streaming.models import Channel

REMADE_AT_ONCE = 20


def make_highlights(work: Work) -> None:
    clip, tuning = work.clip, work.tuning
    wanted = _wanted(clip, tuning)
    # The policy is not asked here: a pulled clip keeps its highlights, in private storage.
    keys = dict(clip.outputs.filter(revision=clip.revision).values_list("kind", "key"))
    video_key, branding = keys.get(Output.Kind.VIDEO), Branding.of(Channel.load())
    labelling = labels.of(clip, branding) if wanted and tuning.highlight_captions else None
    common = video_key, labelling and labelling.labels, tuning.vertical_highlights, str(clip.local_time)
    sources = {
        folder: fingerprint((moment, wording.title(clip, moment), common))
        for folder, moment in wanted.items()
    }
    _match_rows(clip, wanted, sources)

    unmade = clip.highlights.filter(revision=None, clip__in=never_aired.airable().filter(pk=clip.pk)).first()
    if unmade and video_key:
        with _only_render(), store.local_copy(video_key) as video:
            files.render(
                files.Source(clip, video, branding, labelling, tuning), wanted[unmade.folder], work.scratch
            )
        staging = f"{store.folder_for('evidence', clip.pk)}/highlight-{work.stage_run.lease}"
        made = [name for name in FILES if (work.scratch / name).exists()]
        for name in made:
            store.put(f"{staging}-{name}", work.scratch / name)
        with _placing(work, unmade, staging, made), work.pausing(work.stage_run.checkpoint + 1):
            about = files.metadata(clip, wanted[unmade.folder])
            clip.highlights.filter(pk=unmade.pk).update(
                revision=clip.revision,
                place=Place.PRIVATE,
                title=about["title"],
                description=about["description"],
                has_vertical=tuning.vertical_highlights,
            )
        return

    # An earlier sighting may have come in meanwhile, and its clip leaves us to notice that.
    with (
        transaction.atomic(),
        work.finishing() if _wanted(clip, tuning) == wanted else work.pausing(work.stage_run.checkpoint + 1),
    ):
        for later in selection.possibly_affected_by(clip, tuning):
            rejudge(later, Priority.BACKLOG)


def make_missing() -> None:
    """Asks for the highlights that were not rendered because their clip could not go out at the time."""
    waiting = never_aired.airable().at_rest().filter(highlights__isnull=False, highlights__revision=None)
    for clip in waiting.distinct()[:REMADE_AT_ONCE]:
        latest = clip.stage_runs.filter(stage=Stage.HIGHLIGHTS).last()
        if not (latest and latest.state == StageRun.State.FAILED):
            dispatch.start(clip, [Stage.HIGHLIGHTS])


@contextmanager
def _placing(work: Work, highlight: Highlight, staging: str, names: list[str]) -> Iterator[None]:
    """Moves its files into place, for the block to record.

    A highlight's keys do not change when it is made again. So workers take turns, and one that has lost its
    stage's lease moves nothing over the newer files.
    """
    with leases.exclusive("placing-highlights", wait_s=leases.RENEW_S):
        if not Lease.on(work.stage_run).renew():
            raise LeaseLost
        for name in names:
            store.move(f"{staging}-{name}", highlight.key_of(name))
        try:
            yield
        except LeaseLost:
            for name in names:
                store.delete(highlight.key_of(name))
            raise


@contextmanager
def _only_render() -> Iterator[None]:
    """One at a time, so that a worker is always free for the clips and copies that the channel needs."""
    try:
        with FileLock(settings.HOME / "run" / "highlight.lock", blocking=False):
            yield
    except Timeout:
        raise Outage("Waiting for another highlight to be rendered.") from None


def _wanted(clip: Clip, tuning: Tuning) -> dict[str, Moment]:
    """The clip's highlights by folder. A folder's name does not depend on the order of arrival."""
    label = f"{slugify(Path(clip.name).stem)[:40] or 'clip'}-{clip.sha256[:8]}"
    wanted, counts = {}, Counter[str]()
    for moment in selection.moments_of(clip, tuning):
        folder = f"highlights/{clip.local_time:%Y-%m-%d}/{slugify(moment.name)[:60] or 'wildlife'}_{label}"
        counts[folder] += 1
        wanted[folder if counts[folder] == 1 else f"{folder}_{counts[folder]}"] = moment
    return wanted


def _match_rows(clip: Clip, wanted: dict[str, Moment], sources: dict[str, str]) -> None:
    for highlight in clip.highlights.all():
        if highlight.made_from != sources.get(highlight.folder) or not store.exists(highlight.keys[0]):
            _remove_files(highlight)
    with transaction.atomic():
        if clip.highlights.exclude(folder__in=wanted).delete()[0]:
            clip.as_queryset().spare()  # its highlight kept retention rules off it until now
        for folder, moment in wanted.items():
            facts = {"name": moment.name, "reasons": moment.reasons, "made_from": sources[folder]}
            times = {"source_start_s": round(moment.span.start, 2), "source_end_s": round(moment.span.end, 2)}
            edit = {"edit_id": moment.edit and moment.edit.pk}
            clip.highlights.update_or_create(folder=folder, defaults={**facts, **times, **edit})


def _remove_files(highlight: Highlight) -> None:
    """The files are deleted before the row is changed, so that a crash leaves none behind."""
    for key in highlight.keys:
        store.delete(key)
    Highlight.objects.filter(pk=highlight.pk).update(revision=None)


def rejudge(clip: Clip, priority: Priority = Priority.URGENT) -> None:
    """Runs the stage again if the rules now give the clip other highlights than it has."""
    if (
        clip.status == Clip.Status.FAILED
        or clip.stage_runs.unfinished().filter(stage=Stage.HIGHLIGHTS).exists()
    ):
        return
    has = {highlight.folder: highlight.reasons for highlight in clip.highlights.all()}
    if has != {folder: list(moment.reasons) for folder, moment in _wanted(clip, clip.area.tuning()).items()}:
        dispatch.start(clip, [Stage.HIGHLIGHTS], priority=priority)
