"""Every field that a settings file may hold, and how each kind of value is read.

A reader gives the text that the console's form takes for the value, or raises ValueError. The forms then
check it, so a file and a page have the same limits.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, get_origin
from zoneinfo import available_timezones

import pydantic

from clips.editing.tuning import Tuning
from clips.models import languages

Reader = Callable[[str], str]

UNSET = {"", "~", "null", "default"}
_BOOLEAN = pydantic.TypeAdapter(bool)


def as_key(text: str) -> str:
    """The same for “Keep after (s)” and “keep_after_s”."""
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))


def _yes_or_no(text: str) -> str:
    try:
        return str(_BOOLEAN.validate_python(text))
    except pydantic.ValidationError:
        raise ValueError(f"Write yes or no, not “{text}”.") from None


def _degrees(text: str) -> str:
    """They never reach a thousand, so a comma can only be a decimal one."""
    return text.replace(",", ".")


def _number(text: str, thousands: str = r"[1-9]\d{0,2},\d{3}") -> str:
    if re.fullmatch(thousands, text):
        raise ValueError(f"“{text}” could be thousands or a decimal. Write it as 1500 or 1.5.")
    return text.replace(",", ".")


def _whole_number(text: str) -> str:
    return _number(text, thousands=r"[1-9]\d{0,2}[,.]\d{3}")


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


def _time_zone(text: str) -> str:
    return _zones().get(text.lower().replace(" ", "_"), text)


def species(text: str) -> str:
    """A list of them, one a line."""
    return text


def words(text: str) -> str:
    """A list of them. An empty field inherits its value, so the form has a word for an empty list."""
    return text or "none"


def _reader_for(kind: Any) -> Reader:
    readers: dict[Any, Reader] = {
        bool: _yes_or_no,
        int: _whole_number,
        float: _number,
        Literal: as_key,
        str: species,
        tuple: words,
    }
    return readers[get_origin(kind) or kind]


SETTINGS = {name: _reader_for(setting.annotation) for name, setting in Tuning.model_fields.items()}
AREA_FIELDS: dict[str, Reader] = {
    "time_zone": _time_zone,
    "latitude": _degrees,
    "longitude": _degrees,
    "language": languages.tag_for,
    "more_languages": words,
    "species_list": species,
    "always_allowed": species,
    "never_aired": species,
    "airs_photos": _yes_or_no,
}
SCHEMA = SETTINGS | AREA_FIELDS


def read(name: str, value: str | list[str]) -> str | None:
    """None if it asks for the default."""
    reader = SCHEMA[name]
    if isinstance(value, list):
        if reader not in (species, words):
            raise ValueError("Give one value, not a list.")
        return reader("\n".join(value))
    # Elsewhere “none” clears a value, but as an answer it could mean no, and among words it is an empty list.
    is_cleared = value.lower() == "none" and reader not in (_yes_or_no, words)
    return None if is_cleared or value.lower() in UNSET else reader(value)
