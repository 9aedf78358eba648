"""The settings as YAML. Reading forgives how people save and paste it, and checks it as the forms do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from textwrap import dedent, indent
from typing import Any
from zoneinfo import available_timezones

import charset_normalizer
import yaml
from django.core.exceptions import ValidationError
from django.db import transaction
from django.forms import model_to_dict, modelform_factory

from clips.models import Area, SiteTuning
from clips.tuning import Tuning
from wildlife_site.console.tuning_form import AreaForm, TuningForm, shown

AREA_FIELDS = ("time_zone", "latitude", "longitude", "species_list", "always_allowed", "never_aired")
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
HEADING = """\
# Wildlife Pipeline's settings. It holds no stream keys, but it does hold each area's coordinates.
# On import, what is left out stays as it is; but an area's `settings` are all of its differences.
"""


@dataclass(frozen=True)
class Change:
    where: str
    name: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.where}, {self.name}: {self.before} to {self.after}"


class _Dumper(yaml.SafeDumper):
    def represent_data(self, data: Any) -> Any:
        if isinstance(data, str) and "\n" in data:
            return self.represent_scalar("tag:yaml.org,2002:str", data.replace("\r\n", "\n"), style="|")
        return super().represent_data(data)


def export() -> str:
    values, defaults = SiteTuning.tuning().model_dump(mode="json"), Tuning()
    lines = [
        f"# {setting.description} Default: {shown(getattr(defaults, name)) or 'none'}.\n"
        + _dump({name: values[name]})
        for name, setting in Tuning.model_fields.items()
    ]
    areas = {
        area.name: model_to_dict(area, AREA_FIELDS) | {"settings": area.overrides}
        for area in Area.objects.all()
    }
    return f"{HEADING}\nsettings:\n{indent(''.join(lines), '  ')}\n{_dump({'areas': areas})}"


def as_text(content: bytes) -> str:
    if (
        text := charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    ) is None:
        raise ValidationError("This is not a text file.")
    return str(text)


@transaction.atomic
def load(text: str, *, for_real: bool) -> list[Change]:
    """All or nothing. Raises ValidationError, with the line of each problem."""
    top = _entries(_parse(text), [*Tuning.model_fields, "settings", "areas"])
    areas = top.pop("areas", None)
    given = _entries(top.pop("settings", None), list(Tuning.model_fields)) | top
    changes = list(_load_site(given))
    for name, node in _entries(areas).items():
        changes += _load_area(name, node)
    transaction.set_rollback(not for_real)
    return changes


def _load_site(given: dict[str, yaml.Node]) -> Iterator[Change]:
    site, before = SiteTuning.objects.first() or SiteTuning(), SiteTuning.tuning()
    form = modelform_factory(SiteTuning, TuningForm, fields=[])(
        _as_typed(site.overrides) | _typed(given), instance=site
    )
    _check(form, given)
    defaults = Tuning().model_dump(mode="json")
    site.overrides = {name: value for name, value in site.overrides.items() if value != defaults[name]}
    site.save()
    yield from _differences("Every area", dict(before), dict(SiteTuning.tuning()))


def _load_area(name: str, node: yaml.Node) -> Iterator[Change]:
    area = Area.objects.named(name) or Area(name=name)
    given = _entries(node, [*AREA_FIELDS, "settings", *Tuning.model_fields])
    before = model_to_dict(area, AREA_FIELDS) | area.overrides
    kept = model_to_dict(area, AREA_FIELDS) if "settings" in given else before
    given |= _entries(given.pop("settings", None), list(Tuning.model_fields))
    if area.pk is None:
        yield Change(name, "area", "none", "new")
    data = _as_typed(kept) | {"name": area.name} | _typed(given)
    form = modelform_factory(Area, AreaForm, fields=["name", *AREA_FIELDS])(data, instance=area)
    _check(form, given, node)
    form.save()
    yield from _differences(area.name, before, model_to_dict(area, AREA_FIELDS) | area.overrides)


def _parse(text: str) -> yaml.Node:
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


def _entries(node: yaml.Node | None, known: list[str] | None = None) -> dict[str, yaml.Node]:
    if node is None or (isinstance(node, yaml.ScalarNode) and node.value.lower() in UNSET):
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise _problem(node, "lines such as “name: value” are expected here.")
    entries = {}
    for key, value in node.value:
        name = _scalar(key)
        if known is not None and (name := _key(name)) not in known:
            hints = "".join(f" Did you mean {one}?" for one in get_close_matches(name, known, 1))
            raise _problem(key, f"“{key.value}” is not a setting.{hints}")
        if name in entries:
            raise _problem(key, f"“{key.value}” is given twice.")
        entries[name] = value
    return entries


def _key(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))


def _typed(given: dict[str, yaml.Node]) -> dict[str, str]:
    """As it would be typed into the form."""
    return {name: _text_for(name, node) for name, node in given.items()}


def _text_for(name: str, node: yaml.Node) -> str:
    if isinstance(node, yaml.SequenceNode):
        return "\n".join(map(_scalar, node.value)) or ("" if name in LISTS else "none")
    text = _scalar(node)
    if text.lower() in UNSET or (text.lower() == "none" and name != "unwanted_sounds"):
        return ""
    if name in LISTS:
        return text
    if name == "time_zone":
        return {zone.lower(): zone for zone in available_timezones()}.get(
            text.lower().replace(" ", "_"), text
        )
    kind = Tuning.model_fields[name].annotation if name in Tuning.model_fields else float
    if kind is bool:
        return YES_OR_NO.get(text.lower(), text)
    if kind in (int, float):
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) or (kind is int and re.fullmatch(r"[1-9]\.\d{3}", text)):
            raise _problem(node, f"“{text}” could be thousands or a decimal. Write it as 1500 or 1.5.")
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
        raise _problem(node, "a single value is expected here.")
    return re.sub(r"^[“‘„](.*)[”’“]$", r"\1", node.value.strip())  # noqa: RUF001


def _as_typed(values: dict[str, Any]) -> dict[str, str]:
    return {
        name: shown(value) if isinstance(value, list) else "" if value is None else str(value)
        for name, value in values.items()
    }


def _check(form: Any, given: dict[str, yaml.Node], whole: yaml.Node | None = None) -> None:
    if not form.is_valid():
        raise ValidationError(
            [
                _problem(given.get(name, whole), f"{name}: {message}".removeprefix("__all__: "))
                for name, errors in form.errors.items()
                for message in errors
            ]
        )


def _problem(node: yaml.Node | None, text: str) -> ValidationError:
    return ValidationError(f"Line {node.start_mark.line + 1}: {text}" if node else text)


def _differences(where: str, before: dict[str, Any], after: dict[str, Any]) -> Iterator[Change]:
    for name in before | after:
        old, new = (
            "not set" if one.get(name) in (None, "") else ", ".join(shown(one[name]).splitlines())
            for one in (before, after)
        )
        if old != new:
            yield Change(where, name, old, new)


def _dump(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
