"""Finds the files that a camera recorded just before and just after a clip.

The camera's own times are asked first, and then the files' times. Where neither can tell, a file is taken to
adjoin the one before it and the one after it in name order, and no others.
"""

import re
from calendar import SUNDAY
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.db.models import Q

from clips.editing import adjoining
from clips.editing.adjoining import FILE_TIME_ERROR_S, Recording
from clips.editing.spans import Span
from clips.media import recording_time
from clips.media.probe import MAX_DURATION_S
from clips.media.recording_time import TimeSource
from clips.models import Clip
from clips.models.footage import ClipQuerySet

# An unreadable file was recording for a moment at least.
UNREADABLE_S = 0.1
# A file time this close to the file's arrival is probably the time of its upload.
JUST_WRITTEN = timedelta(minutes=2)
# Cards repeat their file names, so name order holds only among files that were copied at about one time.
SAME_COPY = timedelta(days=1)
NEAR_CLOCK_CHANGE = timedelta(hours=3)
# Nearly every zone that changes its clocks does so by an hour, on a Saturday night in one of these months.
CHANGE_MONTHS, USUAL_CHANGE_S = (3, 4, 9, 10, 11), 3600

IS_UNREADABLE = Q(duration_s=None, status=Clip.Status.FAILED)

Placed = tuple[Clip, Span]


def find(clip: Clip, within_s: float) -> dict[Clip, list[Span]]:
    """The adjoining files, each with every stretch of `clip`'s source time that it may cover."""
    own = Span(0, clip.duration_s or 0)
    found: dict[Clip, list[Span]] = {}
    for other, extent in (
        *_by_camera_clock(clip, within_s),
        *_by_file_times(clip, within_s),
        *_by_name(clip),
    ):
        if extent.overlap(own) > -within_s and extent not in found.get(other, ()):
            found.setdefault(other, []).append(extent)
    return found


def in_name_order(clip: Clip) -> list[Clip]:
    """The file before it and the file after it. A file that is no video hides none that is."""
    if not clip.file_time:
        return []
    copied = _others(clip).filter(file_time__range=(clip.file_time - SAME_COPY, clip.file_time + SAME_COPY))
    own_s, found = clip.file_time.timestamp(), []
    for side, order in (("lt", "-sort_name"), ("gt", "sort_name")):
        beyond = copied.filter(**{f"sort_name__{side}": clip.sort_name}).order_by(order)
        for candidates in (beyond, beyond.exclude(IS_UNREADABLE)):
            namesakes = candidates.filter(
                sort_name__in=list(candidates.values_list("sort_name", flat=True)[:1])
            )
            nearest = min(namesakes, key=lambda one: abs((_recording(one).file_s or 0) - own_s), default=None)
            found += [nearest] if nearest else []
            if not nearest or nearest.duration_s:
                break
    return list(dict.fromkeys(found))


def are_numbered_alike(clip: Clip, other: Clip) -> bool:
    """As IMG_0001 and IMG_0002 are. Only then is an unreadable file taken for a recording that adjoins."""
    first, second = (re.split(r"\d+", Path(one.name).stem.lower()) for one in (clip, other))
    return first == second and len(first) > 1


def _by_camera_clock(clip: Clip, within_s: float) -> Iterator[Placed]:
    if clip.time_source == TimeSource.FILE:
        return
    own, change_s, unclear = _recording(clip), _clock_change_s(clip), []
    timed = _others(clip).exclude(time_source=TimeSource.FILE)
    for other in _near(timed, "recorded_at", clip, within_s + change_s):
        if TimeSource.LIVE in (clip.time_source, other.time_source):
            offset_s = other.recorded_at.timestamp() - clip.recorded_at.timestamp()
            yield other, Span(0, other.duration_s or UNREADABLE_S).shifted(offset_s)
            continue
        theirs = _recording(other)
        yield from ((other, extent) for extent in adjoining.by_camera_clock(own, theirs, change_s))
        if other.duration_s and adjoining.clock_cannot_tell(own, theirs):
            unclear.append(other)

    unclear.sort(key=lambda other: (other.sort_name, other.pk))
    before = [other for other in unclear if (other.sort_name, other.pk) < (clip.sort_name, clip.pk)]
    for other in [*before[-1:], *unclear[len(before) :][:1]] if clip.duration_s else ():
        yield other, adjoining.beside(own, _recording(other), is_later=other not in before)


