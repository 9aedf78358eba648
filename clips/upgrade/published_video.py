"""Searches the published video of a clip whose original is gone, and pulls the clip if anyone shows."""

import logging
import time
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet

from clips.corrections.masks import fixed_objects_of
from clips.detection.checker import Checker
from clips.detection.facts import tuning_of
from clips.detection.search import Search
from clips.detection.tracks import joined_and_tracked
from clips.editing import people, spans
from clips.editing.corrections import Action, spans_of
from clips.editing.findings import Scan, SeenBy
from clips.editing.mistaken_animals import taken_for_people
from clips.editing.spans import Span
from clips.editing.trails import SLACK_S
from clips.errors import BadFootage
from clips.inference.catalogue import Kind
from clips.inference.choice import model_for
from clips.media.probe import probe
from clips.models import Clip, Output
from clips.publishing import pulls
from clips.storage import store

logger = logging.getLogger(__name__)


def waiting() -> QuerySet[Clip]:
    return Clip.objects.filter(video_checked_s__isnull=False)


def check_some() -> None:
    """For one slice. A long video is carried on from where this stops."""
    deadline = time.monotonic() + settings.SLICE_S
    while time.monotonic() < deadline and (clip := waiting().order_by("pk").first()):
        reason, checked_s = "", None
        if video := clip.outputs.filter(kind=Output.Kind.VIDEO).first():
            try:
                with store.local_copy(video.key) as path:
                    reason, checked_s = _search(clip, path, deadline)
            except (BadFootage, OSError):
                reason = "It was pulled, as its video could not be checked for people."
        if reason:
            pulls.pull(clip.as_queryset())
            clip.as_queryset().update(reason=reason)
            logger.warning("Clip %s: %s", clip.pk, reason)
        clip.as_queryset().update(video_checked_s=None if reason else checked_s)


def _search(clip: Clip, path: Path, deadline: float) -> tuple[str, float | None]:
    """The reason to pull it, and how far the search got if it has not finished."""
    assert clip.edit_list
    media, tuning = probe(path), tuning_of(clip).model_copy(update={"cut_moving_vehicles": False})
    models = model_for(Kind.DETECTOR)[1], model_for(Kind.WITNESS)[1]
    checker = Checker(media, *models, fixed_objects_of(clip.camera))
    rest = Span(clip.video_checked_s or 0, media.duration_s)
    Search(checker, Scan(), tuning).run(path, [rest], lambda _: time.monotonic() > deadline)
    scan = joined_and_tracked([checker.scan])
    exemptions = people.Exemptions(
        taken_for_people(scan, tuning), (), clip.camera.masks.as_values().fixed_objects
    )
    # An operator has watched these stretches, and said that the detector was wrong.
    overruled = clip.edit_list.timeline.spans_to_cut(spans_of(clip.decisions.corrections(), Action.NO_PERSON))
    for claim in people.claims(scan, tuning, exemptions):
        when = claim.trail.span
        if claim.seen_by != SeenBy.DETECTOR or spans.subtract([when], spans.pad(overruled, SLACK_S, SLACK_S)):
            return f"It was pulled, as a person may show {when.start:.0f} s into its published video.", None
    left = spans.subtract([rest], scan.searched)
    return "", left[0].start if left else None
