"""When a file was recorded, by its metadata and its name. `clips.dates` has the rest."""

from datetime import UTC, datetime, timedelta, timezone
from enum import StrEnum

from clips.media import named_time
from clips.media.probe import MediaInfo

EARLIEST_YEAR = 2005
# Every time zone is a whole number of these from UTC.
ZONE_STEP_S, FARTHEST_ZONE_S = 15 * 60, 14 * 3600
# A phone names a file when it starts, and stamps it a moment after it ends.
STAMP_DELAY_S = 5


class TimeSource(StrEnum):
    METADATA = "metadata"
    NAME = "name"
    STRIP = "strip"  # printed on the picture
    FILE = "file"
    LIVE = "live"  # this machine's clock


def from_camera(
    path: str, created: str = "", video: MediaInfo | None = None
) -> tuple[datetime, TimeSource] | None:
    """A time that the camera itself recorded. One without a zone is wall time in the area."""
    named = named_time.from_path(path)
    found = [(_from_metadata(created, named, video), TimeSource.METADATA), (named, TimeSource.NAME)]
    times = [(moment, source) for moment, source in found if moment]
    return min(times, key=lambda time: time[0].year < EARLIEST_YEAR, default=None)


def moment_in(recorded_at: datetime, filmed_s: float) -> datetime:
    """In UTC, where adding seconds is right on the night when the clocks change too."""
    return recorded_at.astimezone(UTC) + timedelta(seconds=filmed_s)


def is_impossible(moment: datetime, now: datetime) -> bool:
    return moment.year < EARLIEST_YEAR or moment > now + timedelta(days=1)


def zone_difference_s(ahead_s: float) -> int | None:
    """If two times that are this far apart could be one moment in two zones, how far apart the zones are."""
    zone_s = round(ahead_s / ZONE_STEP_S) * ZONE_STEP_S
    return zone_s if abs(ahead_s - zone_s) <= STAMP_DELAY_S and abs(zone_s) <= FARTHEST_ZONE_S else None


def _from_metadata(created: str, named: datetime | None, video: MediaInfo | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(created)
    except ValueError:
        return None
    if not 1970 < moment.year < 2100:  # a field that was left blank
        return None
    if not created.endswith("Z"):
        return moment
    if named and video and (start := _named_start(moment, named, video)):
        return start
    if video and video.is_from_android:
        return moment - timedelta(seconds=int(video.duration_s))
    return moment.replace(tzinfo=None)  # other cameras write local time as if it were UTC


def _named_start(stamp: datetime, named: datetime, media: MediaInfo) -> datetime | None:
    """The time in the name, if the stamp is the same video's start or end, and so is in true UTC."""
    ahead_s = (stamp - (named if named.tzinfo else named.replace(tzinfo=UTC))).total_seconds()
    for after_s in (0, media.duration_s):
        if (zone_s := zone_difference_s(ahead_s - after_s)) is not None:
            if named.tzinfo or not media.is_from_android:
                return named
            return named.replace(tzinfo=timezone(timedelta(seconds=-zone_s)))
    return None
