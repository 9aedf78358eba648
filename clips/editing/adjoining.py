"""Where another of a camera's files lies in time, so that a person's buffer can reach into it.

Each function gives the other file's extent in seconds from the start of `own`.
"""

from dataclasses import dataclass

from clips.editing.spans import Span

# Cards keep file times to two seconds, and cameras stamp their videos to one.
FILE_TIME_ERROR_S, STAMP_ERROR_S = 2.0, 1.0


@dataclass(frozen=True)
class Recording:
    """What is known of when a file was recorded. Times are Unix times."""

    duration_s: float
    camera_s: float | None = None  # its recording time, if that came from the camera
    is_from_metadata: bool = False
    is_doubtful: bool = False
    named_s: float | None = None  # the time in its name
    file_s: float | None = None  # when the file was last written
    is_of_photos: bool = False
    error_s: float = 0  # how much later than `camera_s` it may have begun, if that lacks seconds


def have_one_clock(own: Recording, other: Recording) -> bool:
    """Both times came from the camera, and its clock was not reset between them."""
    return own.camera_s is not None and other.camera_s is not None and own.is_doubtful == other.is_doubtful


def clock_cannot_tell(own: Recording, other: Recording) -> bool:
    """Whether their times overlap, which one camera's cannot.

    It happens when a long video's chapters share one time, and after a clock has been reset.
    """
    offset_s = _difference(own.camera_s, other.camera_s)
    return offset_s == 0 or _gap_s(own, _at(other, offset_s)) < -FILE_TIME_ERROR_S


def by_camera_clock(own: Recording, other: Recording, clock_change_s: float = 0) -> list[Span]:
    """Every place that the camera's times allow. `clock_change_s` is for the night when the clocks change."""
    offset_s = _difference(own.camera_s, other.camera_s)
    is_meaningless = offset_s == 0 or (own.is_doubtful and clock_cannot_tell(own, other))
    # A photo can share its second with the video that it triggers.
    places = [] if is_meaningless and not (own.is_of_photos or other.is_of_photos) else [_at(other, offset_s)]
    if error_s := max(own.error_s, other.error_s):
        nearest_s = max(0, _gap_s(own, _at(other, offset_s)) - error_s)
        sides = [offset_s > 0] if offset_s else [False, True]
        places += [beside(own, other, is_later=is_later, gap_s=nearest_s) for is_later in sides]

    offsets_s = [offset_s - clock_change_s, offset_s + clock_change_s] if clock_change_s else []
    if own.named_s is not None and other.named_s is not None:
        offsets_s.append(other.named_s - own.named_s)
    possible = (_at(other, offset_s) for offset_s in offsets_s if offset_s)
    places += [place for place in possible if _gap_s(own, place) >= -STAMP_ERROR_S]

    # Phones stamp a video when it ends.
    from_ends = _at(other, offset_s + own.duration_s - other.duration_s)
    if (
        own.is_from_metadata
        and other.is_from_metadata
        and offset_s
        and (gap_s := _gap_s(own, from_ends)) > -STAMP_ERROR_S
    ):
        places.append(
            beside(own, other, is_later=from_ends.start > 0, gap_s=gap_s * (gap_s >= STAMP_ERROR_S))
        )
    return places


def were_copied_together(own: Recording, other: Recording) -> bool:
    """Their file times are too close for both to have been recorded, so they are times of copying."""
    shorter_s = min(own.duration_s, other.duration_s)
    return abs(_difference(own.file_s, other.file_s)) < max(shorter_s / 2, shorter_s - FILE_TIME_ERROR_S)


def by_file_times(own: Recording, other: Recording) -> Span:
    """The nearest position that the file times allow: cameras date a file by its start or its end."""
    offset_s = _difference(own.file_s, other.file_s)
    gap_s = abs(offset_s) - max(own.duration_s, other.duration_s) - FILE_TIME_ERROR_S
    return beside(own, other, is_later=offset_s > 0, gap_s=max(0, gap_s))


def beside(own: Recording, other: Recording, *, is_later: bool, gap_s: float = 0) -> Span:
    return _at(other, own.duration_s + gap_s if is_later else -gap_s - other.duration_s)


def _at(other: Recording, start_s: float) -> Span:
    return Span(start_s, start_s + other.duration_s)


def _gap_s(own: Recording, place: Span) -> float:
    """Negative where they overlap."""
    return -place.overlap(Span(0, own.duration_s))


def _difference(own_s: float | None, other_s: float | None) -> float:
    assert own_s is not None
    assert other_s is not None
    return other_s - own_s
