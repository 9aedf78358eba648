"""Recognises a clock that does not change for summer time, by a time in the hour that was skipped."""

from datetime import UTC, datetime, timedelta

from clips.dates import retiming
from clips.media.recording_time import TimeSource
from clips.models import Camera, Clip


def note_if_ignored(clip: Clip) -> None:
    """From then on, its camera's times are read as winter time, until an operator says that it was set."""
    given = datetime.fromisoformat(clip.camera_time)
    is_trusted = clip.time_source != TimeSource.FILE and not (clip.time_doubt or clip.clock_offset)
    if given.tzinfo or clip.clock_right_at or not is_trusted:
        return
    moment = given.replace(tzinfo=clip.area.zone).astimezone(UTC)
    if moment.astimezone(clip.area.zone).replace(tzinfo=None) == given:
        return
    right_at = moment - timedelta(hours=3)  # before the clocks changed
    Camera.objects.filter(pk=clip.camera_id, clock_offset=timedelta()).update(clock_right_at=right_at)
    uncorrected = clip.camera.clips.filter(clock_right_at=None, clock_offset=timedelta())
    for batch in uncorrected.filter(uncorrected_at__gt=right_at, is_time_confirmed=False).in_batches():
        batch.update(clock_right_at=right_at)
        retiming.retime(batch)
