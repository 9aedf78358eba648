"""Searches the published video of a clip whose original is gone, and pulls the clip if anyone shows."""

import logging
import time
from pathlib import Path

from django.db.models import QuerySet

from clips.detection import views
from clips.detection.checker import Checker
from clips.detection.examination import Examination
from clips.detection.facts import tuning_of
from clips.detection.scenery import Scenery
from clips.detection.tracks import joined_and_tracked
from clips.editing import spans
from clips.editing.corrections import Action, spans_of
from clips.editing.findings import Scan, SearchState, SeenBy
from clips.editing.mistaken_animals import taken_for_people
from clips.editing.people import People
from clips.editing.spans import Span
from clips.editing.trails import SLACK_S
from clips.errors import BadFootage
from clips.inference.choice import gate_models
from clips.media.probe import probe
from clips.models import Clip, Output
from clips.pipeline import slices
from clips.publishing import pulls
from clips.storage import store

logger = logging.getLogger(__name__)


def waiting() -> QuerySet[Clip]:
    return Clip.objects.filter(video_checked_s__isnull=False)


def check_some() -> None:
    """Searches for the length of one slice. The next call carries on from where this stops."""
    deadline = time.monotonic() + slices.on_the_gpu_s()
    while time.monotonic() < deadline and (clip := waiting().order_by("pk").first()):
        reason, checked_s = "", None
        if video := clip.outputs.filter(kind=Output.Kind.VIDEO).first():
            try:
                with store.local_copy(video.key) as path:
                    reason, checked_s = _search(clip, path, deadline)
            except (BadFootage, OSError):
                reason = "It was taken down, as its video could not be checked for people."
        if reason:
            pulls.pull(clip.as_queryset())
            clip.as_queryset().update(reason=reason)
            logger.warning("Clip %s: %s", clip.pk, reason)
        clip.as_queryset().update(video_checked_s=None if reason else checked_s)


def _search(clip: Clip, path: Path, deadline: float) -> tuple[str, float | None]:
    """The reason to pull it, and how far the search got if it has not finished."""
    assert clip.edit_list
    media, tuning = probe(path), tuning_of(clip).model_copy(update={"cut_moving_vehicles": False})
    checker, scenery = Checker(media, gate_models(), tuning), Scenery(views.marked_on(clip.camera))
    rest = Span(clip.video_checked_s or 0, media.duration_s)

    def should_pause(progress: float) -> bool:
        return time.monotonic() > deadline and len(examination.scan.checks) > 1  # or it would get no further

    examination = Examination(path, checker, [], should_pause, lambda outline: scenery)
    examination.search(Scan(), SearchState((rest,)))

    scan, marked = joined_and_tracked([examination.scan]), clip.camera.masks.as_values().fixed_objects
    people = People(scan, animals=taken_for_people(scan, tuning), fixed_objects=marked)
    # An operator has watched these stretches, and said that the detector was wrong.
    overruled = clip.edit_list.timeline.spans_to_cut(spans_of(clip.decisions.corrections(), Action.NO_PERSON))
    for claim in people.claims(tuning):
        when = claim.trail.span
        if claim.seen_by != SeenBy.DETECTOR or spans.subtract([when], spans.pad(overruled, SLACK_S, SLACK_S)):
            return (
                f"It was taken down, as a person may show {when.start:.0f} s into its published video.",
                None,
            )
    left = spans.subtract([rest], scan.searched)
    return "", left[0].start if left else None