def _by_file_times(clip: Clip, within_s: float) -> Iterator[Placed]:
    if not (clip.file_time and clip.duration_s) or _was_copied(clip):
        return
    own = _recording(clip)
    for other in _near(_readable_others(clip), "file_time", clip, within_s + FILE_TIME_ERROR_S):
        if not adjoining.have_one_clock(own, _recording(other)) and _file_times_tell(clip, other):
            yield other, adjoining.by_file_times(own, _recording(other))


def _by_name(clip: Clip) -> Iterator[Placed]:
    own = _recording(clip)
    for other in in_name_order(clip) if clip.duration_s else ():
        theirs = _recording(other)
        if other.duration_s:
            may_adjoin = not _file_times_tell(clip, other)
        else:
            may_adjoin = other.status == Clip.Status.FAILED and are_numbered_alike(clip, other)
        if may_adjoin and not adjoining.have_one_clock(own, theirs):
            yield other, adjoining.beside(own, theirs, is_later=other.sort_name > clip.sort_name)


def _file_times_tell(clip: Clip, other: Clip) -> bool:
    are_uploads = all(
        one.file_time and abs(one.arrived_at - one.file_time) < JUST_WRITTEN for one in (clip, other)
    )
    return not (are_uploads or _was_copied(clip) or _was_copied(other))


def _was_copied(clip: Clip) -> bool:
    others = _readable_others(clip)
    nearest = (
        others.filter(file_time__lte=clip.file_time).order_by("-file_time").first(),
        others.filter(file_time__gt=clip.file_time).order_by("file_time").first(),
    )
    return any(adjoining.were_copied_together(_recording(clip), _recording(one)) for one in nearest if one)


def _near(others: ClipQuerySet, time_field: str, clip: Clip, within_s: float) -> list[Clip]:
    """Finds the files that are near in time, whether that field holds a file's start or its end."""
    own_s, widest = getattr(clip, time_field).timestamp(), MAX_DURATION_S + within_s
    window = [datetime.fromtimestamp(own_s + side * widest, UTC) for side in (-1, 1)]
    times = others.filter(**{f"{time_field}__range": window}).values_list("pk", time_field, "duration_s")
    ids = [
        pk
        for pk, moment, duration_s in times
        if abs(moment.timestamp() - own_s) <= max(duration_s or 0, clip.duration_s or 0) + within_s + 1
    ]
    return list(others.in_bulk(ids).values())


def _clock_change_s(clip: Clip) -> float:
    moment = clip.recorded_at.astimezone(UTC)
    before, after = (
        (moment + side * NEAR_CLOCK_CHANGE).astimezone(clip.area.zone).utcoffset() or timedelta()
        for side in (-1, 1)
    )
    # The area's zone may not have been set yet.
    soon = datetime.fromisoformat(clip.camera_time) + NEAR_CLOCK_CHANGE
    may_change = soon.month in CHANGE_MONTHS and soon.weekday() == SUNDAY and soon.hour < 9
    return abs(after - before).total_seconds() or USUAL_CHANGE_S * may_change


def _others(clip: Clip) -> ClipQuerySet:
    return (
        Clip.objects.filter(camera=clip.camera_id).exclude(pk=clip.pk).defer("edit_list_json", "media_json")
    )


def _readable_others(clip: Clip) -> ClipQuerySet:
    return _others(clip).filter(duration_s__isnull=False)


def _recording(clip: Clip) -> Recording:
    named = recording_time.from_name(clip.name)
    return Recording(
        clip.duration_s or UNREADABLE_S,
        camera_s=None if clip.time_source == TimeSource.FILE else clip.recorded_at.timestamp(),
        is_from_metadata=clip.time_source == TimeSource.METADATA,
        is_doubtful=clip.time_doubtful,
        named_s=named.replace(tzinfo=UTC).timestamp() if named else None,
        file_s=clip.file_time.timestamp() if clip.file_time else None,
    )
