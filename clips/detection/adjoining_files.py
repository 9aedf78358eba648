"""Finds the files that a camera recorded just before and just after a clip.

The camera's own times are asked first, and then the files' times. Where neither can tell, a file is taken to
adjoin the one before it and the one after it in name order, and no others.
"""

import re
from bisect import bisect
from calendar import SUNDAY
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from django.db.models import Max, Q, Subquery

from clips.editing import adjoining
from clips.editing.adjoining import FILE_TIME_ERROR_S, Reading, Recording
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


class Neighbours:
    """The other files of a clip's camera, wherever an operator has moved them, or it, since."""

    def __init__(self, clip: Clip) -> None:
        cameras = {camera.pk for camera in clip.possible_cameras} | set(filter(None, [clip.moved_from_id]))
        is_its_own = Q(camera__in=cameras)
        if Clip.objects.filter(moved_from__in=cameras).exists():  # or else the indexes are of no use
            is_its_own |= Q(moved_from__in=cameras)
        if clip.camera.in_folder_of_id:
            is_its_own |= Q(pk__in=Clip.objects.possibly_from(clip.camera))
        others = Clip.objects.filter(is_its_own, superseded_by=None).exclude(pk=clip.pk)
        self._clip, self._own, self._others = (
            clip,
            _recording(clip),
            others.defer("edit_list_json", "media_json"),
        )

    def adjoining(self, within_s: float) -> dict[Clip, list[Span]]:
        """Each with every stretch that it may cover, in seconds from the clip's start."""
        found: dict[Clip, list[Span]] = {}
        for other, place in (
            *self._by_camera_clock(within_s),
            *self._by_file_times(within_s),
            *self._by_name(),
        ):
            if place.overlap(Span(0, self._clip.filmed_s or 0)) > -within_s and place not in found.get(
                other, ()
            ):
                found.setdefault(other, []).append(place)
        return found

    @cached_property
    def in_name_order(self) -> list[Clip]:
        """The file before it and the file after it. A file that is no video hides none that is."""
        found = []
        for beyond in self._on_each_side():
            nearest = self._first_by_name(beyond)
            found.append(nearest)
            if nearest and not nearest.duration_s:
                found.append(self._first_by_name(beyond.exclude(IS_UNREADABLE)))
        return list(dict.fromkeys(filter(None, found)))

    def copied_with(self) -> list[Clip]:
        """The nearest videos whose file times are too close to its own to be times of recording."""
        at, reach = self._clip.file_time, timedelta(seconds=self._clip.filmed_s or 0)
        assert at
        videos = self._others.filter(filmed_s__isnull=False, photos_json__isnull=True)
        before = videos.filter(file_time__range=(at - reach, at)).order_by("-file_time")[:1]
        after = videos.filter(file_time__gt=at, file_time__lte=at + reach).order_by("file_time")[:1]
        return [
            other
            for other in (*before, *after)
            if adjoining.were_copied_together(self._own, _recording(other))
        ]

    @cached_property
    def was_copied(self) -> bool:
        """Whether its file time is that of copying, and so says nothing of when it was recorded."""
        clip = self._clip
        if clip.file_time and not clip.is_burst:
            return bool(self.copied_with())
        if clip.time_source == TimeSource.FILE or not (clip.file_time and clip.uncorrected_at):
            return clip.time_doubt == TimeDoubt.COPIED
        return (
            recording_time.zone_difference_s((clip.file_time - clip.uncorrected_at).total_seconds()) is None
        )

    def _by_camera_clock(self, within_s: float) -> Iterator[Placed]:
        clip, own = self._clip, self._own
        if clip.time_source == TimeSource.FILE:
            return
        timed, is_live = self._others.exclude(time_source=TimeSource.FILE), Q(time_source=TimeSource.LIVE)
        for other in self._near(
            timed if clip.time_source == TimeSource.LIVE else timed.filter(is_live), "recorded_at", within_s
        ):
            yield other, adjoining.as_stamped(own, _recording(other), Reading.CORRECTED)
        if clip.time_source == TimeSource.LIVE:
            return
        change_s, unclear = _clock_change_s(clip), []
        for other in self._near(
            timed.exclude(is_live), "uncorrected_at", within_s + change_s + ROUGHEST_TIME_S
        ):
            theirs = _recording(other)
            yield from ((other, place) for place in adjoining.by_camera_clock(own, theirs, change_s))
            if clip.duration_s and other.duration_s and adjoining.clock_cannot_tell(own, theirs):
                unclear.append(other)
        at = bisect(unclear := sorted(unclear, key=_name_order), _name_order(clip), key=_name_order)
        yield from map(self._beside, unclear[max(0, at - 1) : at + 1])

    def _by_file_times(self, within_s: float) -> Iterator[Placed]:
        if not (self._clip.file_time and self._clip.duration_s):
            return
        others = self._others.filter(filmed_s__isnull=False)
        if self._clip.time_source != TimeSource.FILE:  # then only those that do not share its clock matter
            is_in_doubt = Q(time_doubt__in=NOT_COMPARABLE)
            has_another_clock = ~is_in_doubt if self._own.is_clock_doubtful else is_in_doubt
            others = others.filter(has_another_clock | Q(time_source=TimeSource.FILE))
        for other in () if self.was_copied else self._near(others, "file_time", within_s + FILE_TIME_ERROR_S):
            if self._file_times_tell(other):
                yield other, adjoining.by_file_times(self._own, _recording(other))

    def _by_name(self) -> Iterator[Placed]:
        clip = self._clip
        for other in self.in_name_order if clip.duration_s else ():
            if adjoining.have_one_clock(self._own, _recording(other)):
                continue
            is_in_series = are_numbered_alike(clip, other)
            if not other.duration_s:
                # A video would lose its first or last seconds by this, but a photo would lose everything.
                if other.status == Clip.Status.FAILED and is_in_series and not clip.is_burst:
                    yield self._beside(other)
            elif (is_in_series or not (clip.is_burst or other.is_burst)) and not self._file_times_tell(other):
                yield self._beside(other)
        for beyond in self._on_each_side() if clip.is_burst and clip.time_doubt == TimeDoubt.COPIED else ():
            for other in beyond.filter(filmed_s__isnull=False, time_doubt=TimeDoubt.COPIED)[:UNDATED_BURST]:
                if (
                    other.is_burst
                    and are_numbered_alike(clip, other)
                    and abs(_number(clip) - _number(other)) <= UNDATED_BURST
                ):
                    yield self._beside(other)

    def _beside(self, other: Clip) -> Placed:
        is_later = _name_order(other) > _name_order(self._clip)
        return other, adjoining.beside(self._own, _recording(other), is_later=is_later)

    def _on_each_side(self) -> Iterator[ClipQuerySet]:
        """The files that were copied with it, in name order outwards from it."""
        if at := self._clip.file_time:
            copied = self._others.filter(file_time__range=(at - SAME_COPY, at + SAME_COPY))
            yield copied.filter(sort_name__lt=self._clip.sort_name).order_by("-sort_name")
            yield copied.filter(sort_name__gt=self._clip.sort_name).order_by("sort_name")

    def _first_by_name(self, files: ClipQuerySet) -> Clip | None:
        """Of several with that name, the one whose file time is nearest."""
        namesakes = files.filter(sort_name=Subquery(files.values("sort_name")[:1]))
        return min(
            namesakes,
            key=lambda other: abs(self._own.offset_s(_recording(other), Reading.FILE_AT_START)),
            default=None,
        )

    def _file_times_tell(self, other: Clip) -> bool:
        are_uploads = all(
            file.file_time and abs(file.arrived_at - file.file_time) < JUST_WRITTEN
            for file in (self._clip, other)
        )
        return not (are_uploads or self.was_copied or Neighbours(other).was_copied)

    @cached_property
    def _longest_s(self) -> float:
        return self._others.aggregate(longest=Max("filmed_s"))["longest"] or 0

    def _near(self, others: ClipQuerySet, time_field: str, within_s: float) -> list[Clip]:
        """The files that are near in time, whether that field holds a file's start or its end."""
        clip, at = self._clip, getattr(self._clip, time_field)
        own_s, widest_s = at.timestamp(), max(self._longest_s, clip.filmed_s or 0) + within_s + 1
        window = [datetime.fromtimestamp(own_s + side * widest_s, UTC) for side in (-1, 1)]
        near = others.filter(**{f"{time_field}__range": window}).values_list("pk", time_field, "filmed_s")
        if len(times := list(near.order_by()[: AT_ONE_TIME + 1])) > AT_ONE_TIME:
            at_once = near.filter(**{time_field: at})
            times = [
                *near.exclude(**{time_field: at}).order_by(),
                *at_once.filter(sort_name__lt=clip.sort_name).order_by("-sort_name")[:AT_ONE_TIME],
                *at_once.filter(sort_name__gte=clip.sort_name).order_by("sort_name")[:AT_ONE_TIME],
            ]
        ids = [
            pk
            for pk, moment, filmed_s in times
            if abs(moment.timestamp() - own_s) <= max(filmed_s or 0, clip.filmed_s or 0) + within_s + 1
        ]
        return list(others.in_bulk(ids).values())


