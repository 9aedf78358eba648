"""When a video was recorded: from its metadata, else its name, else the file's own time."""

import re
from datetime import UTC, datetime, timedelta
from enum import StrEnum

EARLIEST_YEAR = 2005
# Year first only: 01-02-2026 could be either month.
NAME_PATTERN = re.compile(
    r"""(?<!\d) (?P<year>(?:19|20)\d\d) [-_. ]? (?P<month>\d\d) [-_. ]? (?P<day>\d\d)
        (?:[-_. t]{0,3} | \ at\ )
        (?P<hour>\d\d | \d(?=[-_.:h]\d\d[-_.:m]\d\d\W?[ap]m))
        [-_.:h ]? (?P<minute>\d\d) [-_.:m ]? (?P<second>\d\d)
        (?:\d{3})? (?!\d) (?:\W?(?P<half>[ap])m(?![a-z]))?""",
    re.VERBOSE | re.IGNORECASE,
)


class TimeSource(StrEnum):
    METADATA = "metadata"
    NAME = "name"
    FILE = "file"
    LIVE = "live"  # this machine's clock


def from_camera(created: str, name: str) -> tuple[datetime, TimeSource] | None:
    """A time that the camera itself recorded. One without a zone is wall time in the area."""
    found = [(_from_metadata(created), TimeSource.METADATA), (from_name(name), TimeSource.NAME)]
    times = [(moment, source) for moment, source in found if moment]
    return min(times, key=lambda time: time[0].year < EARLIEST_YEAR, default=None)


def moment_in(recorded_at: datetime, source_s: float) -> datetime:
    """In UTC, where adding seconds is right on the night when the clocks change too."""
    return recorded_at.astimezone(UTC) + timedelta(seconds=source_s)


def is_doubtful(local_time: datetime, now: datetime) -> bool:
    """A clock that was never set starts at midnight on some 1 January."""
    new_years_midnight = (local_time.month, local_time.day, local_time.hour) == (1, 1, 0)
    return local_time.year < EARLIEST_YEAR or local_time > now + timedelta(days=1) or new_years_midnight


def _from_metadata(created: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(created)
    except ValueError:
        return None
    if not 1970 < moment.year < 2100:  # a field that was left blank
        return None
    # Cameras write local time as if it were UTC. Any other offset is meant.
    return moment.replace(tzinfo=None) if created.endswith("Z") else moment


def from_name(name: str) -> datetime | None:
    for match in NAME_PATTERN.finditer(name):
        year, month, day, hour, minute, second = map(int, match.groups()[:6])
        if half := match["half"]:
            hour = hour % 12 + 12 * (half.lower() == "p")
        try:
            return datetime(year, month, day, hour, minute, second)  # noqa: DTZ001
        except ValueError:
            continue
    return None
