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
from clips.media import named_time, recording_time
from clips.media.recording_time import TimeSource
from clips.models import Clip
from clips.models.footage import ClipQuerySet, TimeDoubt

# An unreadable file was recording for a moment at least.
UNREADABLE_S = 0.1
# A time that is printed with no seconds can be this far out.
ROUGHEST_TIME_S = 60
# A file time this close to the file's arrival is probably the time of its upload.
JUST_WRITTEN = timedelta(minutes=2)
# Cards repeat their file names, so name order holds only among files that were copied at about one time.
SAME_COPY = timedelta(days=1)
# Photos that have no time may be one burst if their numbers are this close.
UNDATED_BURST = 4
# Where a clock has stopped, only this many files of one time count on each side, in name order.
AT_ONE_TIME = 3
NEAR_CLOCK_CHANGE = timedelta(hours=3)
# Nearly every zone that changes its clocks does so by an hour, on a Saturday night in one of these months.
CHANGE_MONTHS, USUAL_CHANGE_S = (3, 4, 9, 10, 11), 3600

# Such a time says nothing of how far a file is from one whose time is sound.
NOT_COMPARABLE = (TimeDoubt.UNSET, TimeDoubt.UNCLEAR)
IS_UNREADABLE = Q(duration_s=None, status=Clip.Status.FAILED)

Placed = tuple[Clip, Span]


