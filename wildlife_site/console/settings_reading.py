"""Reads settings as people really save and paste them, keeping each one's line for messages.

Each value is turned into the text that the console's form takes for it. The forms then check it, so a file
and a page have the same limits.
"""

import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache, partial
from typing import Any, Literal, get_origin
from zoneinfo import available_timezones

import pydantic
import yaml
from django.core.exceptions import ValidationError

from clips.editing.tuning import Tuning
from clips.models import languages

# It raises ValueError for text that it cannot read.
Reader = Callable[[str], str]

UNSET = {"", "~", "null", "default"}
MOST_CHARACTERS, MOST_LINES, LONGEST_LINE, MOST_VALUES = 1_000_000, 20_000, 20_000, 40_000
LINE_TOO_LONG = (
    f"a line may have at most {LONGEST_LINE:,} characters. Put each item of a list on its own line."
)


def _as_key(text: str) -> str:
    """The same for “Keep after (s)” and “keep_after_s”."""
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))


def _yes_or_no(text: str) -> str:
    try:
        return str(pydantic.TypeAdapter(bool).validate_python(text))
    except pydantic.ValidationError:
        raise ValueError(f"Write yes or no, not “{text}”.") from None


def _degrees(text: str) -> str:
    """They never reach a thousand, so a comma can only be a decimal one."""
    return text.replace(",", ".")


def _number(text: str, thousands_marks: str = ",") -> str:
    if re.fullmatch(rf"[1-9]\d{{0,2}}[{thousands_marks}]\d{{3}}", text):
        raise ValueError(f"“{text}” could be thousands or a decimal. Write it as 1500 or 1.5.")
    return text.replace(",", ".")


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


def species(text: str) -> str:
    """A list of species, one a line."""
    return text


def _words(text: str) -> str:
    """A list of words. An empty field inherits its value, so the form has a word for an empty list."""
    return text or "none"


BY_TYPE: dict[Any, Reader] = {
    bool: _yes_or_no,
    int: partial(_number, thousands_marks=",."),
    float: _number,
    Literal: _as_key,
    str: species,
    tuple: _words,
}
SETTINGS = {
    name: BY_TYPE[get_origin(field.annotation) or field.annotation]
    for name, field in Tuning.model_fields.items()
}
AREA_FIELDS: dict[str, Reader] = {
    "time_zone": lambda text: _zones().get(text.lower().replace(" ", "_"), text),
    "latitude": _degrees,
    "longitude": _degrees,
    "language": languages.tag_for,
    "more_languages": _words,
    "species_list": species,
    "always_allowed": species,
    "never_aired": species,
    "airs_photos": _yes_or_no,
}
READERS = SETTINGS | AREA_FIELDS


class _Loader(yaml.BaseLoader):
    """Stops early in a file that is crowded with tiny values, as each takes a while to read."""

    values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.values += 1
        if self.values > MOST_VALUES:
            raise ValidationError(f"A settings file may have at most {MOST_VALUES:,} names and values.")
        return super().compose_node(parent, index)


def as_text(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        advice = "Save the file with the encoding UTF-8, or paste its text."
        raise ValidationError(f"Line {line} is not UTF-8 text. {advice}") from None


def parse(text: str) -> yaml.Node:
    # Text from a web page has no-break spaces. Those within a name or value are left as they are.
    lines = [
        re.sub(r"^\s+|:\s", lambda gap: gap[0].replace("\N{NO-BREAK SPACE}", " "), line)
        for line in _lines_within_limits(text)
    ]
    try:
        node = yaml.compose("\n".join(_without_title(lines)), _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        advice = "is not “name: value”, or its indentation or quotes are wrong"
        raise ValidationError(f"Line {mark.line + 1 if mark else 1} {advice}.") from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):  # the last two for an unknown escape
        raise ValidationError("This is not a YAML file.") from None
    if node is None:
        raise ValidationError("No settings were found. Each is a line such as “keep_after_s: 6”.")
    return node


def _lines_within_limits(text: str) -> list[str]:
    if len(text) > MOST_CHARACTERS:
        raise ValidationError(f"A settings file may have at most {MOST_CHARACTERS:,} characters.")
    lines = text.expandtabs(4).splitlines()
    if len(lines) > MOST_LINES:
        raise ValidationError(f"A settings file may have at most {MOST_LINES:,} lines.")
    for number, line in enumerate(lines, 1):
        if len(line) > LONGEST_LINE:
            raise ValidationError(f"Line {number}: {LINE_TOO_LONG}")
    return lines


def _without_title(lines: list[str]) -> list[str]:
    """The title is whatever comes before the first colon. It is blanked, so that line numbers hold."""
    for number, line in enumerate(lines):
        text = line.partition("#")[0]
        if ":" in text or "{" in text:
            return [""] * number + lines[number:]
        if _as_key(text).startswith(tuple(f"{name}_" for name in SETTINGS)):
            raise ValidationError(f"Line {number + 1}: write a colon between the setting and its value.")
    return []


def entries_of(node: yaml.Node | None, known: list[str] | None = None) -> dict[str, yaml.Node]:
    if node is None or (isinstance(node, yaml.ScalarNode) and node.value.lower() in UNSET):
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise problem(node, "lines such as “name: value” are expected here.")
    entries = {}
    for key, value in node.value:
        name = _scalar(key)
        if known is not None and (name := _as_key(name)) not in known:
            hints = "".join(f" Did you mean {hint}?" for hint in get_close_matches(name, known, 1))
            raise problem(key, f"“{key.value}” is not a setting.{hints}")
        if name in entries:
            raise problem(key, f"“{key.value}” is given twice.")
        entries[name] = value
    return entries


def value_of(name: str, node: yaml.Node) -> str | None:
    """As it would be typed into the form, or None for its default."""
    reader, is_list = READERS[name], isinstance(node, yaml.SequenceNode)
    text = "\n".join(map(_scalar, node.value)) if is_list else _scalar(node)
    if is_list and reader not in (species, _words):
        raise problem(node, f"{name}: Give one value, not a list.")
    # “none” clears most values. But as an answer it could mean no, and among words it is an empty list.
    if not is_list and text.lower() in (UNSET if reader in (_yes_or_no, _words) else {*UNSET, "none"}):
        return None
    try:
        return reader(text)
    except ValueError as error:
        raise problem(node, f"{name}: {error}") from error


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise problem(node, "a single value is expected here.")
    # YAML joins the lines of a long value into one, and its escapes can stand for what is not a letter.
    if any(len(line) > LONGEST_LINE for line in node.value.splitlines()):
        raise problem(node, LINE_TOO_LONG)
    if re.search(r"[\ud800-\udfff]", node.value):
        raise problem(node, "type the letter or sign itself, in place of the code that begins with \\u.")
    return re.sub(r"^[“‘„](.*)[”’“]$", r"\1", node.value.strip())  # noqa: RUF001


def problem(node: yaml.Node | None, text: str) -> ValidationError:
    """A long value that the text quotes is cut short."""
    text = re.sub(r"(“[^”]{60})[^”]{20,}”", r"\1…”", text)
    return ValidationError(f"Line {node.start_mark.line + 1}: {text}" if node else text)
