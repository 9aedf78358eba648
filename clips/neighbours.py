"""Carries the buffer around a person into the same camera's adjoining files."""

from collections.abc import Iterator
from datetime import timedelta

from clips import evidence, pipeline
from clips.editing import people
from clips.editing.corrections import Action, trails_of
from clips.editing.spans import Span
from clips.errors import Outage
from clips.media.probe import MAX_DURATION_S
from clips.models import Clip, StageRun
from clips.sources.recording_time import TimeSource
from clips.stages import Stage
from clips.storage import door
from clips.tuning import Tuning

# An unreadable file was recording for a moment at least.
UNREADABLE_S = 0.1


def people_next_door(clip: Clip, tuning: Tuning) -> list[Span]:
    """When people are seen in the adjoining files, in this clip's source time."""
    seen = []
    for other, extent in _adjoining(clip, tuning):
        if other.stage_runs.unfinished().filter(stage=Stage.GATE).exists():
            raise Outage(f"Waiting for the adjoining file {other.name} to be checked for people.")
        scan = evidence.scan_of(other)
        excuses = people.Excuses(
            overruled=trails_of(other.decisions.corrections(), Action.NO_PERSON),
            fixed_objects=clip.camera.masks.as_values().fixed_objects,
        )
        # A file that could not be examined may show anyone.
        there = people.seen(scan, tuning, excuses) if scan.checks else [Span(0, extent.length)]
        seen += [span.shifted(extent.start) for span in there]
    return seen


def take_back_around(clip: Clip) -> None:
    """Withdraw the clips that adjoin one whose people may change. Their plans wait for its gate."""
    for other, _ in _adjoining(clip, clip.area.tuning()):
        yet_to_plan = other.stage_runs.filter(stage=Stage.PLAN, state=StageRun.State.PENDING).exists()
        is_out = door.publishable().filter(pk=other.pk).exists()
        if other.status != Clip.Status.FAILED and (is_out or not yet_to_plan):
            pipeline.start(other, [Stage.PLAN])


def _reach_s(tuning: Tuning) -> float:
    return 2 * tuning.person_buffer_s + tuning.person_bridge_s


def _adjoining(clip: Clip, tuning: Tuning) -> Iterator[tuple[Clip, Span]]:
    """Each with its extent in `clip`'s source time. A file's own time is too rough to go by."""
    if clip.time_source == TimeSource.FILE:
        return
    own, reach_s = Span(0, clip.duration_s or 0), _reach_s(tuning)
    earliest = clip.recorded_at - timedelta(seconds=MAX_DURATION_S + reach_s)
    latest = clip.recorded_at + timedelta(seconds=own.end + reach_s)
    nearby = clip.camera.clips.filter(recorded_at__range=(earliest, latest)).exclude(pk=clip.pk)
    for other in nearby.exclude(time_source=TimeSource.FILE).defer("edit_list_json", "media_json"):
        extent = Span(0, other.duration_s or UNREADABLE_S).shifted(
            other.recorded_at.timestamp() - clip.recorded_at.timestamp()
        )
        # Files that start together are copies, or come from a clock that is reset for each.
        if extent.start and extent.overlap(own) > -reach_s:
            yield other, extent
