"""Corrects the times of some of a camera's clips. Nothing is examined again."""

from datetime import UTC, datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from clips.dates import retiming
from clips.media.recording_time import TimeSource
from clips.models import Arrival, Camera, Clip
from clips.models.areas import LARGEST_OFFSET
from clips.models.footage import WRONG_DATE, ClipQuerySet, TimeDoubt

# Clips whose import was not recorded count as one import if they arrived this close together.
ONE_IMPORT = timedelta(hours=1)


def imported_with(clip: Clip) -> ClipQuerySet:
    """The camera's clips that came in the same import as this one, and so have the same clock error."""
    if clip.time_doubt == TimeDoubt.COPIED:  # which says nothing of any other file's time
        return clip.as_queryset()
    clips, is_unset = clip.camera.clips.exclude(time_doubt=TimeDoubt.COPIED), Q(time_doubt=TimeDoubt.UNSET)
    clips = clips.filter(is_unset if clip.time_doubt == TimeDoubt.UNSET else ~is_unset)
    taken = Arrival.objects.filter(outcome=Arrival.Outcome.TAKEN)
    if import_id := taken.filter(clip=clip).values_list("import_id", flat=True).last():
        return clips.filter(pk__in=taken.filter(import_id=import_id).values("clip"))
    nearby = clips.filter(arrived_at__range=(clip.arrived_at - ONE_IMPORT, clip.arrived_at + ONE_IMPORT))
    return nearby.exclude(pk__in=taken.exclude(import_id="").values("clip"))


@transaction.atomic
def correct(
    clip: Clip,
    true_time: datetime,
    clips: ClipQuerySet,
    *,
    from_now_on: bool = False,
    allow_future: bool = False,
) -> int:
    """Gives `clip` this wall time, and corrects `clips` by as much. Returns how many that is.

    With `from_now_on`, the camera's new footage is corrected too.
    """
    clips = clips.exclude(time_source=TimeSource.LIVE)
    if not clips.filter(pk=clip.pk).exists():
        raise ValidationError(
            "The clip that is shown must be among those to correct. A live camera's cannot be."
        )
    shown = clip.local_time.replace(tzinfo=None, microsecond=0)
    offset, right_at = clip.clock_offset + (true_time.replace(tzinfo=None) - shown), None
    # A clock with the wrong date cannot change for summer time on the right night, so it runs on steadily.
    if abs(offset) > WRONG_DATE or clip.clock_right_at:
        right_at = true_time.replace(tzinfo=clip.area.zone).astimezone(UTC)
        offset = right_at - clip.on_a_steady_clock(right_at).replace(microsecond=0)
    if abs(offset) > LARGEST_OFFSET:
        raise ValidationError("That is more than a century from the camera's own time. Check the year.")
    count, latest = _set_offset(clips, offset, right_at, is_confirmed=True)
    if latest > timezone.now() and not allow_future:
        raise ValidationError(
            f"That puts a clip in the future, on {latest.astimezone(clip.area.zone):%d %B %Y at %H:%M}. "
            "Check the date, and which clips it covers. If it is right, tick the box that allows it."
        )
    if from_now_on:
        Camera.objects.filter(pk=clip.camera_id).update(clock_offset=offset, clock_right_at=right_at)
    return count


@transaction.atomic
def remove_correction(clips: ClipQuerySet) -> int:
    return _set_offset(clips, timedelta(), None, is_confirmed=False)[0]


def stop_correcting_new_footage(camera: Camera) -> None:
    """Call it when the camera's own clock has been set right."""
    Camera.objects.filter(pk=camera.pk).update(clock_offset=timedelta(), clock_right_at=None)


def _set_offset(
    clips: ClipQuerySet, offset: timedelta, right_at: datetime | None, *, is_confirmed: bool
) -> tuple[int, datetime]:
    """How many, and the latest of their new times."""
    count, latest = 0, datetime.min.replace(tzinfo=UTC)
    for batch in clips.in_batches():
        count += batch.update(clock_offset=offset, clock_right_at=right_at, is_time_confirmed=is_confirmed)
        retiming.retime(batch)
        latest = max(latest, batch.aggregate(last=Max("recorded_at"))["last"])
    return count, latest
