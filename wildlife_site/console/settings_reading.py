"""Reads settings as people really save and paste them, keeping each one's line for messages."""

import re
from difflib import get_close_matches
from textwrap import dedent
from zoneinfo import available_timezones

import charset_normalizer
import yaml
from django.core.exceptions import ValidationError

from clips import languages
from clips.tuning import Tuning

LISTS = {"species_list", "always_allowed", "never_aired", "highlight_species"}
UNSET = {"", "~", "null", "default"}
YES_OR_NO = dict.fromkeys(("yes", "y", "on", "true", "1"), "True") | dict.fromkeys(
    ("no", "n", "off", "false", "0"), "False"
)
# By the ending of a setting's name.
UNITS: dict[str, dict[str, float]] = {
    "_s": dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    "_ms": {"ms": 1},
    "_days": {"day": 1, "days": 1},
    "_width": {"px": 1},
    "_confidence": {"%": 0.01},
    "latitude": {"n": 1, "s": -1},
    "longitude": {"e": 1, "w": -1},
}
MOST_LINES = 20_000


def as_text(content: bytes) -> str:
    if (
        text := charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    ) is None:
        raise ValidationError("This is not a text file.")
    return str(text)


def parse(text: str) -> yaml.Node:
    lines = text.replace("\ufeff", "").replace("\xa0", " ").replace("\u200b", "").expandtabs(4).splitlines()
    if len(lines) > MOST_LINES:
        raise ValidationError(f"A settings file may have at most {MOST_LINES:,} lines.")
    lines = [re.sub(r"^(> ?)+", "", line) for line in lines]  # quoted in an e-mail
    # A title, a rule or a code fence is blanked rather than dropped, so that line numbers hold.
    first = next((n for n, line in enumerate(lines) if re.match(r"[^#]*[:{=]", line)), len(lines))
    for number, line in enumerate(lines[:first], 1):
        if not line.lstrip().startswith("#") and any(
            _key(line).startswith(f"{one}_") for one in Tuning.model_fields
        ):
            raise ValidationError(f"Line {number}: write a colon between the setting and its value.")
    lines = [
        "" if n < first or re.fullmatch(r"\s*(```\w*|---|\.\.\.)\s*", line) else line
        for n, line in enumerate(lines)
    ]
    # As in "min_kept_s:5" and "min_kept_s = 5".
    lines = [re.sub(r"^(\s*[A-Za-z_]+)(?:\s*=\s*|:(?=[^\s:]))", r"\1: ", line) for line in lines]
    try:
        node = yaml.compose(dedent("\n".join(lines)), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        advice = "is not “name: value”, or its indentation or quotes are wrong"
        raise ValidationError(f"Line {mark.line + 1 if mark else 1} {advice}.") from None
    except (yaml.YAMLError, RecursionError):
        raise ValidationError("This is not a YAML file.") from None
    if node is None:
        raise ValidationError("No settings were found. Each is a line such as “keep_after_s: 6”.")
    return node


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
        return YES_OR_NO.get(text.lower(), text)
    if kind in (int, float):
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) or (kind is int and re.fullmatch(r"[1-9]\.\d{3}", text)):
            raise problem(node, f"“{text}” could be thousands or a decimal. Write it as 1500 or 1.5.")
        return _plain_number(name, text.replace(",", ".").replace("\u2212", "-").lower())
    return text if name == "unwanted_sounds" else re.sub(r"[ -]", "_", text.lower())


def _plain_number(name: str, text: str) -> str:
    """Without its unit, if that is the setting's own."""
    if not (match := re.fullmatch(r"(-?\d*\.?\d+)\s*°?\s*([a-z%]*)", text)):
        return text
    number, unit = match.groups()
    factors = next((factors for ending, factors in UNITS.items() if name.endswith(ending)), {}) | {"": 1}
    if unit not in factors or (factors[unit] < 0 and number.startswith("-")):
        return text
    return number if factors[unit] == 1 else f"{float(number) * factors[unit]:.10g}"


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise problem(node, "a single value is expected here.")
    return re.sub(r"^[“‘„](.*)[”’“]$", r"\1", node.value.strip())  # noqa: RUF001


def problem(node: yaml.Node | None, text: str) -> ValidationError:
    return ValidationError(f"Line {node.start_mark.line + 1}: {text}" if node else text)