def are_numbered_alike(clip: Clip, other: Clip) -> bool:
    """As IMG_0001 and IMG_0002 are. Only then is an unreadable file taken for a recording that adjoins."""
    first, second = (re.split(r"\d+", Path(file.name).stem.lower()) for file in (clip, other))
    return first == second and len(first) > 1


def _number(clip: Clip) -> int:
    return int(re.findall(r"\d+", Path(clip.name).stem)[-1])


def _name_order(clip: Clip) -> tuple[str, int]:
    return clip.sort_name, clip.pk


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


def _recording(clip: Clip) -> Recording:
    """The intervals in which it may have been recorded."""
    length_s, intervals = clip.filmed_s or UNREADABLE_S, {}

    def add(reading: Reading, at: datetime | None, before_s: float, after_s: float) -> None:
        if at:
            intervals[reading] = Span(-before_s, after_s).shifted(
                at.replace(tzinfo=at.tzinfo or UTC).timestamp()
            )

    error_s = FILE_TIME_ERROR_S / 2
    add(Reading.FILE_AT_START, clip.file_time, error_s, length_s + error_s)
    add(Reading.FILE_AT_END, clip.file_time, length_s + error_s, error_s)
    add(Reading.NAME, named_time.from_path(clip.name), 0, length_s)
    add(Reading.CORRECTED, clip.recorded_at, 0, length_s)
    if clip.time_source != TimeSource.FILE:
        add(Reading.CAMERA, clip.uncorrected_at, 0, length_s + clip.time_error_s)
    if clip.time_source == TimeSource.METADATA:
        add(Reading.CAMERA_AT_END, clip.uncorrected_at, length_s, 0)
    return Recording(length_s, intervals, clip.time_doubt in NOT_COMPARABLE, clip.is_burst)
