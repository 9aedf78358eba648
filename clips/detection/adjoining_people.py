"""Carries the buffer around a person into the same camera's adjoining files."""

from dataclasses import dataclass, field
from datetime import timedelta

from clips.detection import scans
from clips.detection.adjoining_files import Neighbours, are_numbered_alike
from clips.detection.facts import facts_for_the_gate
from clips.editing import people, spans
from clips.editing.corrections import Action, spans_of
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.media.recording_time import TimeSource
from clips.models import Clip, StageRun
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import policy
from clips.storage.originals import has_original

# This much more is searched, since two files' times are rounded differently.
ROUNDING_S = 0.1


@dataclass
class AdjoiningPeople:
    """What is known of the adjoining files, in seconds from this clip's start."""

    people: list[Span] = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)  # by id, of the files whose people reach this one
    # Each file, with its start and the parts of it that have not been searched.
    gaps: list[tuple[Clip, float, list[Span]]] = field(default_factory=list)
    unexamined: Clip | None = None  # until its gate is done, nothing is known

    @property
    def unsearched(self) -> list[Span]:
        return [span for _, _, unsearched in self.gaps for span in unsearched]

    def to_search(self, needed: list[Span], tuning: Tuning) -> tuple[Clip, list[Span]] | None:
        """An adjoining file that `needed` reaches, with the parts of it to search, in its source time."""
        for other, start_s, unsearched in self.gaps:
            if (more := spans.intersect(unsearched, needed)) and has_original(other):
                return other, _widened([span.shifted(-start_s) for span in more], other, tuning)
        return None


def around(clip: Clip, tuning: Tuning) -> AdjoiningPeople:
    neighbours = Neighbours(clip)
    for other in neighbours.in_name_order:
        # Until it has been read, nothing but a time in its name can tell that it does not adjoin.
        has_times = TimeSource.FILE not in (clip.time_source, other.time_source)
        if not has_times and other.stage_runs.unfinished().filter(stage=Stage.INTAKE).exists():
            return AdjoiningPeople(unexamined=other)
    found = AdjoiningPeople()
    for other, extents in neighbours.adjoining(_reach_s(clip, tuning)).items():
        there = spans_of(other.decisions.corrections(), Action.PERSON)
        unsearched: list[Span] = []
        if not _lead_covers(clip, other, tuning):
            if other.stage_runs.unfinished().filter(stage=Stage.GATE).exists():
                return AdjoiningPeople(unexamined=other)
            detected, unsearched = _people_in(other, Span(0, other.duration_s or extents[0].length), tuning)
            there += detected
        for extent in extents:
            placed = _placed(there, other, extent.start, clip, tuning)
            found.people += placed
            if spans.clip_to(Span(0, clip.filmed_s or 0), people.within_buffer(placed, tuning)):
                found.names[other.pk] = other.name
            found.gaps.append((other, extent.start, _placed(unsearched, other, extent.start, clip, tuning)))
    return found


def _widened(filmed: list[Span], other: Clip, tuning: Tuning) -> list[Span]:
    if photos := other.photos:
        gap_s = tuning.burst_gap_s
        if photos.is_time_lapse:
            return photos.bursts_during(spans.pad(filmed, gap_s, gap_s), gap_s)
        return [Span(0, photos.duration_s)]
    # A search can move the cut and so need another. So a second one covers the whole reach.
    was_asked = other.stage_runs.filter(asked_to_search__isnull=False).exists()
    margin_s = tuning.person_reach_s if was_asked else ROUNDING_S
    return spans.pad(filmed, margin_s, margin_s)


def _placed(times: list[Span], other: Clip, start_s: float, clip: Clip, tuning: Tuning) -> list[Span]:
    """From the other file's source time to the clip's filmed time that a person there is taken to be in."""
    if photos := other.photos:
        times = photos.bursts_touched_by(times, tuning.burst_gap_s)
    placed, own = [span.shifted(start_s) for span in times], Span(0, clip.filmed_s or 0)
    # They may have been one burst, but for damage or a limit on its size or shape.
    if clip.photos and (other.photos or not other.duration_s):
        beyond_s = max(0, tuning.burst_gap_s - tuning.person_buffer_s)
        placed = spans.pad(placed, beyond_s, beyond_s)
        if clip.is_burst and spans.clip_to(own, people.within_buffer(placed, tuning)):
            return [*placed, own]
    return placed


def _reach_s(clip: Clip, tuning: Tuning) -> float:
    return max(tuning.person_reach_s, tuning.burst_gap_s) if clip.photos else tuning.person_reach_s


def _people_in(other: Clip, whole: Span, tuning: Tuning) -> tuple[list[Span], list[Span]]:
    """When it shows people, and what of it has yet to be searched."""
    if not (scan := scans.scan_of(other)).checks:  # a file that could not be examined may show anyone
        return [whole], []
    seen, unsearched = (
        facts_for_the_gate(other, scan).people.seen(tuning),
        spans.subtract([whole], scan.searched),
    )
    return ([*seen, *unsearched], []) if other.status == Clip.Status.FAILED else (seen, unsearched)


def withdraw_adjoining(clip: Clip, *, beyond_the_gate: bool = False) -> None:
    """Withdraw the clips that adjoin one whose people may change. Their plans wait for its gate.

    `beyond_the_gate` is for people whom another clip's own gate would not have found in the same footage.
    """
    tuning = clip.area.tuning()
    for other in Neighbours(clip).adjoining(_reach_s(clip, tuning)):
        if beyond_the_gate or not _lead_covers(other, clip, tuning):
            _plan_again(other)


def withdraw_beside_unreadable(clip: Clip) -> None:
    """An unreadable file may be a recording of a person, so the files beside it are planned again."""
    for other in Neighbours(clip).in_name_order:
        if are_numbered_alike(clip, other):
            _plan_again(other)


def _plan_again(clip: Clip) -> None:
    yet_to_plan = clip.stage_runs.filter(stage=Stage.PLAN, state=StageRun.State.PENDING).exists()
    is_published = policy.publishable().filter(pk=clip.pk).exists()
    if clip.status != Clip.Status.FAILED and (is_published or not yet_to_plan):
        dispatch.start(clip, [Stage.PLAN])


def _lead_covers(clip: Clip, other: Clip, tuning: Tuning) -> bool:
    """Whether a live visit's own lead-in or lead-out already holds all of the other file that matters."""
    starts = [visit.recorded_at + timedelta(seconds=visit.lead_in_s) for visit in (other, clip)]
    lead_s = clip.lead_in_s if starts[0] < starts[1] else clip.lead_out_s
    return other.time_source == TimeSource.LIVE and lead_s >= tuning.person_reach_s
