"""Carries the buffer around a person into the same camera's adjoining files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from clips import evidence, pipeline
from clips.editing import people, spans
from clips.editing.corrections import Action, spans_of, trails_of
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


@dataclass
class NextDoor:
    """What is known of the adjoining files, in this clip's source time."""

    people: list[Span] = field(default_factory=list)
    gaps: list[tuple[Clip, Span, list[Span]]] = field(
        default_factory=list
    )  # a file, its extent, its unsearched

    @property
    def unsearched(self) -> list[Span]:
        return [span for _, _, unsearched in self.gaps for span in unsearched]

    def have_searched(self, needed: list[Span]) -> None:
        """Raises Outage if any of `needed` has first to be searched there."""
        for other, extent, unsearched in self.gaps:
            if (more := spans.intersect(unsearched, needed)) and other.has_original:
                # A little more, so that rounding between the two clocks leaves no sliver.
                pipeline.search(other, spans.pad((span.shifted(-extent.start) for span in more), 0.1, 0.1))
                raise _waiting_for(other)


def next_door(clip: Clip, tuning: Tuning) -> NextDoor:
    found = NextDoor()
    for other, extent in _adjoining(clip, tuning):
        decided = other.decisions.corrections()
        found.people += [span.shifted(extent.start) for span in spans_of(decided, Action.PERSON)]
        if _sees_for_itself(clip, other, tuning):
            continue
        if other.stage_runs.unfinished().filter(stage=Stage.GATE).exists():
            raise _waiting_for(other)
        scan, whole = evidence.scan_of(other), [Span(0, extent.length)]
        excuses = people.Excuses(
            overruled=trails_of(decided, Action.NO_PERSON),
            fixed_objects=clip.camera.masks.as_values().fixed_objects,
        )
        # A file that could not be examined may show anyone.
        there = people.seen(scan, tuning, excuses) if scan.checks else whole
        found.people += [span.shifted(extent.start) for span in there]
        if scan.checks and other.status != Clip.Status.FAILED:
            found.gaps.append(
                (other, extent, [span.shifted(extent.start) for span in spans.subtract(whole, scan.searched)])
            )
        else:
            found.people += [span.shifted(extent.start) for span in spans.subtract(whole, scan.searched)]
    return found


def _waiting_for(other: Clip) -> Outage:
    return Outage(f"Waiting for the adjoining file {other.name} to be checked for people.")


def take_back_around(clip: Clip, *, by_operator: bool = False) -> None:
    """Withdraw the clips that adjoin one whose people may change. Their plans wait for its gate."""
    tuning = clip.area.tuning()
    for other, _ in _adjoining(clip, tuning):
        if _sees_for_itself(other, clip, tuning) and not by_operator:
            continue
        yet_to_plan = other.stage_runs.filter(stage=Stage.PLAN, state=StageRun.State.PENDING).exists()
        is_out = door.publishable().filter(pk=other.pk).exists()
        if other.status != Clip.Status.FAILED and (is_out or not yet_to_plan):
            pipeline.start(other, [Stage.PLAN])


def _sees_for_itself(clip: Clip, other: Clip, tuning: Tuning) -> bool:
    """Its lead on that side holds all of the other's footage that could matter."""
    starts = [one.recorded_at + timedelta(seconds=one.lead_in_s) for one in (other, clip)]
    lead_s = clip.lead_in_s if starts[0] < starts[1] else clip.lead_out_s
    return other.time_source == TimeSource.LIVE and lead_s >= tuning.person_reach_s


def _adjoining(clip: Clip, tuning: Tuning) -> Iterator[tuple[Clip, Span]]:
    """Each with its extent in `clip`'s source time. A file's own time is too rough to go by."""
    if clip.time_source == TimeSource.FILE:
        return
    own, reach_s = Span(0, clip.duration_s or 0), tuning.person_reach_s
    earliest = clip.recorded_at - timedelta(seconds=MAX_DURATION_S + reach_s)
    latest = clip.recorded_at + timedelta(seconds=own.end + reach_s)
    nearby = clip.camera.clips.filter(recorded_at__range=(earliest, latest)).exclude(pk=clip.pk)
    for other in nearby.exclude(time_source=TimeSource.FILE).defer("edit_list_json", "media_json"):
        extent = Span(0, other.duration_s or UNREADABLE_S).shifted(
            other.recorded_at.timestamp() - clip.recorded_at.timestamp()
        )
        # Files that start together are copies, or come from a clock that is reset for each.
        if (extent.start or clip.time_source == TimeSource.LIVE) and extent.overlap(own) > -reach_s:
            yield other, extent
