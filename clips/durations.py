"""Reads a length as people type it."""

import re

LONGEST_S = 24 * 3600
NUMBER = r"\s*(\d+(?:\.\d+)?)\s*"
WITH_UNITS = re.compile(
    rf"(?:{NUMBER}h(?:rs?|ours?)?)?(?:{NUMBER}m(?:ins?|inutes?)?)?(?:{NUMBER}s(?:ecs?|econds?)?)?"
)
AS_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d)")


def parse_duration(text: str) -> float:
    text = text.strip().lower()
    match = WITH_UNITS.fullmatch(text) or AS_CLOCK.fullmatch(text)
    if not (text and match):
        raise ValueError(f"{text!r} needs a unit or three parts, as in 90s, 2m, 1h30m or 1:30:00")
    seconds = sum(float(part or 0) * unit for part, unit in zip(match.groups(), (3600, 60, 1), strict=True))
    if not 1 <= seconds <= LONGEST_S:
        raise ValueError("it must be from 1 second to 24 hours")
    return seconds
