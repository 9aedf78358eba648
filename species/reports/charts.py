"""Lays out a report's charts. Sizes are in percent, so that a page draws them with no script."""

import calendar
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import pairwise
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
    """A step in the chart of species so far, from the day on which it first came to the next species' day."""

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
    percents = [[math.ceil(100 * count / most) for count in pair] for pair in counts]
    return [Hour(hour, *counts[hour], *percents[hour]) for hour in range(24)]


def night(activity: Activity) -> list[tuple[float, float]]:
    """The left edge and the width of each part of the night, on a chart of the hours."""
    if (rise := activity.sunrise_h) is None or (down := activity.sunset_h) is None:
        return []
    parts = [(0, rise), (down, 24)] if rise < down else [(down, rise)]
    return [(100 * start / 24, 100 * (end - start) / 24) for start, end in parts]


def months(visit_days: Iterable[date], watched: Iterable[tuple[date, date]]) -> list[Month]:
    visits, watched_days = Counter(visit_days), set[date]()
    for first, last in set(watched):
        watched_days.update(first + timedelta(days=later) for later in range((last - first).days + 1))
    most = max(visits.values(), default=1)

    def month(first: date) -> Month:
        weeks = calendar.Calendar().itermonthdates(first.year, first.month)
        days = (Day(day, visits[day], 100 * visits[day] // most, day in watched_days) for day in weeks)
        return Month(first, [cell if cell.day.month == first.month else None for cell in days])

    return list(map(month, sorted({day.replace(day=1) for day in (*visits, *watched_days)})[-MOST_MONTHS:]))


def species_over_time(firsts: Iterable[tuple[date, int, str]], ends: Sequence[date]) -> list[NewSpecies]:
    """From each species' first day, id and name. The chart reaches from the first of `ends` to the last."""
    if not (found := sorted(firsts, key=lambda first: first[0])):
        return []
    start, days = min(ends), (max(ends) - min(ends)).days + 1
    lefts = [100 * (day - start).days / days for day, _, _ in found] + [100]
    return [
        NewSpecies(*first, number, left, right - left, 100 * number / len(found))
        for number, (first, (left, right)) in enumerate(zip(found, pairwise(lefts), strict=True), 1)
    ]
