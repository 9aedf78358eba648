"""Makes one clip of a camera's photos that follow each other closely. Call it within a transaction."""

import re
from datetime import datetime, timedelta

from django.db.models import F
from django.utils import timezone

from clips.detection import adjoining_people
from clips.editing.photo_times import MOST_IN_A_BURST, PhotoTimes
from clips.media import probe
from clips.media.converter import is_same_shape
from clips.media.recording_time import TimeSource
from clips.models import Clip, Photo
from clips.models.footage import TimeDoubt
from clips.models.stages import Priority
from clips.pipeline import dispatch


def begin(clip: Clip, photo: Photo) -> None:
    """Makes a new clip the burst of this one photo."""
    photo.clip = clip
    photo.save()
    _measure(clip, [photo])
    clip.save()


def burst_for(lone: Clip, photo: Photo) -> Clip | None:
    """The burst that a photo belongs to, if any. `lone` is the clip that it is, or would be, by itself."""
    if lone.time_doubt == TimeDoubt.COPIED:
        return None
    assert lone.uncorrected_at
    gap = timedelta(seconds=max(lone.area.tuning().burst_gap_s, lone.time_error_s))
    nearby = lone.camera.clips.select_related("area").filter(
        uncorrected_at__range=(lone.uncorrected_at - MOST_IN_A_BURST * gap, lone.uncorrected_at + gap),
        photos_json__isnull=False,
        original_deleted_at=None,
        moved_from=None,
        superseded_by=None,
    )
    # Only the nearest bursts are tried, as a clock that has stopped gives a whole card one time.
    before = nearby.filter(uncorrected_at__lte=lone.uncorrected_at).order_by("-uncorrected_at", "-pk")
    after = nearby.filter(uncorrected_at__gt=lone.uncorrected_at).order_by("uncorrected_at")
    candidates = (clip for side in (before, after) for clip in side.exclude(pk=lone.pk or 0)[:2])
    return next((clip for clip in candidates if _may_join(clip, lone, photo, gap.total_seconds())), None)


def join(burst: Clip, lone: Clip, photo: Photo, priority: Priority) -> None:
    """The burst is withdrawn until all its photos have been examined again."""
    photo.clip, photo.taken_s = burst, _offset_s(burst, lone)
    photo.save()
    photos = list(burst.photo_files.all())
    if photos[0] == photo:
        burst.photo_files.update(taken_s=F("taken_s") - photo.taken_s)
        start = datetime.fromisoformat(burst.camera_time) + timedelta(seconds=photo.taken_s)
        burst.camera_time, burst.name, burst.sort_name = start.isoformat(), lone.name, lone.sort_name
        burst.file_time, burst.printed_time = lone.file_time, lone.printed_time or burst.printed_time
        burst.set_recorded_at()
    if photos[-1] != photo:  # the same stretch of source time now holds another photo
        burst.revision += 1
    burst.approved_at, burst.under_rule_since = None, timezone.now()
    _measure(burst, photos)
    burst.save()
    dispatch.start_burst(burst, priority)
    adjoining_people.withdraw_adjoining(burst)


def merge_into_its_burst(lone: Clip, priority: Priority) -> bool:
    """Once a photo's time has been read, moves it into any burst that it is part of, and deletes its clip."""
    is_untouched = not (
        lone.revision or lone.pulled_at or lone.locked_at or lone.moved_from_id or lone.decisions.exists()
    )
    photo, *more = lone.photo_files.all()
    if more or not (is_untouched and (burst := burst_for(lone, photo))):
        return False
    photo.first_clip_id = lone.pk
    lone.arrivals.update(clip=burst)
    photo.clip = burst
    photo.save()
    Clip.objects.filter(superseded_by=lone).update(superseded_by=burst)
    lone.as_queryset().delete()
    join(burst, lone, photo, priority)
    return True


def _may_join(burst: Clip, lone: Clip, photo: Photo, gap_s: float) -> bool:
    times, offset_s = burst.photos, _offset_s(burst, lone)
    if not (burst.is_burst and times and len(times) < MOST_IN_A_BURST):
        return False
    if not -gap_s <= offset_s <= times.taken_s[-1] + gap_s or burst.time_doubt == TimeDoubt.COPIED:
        return False
    if burst.serial and lone.serial and burst.serial != lone.serial:
        return False
    last = burst.photo_files.last()
    assert last
    if TimeSource.FILE in (burst.time_source, lone.time_source) and not _are_numbered_in_turn(last, photo):
        return False
    # Decisions are tied to source time, so no photo may push in before one that has been decided on.
    pushes_in = (offset_s, photo.sort_name) < (last.taken_s, last.sort_name)
    if pushes_in and burst.decisions.exists():
        return False
    return is_same_shape((photo.width, photo.height), (last.width, last.height))


def _are_numbered_in_turn(earlier: Photo, later: Photo) -> bool:
    first, second = (re.findall(r"[0-9]+", photo.name) for photo in (earlier, later))
    return bool(first and second) and abs(int(first[-1]) - int(second[-1])) <= 2


def _offset_s(burst: Clip, lone: Clip) -> float:
    return round(lone.seconds_after(burst), 3)


def _measure(burst: Clip, photos: list[Photo]) -> None:
    times = PhotoTimes(tuple(round(photo.taken_s - photos[0].taken_s, 3) for photo in photos))
    burst.set_media(probe.of_photos([(photo.width, photo.height) for photo in photos], times))
    burst.size = sum(photo.size for photo in photos)
