"""Dates, lengths and areas on the command line."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from datetime import date, datetime

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from clips.durations import parse_duration
from clips.models import Area

YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)")


def day_or_moment(text: str) -> date:
    text = YEAR_FIRST.sub(lambda day: f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}", text.strip())
    try:
        return date.fromisoformat(text) if len(text) <= len("2026-06-01") else datetime.fromisoformat(text)
    except ValueError:
        advice = f"write {text!r} with the year first, as in 2026-06-01 or '2026-06-01 18:00'"
        raise ArgumentTypeError(advice) from None


def duration(text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise ArgumentTypeError(error) from None


def area_or_new(name: str | None, say: Callable[[str], object]) -> Area:
    """The area of that name, which is made if there is none. With no name, the first area."""
    if not name:
        return Area.objects.default()
    if area := Area.objects.named(name):
        return area
    area = Area(name=name.strip())
    try:
        area.full_clean()
    except ValidationError as error:
        raise CommandError(f"--area: {' '.join(error.messages)}") from error
    area.save()
    say(f"Made the area {area}, in the time zone {area.time_zone}.")
    return area


def existing_area(name: str | None) -> Area | None:
    """The area of that name, which must exist. With no name, None."""
    if name and not (area := Area.objects.named(name)):
        names = ", ".join(Area.objects.values_list("name", flat=True)) or "none yet"
        raise CommandError(f"There is no area called {name}. Areas: {names}.")
    return area if name else None
