"""Where another of a camera's files may lie in time, so that a person's buffer can reach into it.

A file's times can be read in several ways, and each gives an interval in which it may have been recorded.
Two files are compared by each reading that both have. A place is in seconds from the start of `own`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from clips.editing.spans import Span

# Cards keep file times to two seconds, and cameras stamp their videos to one.
FILE_TIME_ERROR_S, STAMP_ERROR_S = 2.0, 1.0


class Reading(Enum):
    CAMERA = auto()  # its recording time, as the camera gave it
    CAMERA_AT_END = auto()  # as phones stamp a video when it ends
    NAME = auto()  # the time in its name
    CORRECTED = auto()  # which alone can be compared with a live camera's visit
    FILE_AT_START = auto()  # cameras date a file by its start,
    FILE_AT_END = auto()  # or by its end


@dataclass(frozen=True)
class Recording:
    duration_s: float
    intervals: Mapping[Reading, Span]  # in Unix time
    is_clock_doubtful: bool = False
    is_of_photos: bool = False

    def offset_s(self, other: "Recording", reading: Reading) -> float:
        return other.intervals[reading].start - self.intervals[reading].start


def have_one_clock(own: Recording, other: Recording) -> bool:
    """Both times came from the camera, and its clock was not reset between them."""
    have_times = Reading.CAMERA in own.intervals and Reading.CAMERA in other.intervals
    return have_times and own.is_clock_doubtful == other.is_clock_doubtful


def clock_cannot_tell(own: Recording, other: Recording) -> bool:
    """Their times overlap, as when a long video's chapters share one time, or a clock has been reset."""
    place = as_stamped(own, other, Reading.CAMERA)
    return place.start == 0 or place.overlap(Span(0, own.duration_s)) > FILE_TIME_ERROR_S


def by_camera_clock(own: Recording, other: Recording, clock_change_s: float) -> Iterator[Span]:
    """Every place that the camera's times allow. `clock_change_s` is for the night when the clocks change."""
    ours, theirs = own.intervals[Reading.CAMERA], other.intervals[Reading.CAMERA]
    is_meaningless = ours.start == theirs.start or (own.is_clock_doubtful and clock_cannot_tell(own, other))
    # A photo can share its second with the video that it triggers.
    if not is_meaningless or own.is_of_photos or other.is_of_photos:
        yield as_stamped(own, other, Reading.CAMERA)
    if ours.length + theirs.length > own.duration_s + other.duration_s + STAMP_ERROR_S:  # it lacks seconds
        for is_later in {theirs.start > ours.start, theirs.start >= ours.start}:  # both, in the same minute
            yield _nearest(own, other, ours, theirs, is_later=is_later)
    alternatives = [(ours, theirs.shifted(by_s)) for by_s in (-clock_change_s, clock_change_s) if by_s]
    for reading in {Reading.CAMERA_AT_END, Reading.NAME} & own.intervals.keys() & other.intervals.keys():
        alternatives.append((own.intervals[reading], other.intervals[reading]))
    for ours, theirs in alternatives:
        unsure_s = ours.length + theirs.length - own.duration_s - other.duration_s
        # One camera cannot record two files at once, so a reading by which it did is the wrong one.
        if ours.end != theirs.end and ours.overlap(theirs) <= unsure_s + STAMP_ERROR_S:
            yield Span(0, other.duration_s).shifted(theirs.start - ours.start)
            yield _nearest(own, other, ours, theirs, is_later=theirs.start > ours.start)


def by_file_times(own: Recording, other: Recording) -> Span:
    readings = Reading.FILE_AT_START, Reading.FILE_AT_END
    gap_s = min(-own.intervals[reading].overlap(other.intervals[reading]) for reading in readings)
    return beside(own, other, is_later=own.offset_s(other, Reading.FILE_AT_START) > 0, gap_s=max(0, gap_s))


def were_copied_together(own: Recording, other: Recording) -> bool:
    """Their file times are too close for both to have been recorded, so they are times of copying."""
    shorter_s = min(own.duration_s, other.duration_s)
    return abs(own.offset_s(other, Reading.FILE_AT_START)) < max(shorter_s / 2, shorter_s - FILE_TIME_ERROR_S)


def as_stamped(own: Recording, other: Recording, reading: Reading) -> Span:
    return Span(0, other.duration_s).shifted(own.offset_s(other, reading))


def beside(own: Recording, other: Recording, *, is_later: bool, gap_s: float = 0) -> Span:
    start_s = own.duration_s + gap_s if is_later else -gap_s - other.duration_s
    return Span(start_s, start_s + other.duration_s)


def _nearest(own: Recording, other: Recording, ours: Span, theirs: Span, *, is_later: bool) -> Span:
    gap_s = -ours.overlap(theirs)
    return beside(own, other, is_later=is_later, gap_s=gap_s if gap_s >= STAMP_ERROR_S else 0)
