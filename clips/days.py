"""Dates on the command line."""

import re
from argparse import ArgumentTypeError
from datetime import date, datetime


def day_or_moment(text: str) -> date:
    text = re.sub(
        r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)", lambda m: f"{m[1]}-{m[2]:0>2}-{m[3]:0>2}", text.strip()
    )
    try:
        return date.fromisoformat(text) if len(text) <= len("2026-06-01") else datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(
            f"write {text!r} with the year first, as in 2026-06-01 or '2026-06-01 18:00'"
        ) from None
