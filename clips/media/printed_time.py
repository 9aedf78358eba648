"""Finds the date and time in the text of a camera's info strip."""

import re
from contextlib import suppress
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
MONTH, YEAR = rf"(?P<second>{'|'.join(MONTHS)})[a-z]*", r"(?:19|20)\d\d"
# The text is read with spaces added and dropped, so a year may run straight into the hour.
DATES = [
    re.compile(pattern, re.VERBOSE | re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"(?P<first>\d\d?) (?P<mark>[-/.]) (?P<second>\d\d?) (?P=mark) (?P<third>{YEAR})",
        rf"(?P<first>{YEAR}) [-/.年] (?P<second>\d\d?) [-/.月] (?P<third>\d\d?)",
        rf"(?P<third>\d\d?) [-/.\ ]? {MONTH} [-/.,\ ]* (?P<first>{YEAR})",
        rf"{MONTH} [-/.\ ]? (?P<third>\d\d?) [-/.,\ ]+ (?P<first>{YEAR})",
        r"(?<![\d/.-]) (?P<first>\d\d) (?P<mark>[-/.]) (?P<second>\d\d) (?P=mark) (?P<third>\d\d)",
    )
]
TIME = re.compile(r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d))?(?![\d:]) ?(?:([ap])\.?m)?", re.IGNORECASE | re.ASCII)


class DateOrder(StrEnum):
    MONTH_FIRST = "%m/%d/%Y"
    DAY_FIRST = "%d/%m/%Y"
    YEAR_FIRST = "%Y/%m/%d"


class Printed(NamedTuple):
    text: str  # the date's three numbers in their printed order, and then the time by the 24-hour clock
    is_clear: bool  # False if a digit, or the AM or PM, may have been missed


def find(words: str) -> Printed | None:
    words = re.sub(r" *([-/.:]) *", r"\1", words.replace("\N{FULLWIDTH COLON}", ":"))
    for date in (match for pattern in DATES for match in pattern.finditer(words)):
        if time := TIME.search(words[date.end() :]) or TIME.search(words[: date.start()]):
            numbers = [date["first"], date["second"], date["third"]]
            if is_named := numbers[1].isalpha():
                numbers[1] = f"{MONTHS.index(numbers[1].lower()) + 1:02}"
            hour, minute, second, half = time.groups()
            is_clear = (is_named or min(map(len, numbers)) > 1) and bool(half or len(hour) > 1)
            if half and 0 < int(hour) <= 12:
                hour = int(hour) % 12 + 12 * (half.lower() == "p")
            clock = filter(None, [f"{0 if int(hour) == 24 else int(hour):02}", minute, second])
            text = f"{'/'.join(numbers)} {':'.join(clock)}"
            if readings(text):
                return Printed(text, is_clear)
    return None


def readings(text: str) -> dict[DateOrder, datetime]:
    """Each order in which a `Printed.text` is a real date."""
    found = {}
    for order in DateOrder:
        for date_format in (order, order.replace("Y", "y")):
            with suppress(ValueError):
                pattern = f"{date_format} %H:%M" + ":%S" * has_seconds(text)
                found[order] = datetime.strptime(text, pattern)  # noqa: DTZ007  (it is wall time)
    return found


def has_seconds(text: str) -> bool:
    return text.count(":") == 2


def is_a_part(words: str) -> bool:
    """Whether this piece of the text may hold some of the date or time."""
    return bool(re.search(r"\d ?[-/.:] ?\d\d", words))
