"""The time in a file's name, or in its name and folders together. One with no zone is wall time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import PurePath

from clips.media import printed_time

DATE = r"(?<!\d) (?P<year>(?:19|20)\d\d) [-_. /y]? (?P<month>\d\d) [-_. /m]? (?P<day>\d\d)"
IN_THE_NAME = re.compile(
    rf"""{DATE} (?:(?P<iso>t) | [-_. t]{{0,3}} | \ at\ )
        (?P<hour>\d\d | \d(?=[-_.:h]\d\d[-_.:m]\d\d\W?[ap]m))
        [-_.:h ]? (?P<minute>\d\d) [-_.:m ]? (?P<second>\d\d) (?:\.?\d{{3}})? (?!\d)
        (?:\W?(?P<half>[ap])m(?![a-z]))?
        (?(iso) (?P<zone>z(?![a-z]) | [+-](?:0\d|1[0-4])[-_:]?(?:00|30|45)(?!\d))? )""",
    re.VERBOSE | re.IGNORECASE,
)
# 06132026123005, or 6-13-2026, 12.30.05pm. Either the day or the month may come first.
YEAR_LAST = re.compile(
    r"""(?<!\d) (?: (\d\d) (\d\d) | (\d\d?) [-_.] (\d\d?) [-_.] ) (?P<year>20\d\d) (?:[-_., t]{0,3} | \ at\ )
        (?P<hour>\d\d | \d(?=[-_.:h])) [-_.:h ]? (?P<minute>\d\d) [-_.:m ]? (?P<second>\d\d)
        (?:\.?\d{3})? (?!\d) (?:\W?(?P<half>[ap])m(?![a-z]))?""",
    re.VERBOSE | re.IGNORECASE,
)
# Frigate's: 2026-06-01/17/feeder/30.05.mp4, in UTC.
FRIGATE = re.compile(
    rf"{DATE} / (?P<hour>\d\d) / [^/]+ / (?P<minute>\d\d) \. (?P<second>\d\d) \.mp4$", re.VERBOSE
)
IN_THE_FOLDERS = [
    re.compile(pattern, re.VERBOSE | re.IGNORECASE)
    for pattern in (
        # A folder for each day, perhaps with one for each camera in it: 2026-06-01/12-30-05.mp4
        rf"""{DATE} / (?:[^/]+/)? (?P<hour>\d\d) [-_.:h]? (?P<minute>\d\d) [-_.:m]? (?P<second>\d\d)
             (?:\d{{3}})? [^\d/] [^/]*$""",
        # A folder for each hour: 20260601/12/30.mp4, or 2026Y06M01D12H/30M05S55.mp4
        rf"""{DATE} [/d_-]? (?P<hour>\d\d) h? /
             (?P<minute>\d\d) (?:[-_.m] (?P<second>\d\d) (?:s\d*)?)? \.\w+$""",
    )
]
UNIX_TIME = re.compile(r"(?<![\da-z])(1\d{9})(?:\d{3})?(?![\da-z])", re.IGNORECASE)
# The start of 2015. A smaller number is more likely to be a serial number.
EARLIEST_UNIX_TIME = 1_420_070_400
# These name a file for when it was sent or saved.
SENT_OR_SAVED = re.compile(r"(?i)whatsapp|signal-|screen[ _]?(shot|recording)")


def from_path(path: str) -> datetime | None:
    name = PurePath(path).name
    return None if SENT_OR_SAVED.match(name) else next(_times_in(path, name), None)


def with_year_last(path: str) -> str:
    """A time in the name whose day and month may be in either order, in the form of `Printed.text`."""
    name = PurePath(path).name
    for match in () if SENT_OR_SAVED.match(name) else YEAR_LAST.finditer(name):
        first, second = filter(None, match.groups()[:4])
        text = f"{first}/{second}/{match['year']} {_hour(match):02}:{match['minute']}:{match['second']}"
        if printed_time.readings(text):
            return text
    return ""


def is_spelled_out(path: str) -> bool:
    """False if the time in the name is a bare run of digits, which may only be a serial number."""
    return bool(IN_THE_NAME.search(name := PurePath(path).name) or not re.search(r"\d{6}", name))


def _times_in(path: str, name: str) -> Iterator[datetime]:
    for match in IN_THE_NAME.finditer(name):
        # Google's phones name their files in UTC.
        yield from _moment(match, UTC if name.startswith("PXL_") else _zone(match["zone"]))
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).timestamp()
    for digits in UNIX_TIME.findall(name):
        if EARLIEST_UNIX_TIME <= int(digits) <= tomorrow:
            yield datetime.fromtimestamp(int(digits), UTC)
    for pattern in (FRIGATE, *IN_THE_FOLDERS):
        if found := pattern.search(path):
            yield from _moment(found, UTC if pattern is FRIGATE else None)


def _moment(match: re.Match[str], zone: tzinfo | None) -> Iterator[datetime]:
    parts = match.groupdict()
    year, month, day, minute, second = (
        int(parts[name] or 0) for name in ("year", "month", "day", "minute", "second")
    )
    with suppress(ValueError):
        yield datetime(year, month, day, _hour(match), minute, second, tzinfo=zone)


def _hour(match: re.Match[str]) -> int:
    hour, half = int(match["hour"]), match.groupdict().get("half")
    if half:
        return hour % 12 + 12 * (half.lower() == "p")
    return 0 if hour == 24 else hour  # as some cameras write the hour after midnight


def _zone(text: str | None) -> tzinfo | None:
    if not text or text.lower() == "z":
        return UTC if text else None
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[-2:]))
    return timezone(-offset if text[0] == "-" else offset)
