"""Lays out a report's charts. Sizes are in percent, so that a page draws them with no script."""

import calendar
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from species.reports.activity import Activity
from species.reports.visits import HEARD, SEEN

MOST_MONTHS = 24


class Hour(NamedTuple):
    hour: int
    seen: int
    heard: int
    seen_percent: int
    heard_percent: int


class Day(NamedTuple):
    day: date
    visits: int
    percent: int  # of the busiest day's
    is_watched: bool


class Month(NamedTuple):
    first: date
    days: list[Day | None]  # in weeks from Monday


class NewSpecies(NamedTuple):
    """It was first there on that day. Its step reaches to the next one's."""

    day: date
    species_id: int
    name: str
    number: int
    left: float
    width: float
    height: float


def hours(activity: Activity) -> list[Hour]:
    counts = list(zip(activity.by_hour[SEEN], activity.by_hour[HEARD], strict=True))
    most = max(1, *map(sum, counts))
    return [
        Hour(hour, *pair, *(-(-100 * count // most) for count in pair)) for hour, pair in enumerate(counts)
    ]


def night(activity: Activity) -> list[tuple[float, float]]:
    """The left edge and the width of each part of the night, on a chart of the hours."""
    if (rise := activity.sunrise_h) is None or (down := activity.sunset_h) is None:
        return []
    parts = [(0, rise), (down, 24)] if rise < down else [(down, rise)]
    return [(100 * start / 24, 100 * (end - start) / 24) for start, end in parts]


def months(visit_days: Iterable[date], watched: Iterable[tuple[date, date]]) -> list[Month]:
    visits = Counter(visit_days)
    watched_days = {
        first + timedelta(days=later)
        for first, last in set(watched)
        for later in range((last - first).days + 1)
    }
    most = max(visits.values(), default=1)
    firsts = sorted({day.replace(day=1) for day in (*visits, *watched_days)})[-MOST_MONTHS:]
    return [
        Month(
            first,
            [
                Day(day, visits[day], 100 * visits[day] // most, day in watched_days)
                if day.month == first.month
                else None
                for day in calendar.Calendar().itermonthdates(first.year, first.month)
            ],
        )
        for first in firsts
    ]


def species_over_time(first_days: Mapping[tuple[int, str], date], ends: Sequence[date]) -> list[NewSpecies]:
    """From each species' id and name. The chart reaches from the earliest of `ends` to the latest."""
    if not (found := sorted(first_days.items(), key=lambda pair: pair[1])):
        return []
    start, days = min(ends), (max(ends) - min(ends)).days + 1
    lefts = [100 * (day - start).days / days for _, day in found] + [100]
    return [
        NewSpecies(
            day,
            *species,
            number,
            lefts[number - 1],
            lefts[number] - lefts[number - 1],
            100 * number / len(found),
        )
        for number, (species, day) in enumerate(found, 1)
    ]
