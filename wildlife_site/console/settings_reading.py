"""Reads settings as people really save and paste them, keeping each one's line for messages."""

import re
from difflib import get_close_matches
from zoneinfo import available_timezones

import yaml
from django.core.exceptions import ValidationError

from clips.editing.tuning import Tuning
from clips.models import languages

LISTS = {"species_list", "always_allowed", "never_aired", "highlight_species"}
UNSET = {"", "~", "null", "default"}
MOST_LINES = 20_000


def as_text(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValidationError(
            f"Line {line} is not UTF-8 text. Save the file with the encoding UTF-8, or paste its text."
        ) from None


def parse(text: str) -> yaml.Node:
    lines = text.expandtabs(4).splitlines()
    if len(lines) > MOST_LINES:
        raise ValidationError(f"A settings file may have at most {MOST_LINES:,} lines.")
    try:
        node = yaml.compose("\n".join(_without_title(lines)), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        advice = "is not “name: value”, or its indentation or quotes are wrong"
        raise ValidationError(f"Line {mark.line + 1 if mark else 1} {advice}.") from None
    except (yaml.YAMLError, RecursionError):
        raise ValidationError("This is not a YAML file.") from None
    if node is None:
        raise ValidationError("No settings were found. Each is a line such as “keep_after_s: 6”.")
    return node


def _without_title(lines: list[str]) -> list[str]:
    """The title is whatever comes before the first colon. It is blanked, so that line numbers hold."""
    for number, line in enumerate(lines):
        text = line.partition("#")[0]
        if ":" in text or "{" in text:
            return [""] * number + lines[number:]
        if _key(text).startswith(tuple(f"{name}_" for name in Tuning.model_fields)):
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
        if known is not None and (name := _key(name)) not in known:
            hints = "".join(f" Did you mean {one}?" for one in get_close_matches(name, known, 1))
            raise problem(key, f"“{key.value}” is not a setting.{hints}")
        if name in entries:
            raise problem(key, f"“{key.value}” is given twice.")
        entries[name] = value
    return entries


def _key(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))


def as_form_data(given: dict[str, yaml.Node]) -> dict[str, str]:
    """As it would be typed into the form."""
    return {name: _text_for(name, node) for name, node in given.items()}


def _text_for(name: str, node: yaml.Node) -> str:
    if isinstance(node, yaml.SequenceNode):
        return "\n".join(map(_scalar, node.value)) or ("" if name in LISTS else "none")
    text = _scalar(node)
    if text.lower() in UNSET or (text.lower() == "none" and name != "unwanted_sounds"):
        return ""
    if name in LISTS or name == "more_languages":
        return text
    if name == "language":
        try:
            return languages.tag_for(text)
        except ValueError as error:
            raise problem(node, str(error)) from error
    if name == "time_zone":
        return {zone.lower(): zone for zone in available_timezones()}.get(
            text.lower().replace(" ", "_"), text
        )
    kind = Tuning.model_fields[name].annotation if name in Tuning.model_fields else float
    if kind is bool:
        return str(yaml.SafeLoader.bool_values.get(text.lower(), text))
    if kind in (int, float):
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) or (kind is int and re.fullmatch(r"[1-9]\.\d{3}", text)):
            raise problem(node, f"“{text}” could be thousands or a decimal. Write it as 1500 or 1.5.")
        return text.replace(",", ".")
    return text if name == "unwanted_sounds" else _key(text)


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise problem(node, "a single value is expected here.")
    return re.sub(r"^[“‘„](.*)[”’“]$", r"\1", node.value.strip())  # noqa: RUF001


def problem(node: yaml.Node | None, text: str) -> ValidationError:
    return ValidationError(f"Line {node.start_mark.line + 1}: {text}" if node else text)
