"""The checks of `wildlife doctor`. Each says what it finds and how to mend it, and changes nothing."""

from enum import StrEnum
from functools import partial
from typing import NamedTuple


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAULT = "FAULT"


class Finding(NamedTuple):
    level: Level
    text: str
    remedy: str = ""


ok, note, fault = partial(Finding, Level.OK), partial(Finding, Level.NOTE), partial(Finding, Level.FAULT)