def find(clip: Clip, within_s: float) -> dict[Clip, list[Span]]:
    """The adjoining files, each with every stretch that it may cover, in seconds from `clip`'s start."""
    own = Span(0, clip.filmed_s or 0)
    found: dict[Clip, list[Span]] = {}
    for other, extent in (
        *_by_camera_clock(clip, within_s),
        *_by_file_times(clip, within_s),
        *_by_name(clip),
        *_in_an_undated_burst(clip),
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
            nearest = min(
                namesakes, key=lambda clip: abs((_recording(clip).file_s or 0) - own_s), default=None
            )
            found += [nearest] if nearest else []
            if not nearest or nearest.duration_s:
                break
    return list(dict.fromkeys(found))


def are_numbered_alike(clip: Clip, other: Clip) -> bool:
    """As IMG_0001 and IMG_0002 are. Only then is an unreadable file taken for a recording that adjoins."""
    first, second = (re.split(r"\d+", Path(file.name).stem.lower()) for file in (clip, other))
    return first == second and len(first) > 1


def _by_camera_clock(clip: Clip, within_s: float) -> Iterator[Placed]:
    if clip.time_source == TimeSource.FILE:
        return
    own, change_s, unclear = _recording(clip), _clock_change_s(clip), []
    timed = _others(clip).exclude(time_source=TimeSource.FILE)
    # A live visit has this machine's time, which only a file's corrected time can be compared with.
    is_live = Q(time_source=TimeSource.LIVE)
    for other in _near(
        timed if clip.time_source == TimeSource.LIVE else timed.filter(is_live), "recorded_at", clip, within_s
    ):
        offset_s = other.recorded_at.timestamp() - clip.recorded_at.timestamp()
        yield other, Span(0, other.filmed_s or UNREADABLE_S).shifted(offset_s)
    if clip.time_source == TimeSource.LIVE:
        return
    for other in _near(timed.exclude(is_live), "uncorrected_at", clip, within_s + change_s + ROUGHEST_TIME_S):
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
    own, others = _recording(clip), _readable_others(clip)
    if own.camera_s is not None:  # then only those that do not share its clock are of interest
        is_in_doubt = Q(time_doubt__in=NOT_COMPARABLE)
        others = others.filter(
            Q(time_source=TimeSource.FILE) | (~is_in_doubt if own.is_doubtful else is_in_doubt)
        )
    for other in _near(others, "file_time", clip, within_s + FILE_TIME_ERROR_S):
        if not adjoining.have_one_clock(own, _recording(other)) and _file_times_tell(clip, other):
            yield other, adjoining.by_file_times(own, _recording(other))


def _by_name(clip: Clip) -> Iterator[Placed]:
    own = _recording(clip)
    for other in in_name_order(clip) if clip.duration_s else ():
        theirs = _recording(other)
        if not other.duration_s:
            # A video would lose its first or last seconds by this, but a photo would lose everything.
            may_adjoin = (
                other.status == Clip.Status.FAILED and are_numbered_alike(clip, other) and not clip.is_burst
            )
        elif clip.is_burst or other.is_burst:
            may_adjoin = are_numbered_alike(clip, other) and not _file_times_tell(clip, other)
        else:
            may_adjoin = not _file_times_tell(clip, other)
        if may_adjoin and not adjoining.have_one_clock(own, theirs):
            yield other, adjoining.beside(own, theirs, is_later=other.sort_name > clip.sort_name)


def _in_an_undated_burst(clip: Clip) -> Iterator[Placed]:
    if not (clip.is_burst and clip.time_doubt == TimeDoubt.COPIED and clip.file_time):
        return
    undated = _readable_others(clip).filter(
        time_doubt=TimeDoubt.COPIED, file_time__range=(clip.file_time - SAME_COPY, clip.file_time + SAME_COPY)
    )
    for side, order in (("lt", "-sort_name"), ("gt", "sort_name")):
        for other in undated.filter(**{f"sort_name__{side}": clip.sort_name}).order_by(order)[:UNDATED_BURST]:
            if (
                other.is_burst
                and are_numbered_alike(clip, other)
                and abs(_number(clip) - _number(other)) <= UNDATED_BURST
            ):
                yield other, adjoining.beside(_recording(clip), _recording(other), is_later=side == "gt")


def _number(clip: Clip) -> int:
    return int(re.findall(r"\d+", Path(clip.name).stem)[-1])


def _file_times_tell(clip: Clip, other: Clip) -> bool:
    are_uploads = all(
        file.file_time and abs(file.arrived_at - file.file_time) < JUST_WRITTEN for file in (clip, other)
    )
    return not (are_uploads or _was_copied(clip) or _was_copied(other))


def _was_copied(clip: Clip) -> bool:
    if clip.file_time and not clip.is_burst:
        return bool(copied_with(clip))
    if clip.time_source == TimeSource.FILE or not (clip.file_time and clip.uncorrected_at):
        return clip.time_doubt == TimeDoubt.COPIED
    ahead_s = (clip.file_time - clip.uncorrected_at).total_seconds()
    return recording_time.zone_difference_s(ahead_s) is None


def copied_with(clip: Clip) -> list[Clip]:
    """The nearest videos whose file times are too close to this one's to be times of recording."""
    assert clip.file_time
    reach = timedelta(seconds=clip.filmed_s or 0)
    videos = _readable_others(clip).filter(photos_json__isnull=True)
    nearest = (
        videos.filter(file_time__range=(clip.file_time - reach, clip.file_time))
        .order_by("-file_time")
        .first(),
        videos.filter(file_time__gt=clip.file_time, file_time__lte=clip.file_time + reach)
        .order_by("file_time")
        .first(),
    )
    return [
        other
        for other in nearest
        if other and adjoining.were_copied_together(_recording(clip), _recording(other))
    ]


def _near(others: ClipQuerySet, time_field: str, clip: Clip, within_s: float) -> list[Clip]:
    """Finds the files that are near in time, whether that field holds a file's start or its end."""
    lengths = _readable_others(clip).order_by("-filmed_s").values_list("filmed_s", flat=True)
    own = getattr(clip, time_field)
    own_s, widest = own.timestamp(), max(lengths.first() or 0, clip.filmed_s or 0) + within_s + 1
    window = [datetime.fromtimestamp(own_s + side * widest, UTC) for side in (-1, 1)]
    near = others.filter(**{f"{time_field}__range": window}).values_list("pk", time_field, "filmed_s")
    at_once = near.filter(**{time_field: own})
    times = [
        *near.exclude(**{time_field: own}).order_by(),
        *at_once.filter(sort_name__lt=clip.sort_name).order_by("-sort_name")[:AT_ONE_TIME],
        *at_once.filter(sort_name__gte=clip.sort_name).order_by("sort_name")[:AT_ONE_TIME],
    ]
    ids = [
        pk
        for pk, moment, filmed_s in times
        if abs(moment.timestamp() - own_s) <= max(filmed_s or 0, clip.filmed_s or 0) + within_s + 1
    ]
    return list(others.in_bulk(ids).values())


def _clock_change_s(clip: Clip) -> float:
    moment = (clip.uncorrected_at or clip.recorded_at).astimezone(UTC)
    before, after = (
        (moment + side * NEAR_CLOCK_CHANGE).astimezone(clip.area.zone).utcoffset() or timedelta()
        for side in (-1, 1)
    )
    # The area's zone may not have been set yet.
    soon = datetime.fromisoformat(clip.camera_time) + NEAR_CLOCK_CHANGE
    may_change = soon.month in CHANGE_MONTHS and soon.weekday() == SUNDAY and soon.hour < 9
    return abs(after - before).total_seconds() or USUAL_CHANGE_S * may_change


def _others(clip: Clip) -> ClipQuerySet:
    """Its camera's other clips, wherever an operator has moved them, or it, since."""
    cameras = {camera.pk for camera in clip.possible_cameras} | set(filter(None, [clip.moved_from_id]))
    is_its_own = Q(camera__in=cameras)
    if Clip.objects.filter(moved_from__in=cameras).exists():  # or else the indexes are of no use
        is_its_own |= Q(moved_from__in=cameras)
    if clip.camera.in_folder_of_id:
        is_its_own |= Q(pk__in=Clip.objects.possibly_from(clip.camera))
    others = Clip.objects.filter(is_its_own, superseded_by=None).exclude(pk=clip.pk)
    return others.defer("edit_list_json", "media_json")


def _readable_others(clip: Clip) -> ClipQuerySet:
    return _others(clip).filter(filmed_s__isnull=False)


def _recording(clip: Clip) -> Recording:
    named = named_time.from_path(clip.name)
    has_camera_time = clip.time_source != TimeSource.FILE
    return Recording(
        clip.filmed_s or UNREADABLE_S,
        camera_s=clip.uncorrected_at.timestamp() if clip.uncorrected_at and has_camera_time else None,
        is_from_metadata=clip.time_source == TimeSource.METADATA,
        is_doubtful=clip.time_doubt in NOT_COMPARABLE,
        named_s=named.replace(tzinfo=named.tzinfo or UTC).timestamp() if named else None,
        file_s=clip.file_time.timestamp() if clip.file_time else None,
        is_of_photos=clip.is_burst,
        error_s=clip.time_error_s,
    )
