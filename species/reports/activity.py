"""When and where a species is about: by hour against the sun, by week and by area."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from statistics import median
from typing import NamedTuple
from zoneinfo import ZoneInfo

from astral import Observer, sun

WEEKS = 52
PHASES = ("Night", "Dawn", "Day", "Dusk")
# The sun is within this many degrees of the horizon at dawn and dusk.
TWILIGHT = 6
SAMPLED_DAYS = 60


class Place(NamedTuple):
    name: str
    zone: ZoneInfo
    coordinates: tuple[float, float] | None


class Occurrence(NamedTuple):
    place: Place
    kind: str
    at: datetime
    is_doubtful: bool = False


@dataclass(frozen=True)
class Activity:
    by_area: list[tuple[str, int, int]]  # its name, and how often it was seen and heard
    first: datetime | None
    last: datetime | None
    by_hour: dict[str, list[int]]
    # The median over the days with a record, in hours. None with no coordinates, or near a pole.
    sunrise_h: float | None
    sunset_h: float | None
    by_phase: dict[str, int]
    weeks: list[date]
    by_week: dict[str, list[int]]


def summarise(records: Iterable[Occurrence]) -> Activity:
    """A record whose time is doubtful counts only in `by_area`."""
    areas, hours, weeks = Counter[tuple[str, str]](), Counter[tuple[str, int]](), Counter[tuple[str, date]]()
    phases, days = Counter[str](), set[tuple[Place, date]]()
    first = last = None
    for place, kind, at, is_doubtful in records:
        areas[place.name, kind] += 1
        if is_doubtful:
            continue
        local = at.astimezone(place.zone)
        first, last = min(first or local, local), max(last or local, local)
        hours[kind, local.hour] += 1
        weeks[kind, local.date() - timedelta(days=local.weekday())] += 1
        if place.coordinates:
            days.add((place, local.date()))
            phases[phase_at(place.coordinates, at)] += 1

    latest = max((monday for _, monday in weeks), default=None)
    mondays = [latest - timedelta(weeks=back) for back in reversed(range(WEEKS))] if latest else []
    sample = sorted(days, key=lambda pair: pair[1])[:: max(1, len(days) // SAMPLED_DAYS)]
    area_names = sorted({name for name, _ in areas})
    return Activity(
        by_area=[(name, areas[name, "seen"], areas[name, "heard"]) for name in area_names],
        first=first,
        last=last,
        by_hour={kind: [hours[kind, hour] for hour in range(24)] for kind in ("seen", "heard")},
        sunrise_h=_usual_hour(sun.sunrise, sample),
        sunset_h=_usual_hour(sun.sunset, sample),
        by_phase={name: phases[name] for name in PHASES} if phases else {},
        weeks=mondays,
        by_week={kind: [weeks[kind, monday] for monday in mondays] for kind in ("seen", "heard")},
    )


def phase_at(coordinates: tuple[float, float], at: datetime) -> str:
    return _phase(coordinates, at.replace(minute=at.minute // 10 * 10 + 5, second=0, microsecond=0))


@lru_cache(maxsize=1000)
def _phase(coordinates: tuple[float, float], at: datetime) -> str:
    zenith, azimuth = sun.zenith_and_azimuth(Observer(*coordinates), at)
    if abs(90 - zenith) > TWILIGHT:
        return "Day" if zenith < 90 else "Night"
    return "Dawn" if azimuth < 180 else "Dusk"


def _usual_hour(event: Callable[..., datetime], days: list[tuple[Place, date]]) -> float | None:
    hours = []
    for place, day in days:
        assert place.coordinates
        with suppress(ValueError):  # it does not rise or set that day
            at = event(Observer(*place.coordinates), day, place.zone)
            hours.append(at.hour + at.minute / 60)
    return median(hours) if hours else None
