"""The settings as a YAML file. An import is checked by the same forms as the console's pages."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any, NamedTuple

import yaml
from django.core.exceptions import ValidationError
from django.db import transaction
from django.forms import model_to_dict, modelform_factory

from clips.corrections.areas import save as save_area
from clips.editing.tuning import Tuning
from clips.fingerprints import fingerprint
from clips.models import Area, SiteTuning
from wildlife_site.console import settings_reading as reading
from wildlife_site.console.settings_reading import AREA_FIELDS, SETTINGS, entries_of
from wildlife_site.console.tuning_form import AreaForm, TuningForm, shown

MOST_AREAS = 500
HEADING = """\
# Wildlife Pipeline's settings. It holds no stream keys, but it does hold each area's coordinates.
# On import, what is left out stays as it is; but an area's `settings` are all of its differences.
"""
SiteForm = modelform_factory(SiteTuning, TuningForm, fields=[])
ListedAreaForm = modelform_factory(Area, AreaForm, fields=["name", *AREA_FIELDS])


class Change(NamedTuple):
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


def digest(changes: list[Change]) -> str:
    return fingerprint(changes)


def load(text: str, *, agreed: str = "") -> list[Change]:
    """What it would change. That is applied only if `agreed` is its digest, so only once it has been shown.

    All or nothing. Raises ValidationError, with the line of each problem.
    """
    top = entries_of(reading.parse(text), [*SETTINGS, "settings", "areas"])
    listed = entries_of(top.pop("areas", None))
    given = entries_of(top.pop("settings", None), list(SETTINGS)) | top
    if len(listed) > MOST_AREAS:
        raise ValidationError(f"A settings file may have at most {MOST_AREAS} areas.")
    if len({name.strip().casefold() for name in listed}) < len(listed):
        raise ValidationError("Two of its areas have the same name.")
    # Checking a long species list is slow, so it is done before the transaction, where it holds up no work.
    stored = _stored()
    site = SiteTuning.load()
    areas = {name: Area.objects.named(name) or Area(name=name) for name in listed}
    changes = list(_load_site(site, given))
    changes += [change for name, node in listed.items() for change in _load_area(areas[name], node)]
    if digest(changes) != agreed:
        return changes
    with transaction.atomic():
        if _stored() != stored:
            raise ValidationError(
                "Somebody has just saved other settings, so nothing was changed. Try again."
            )
        site.save()
        for area in areas.values():
            save_area(area)
    return changes


def _stored() -> list[object]:
    return [*SiteTuning.objects.values(), *Area.objects.values()]


def _load_site(site: SiteTuning, given: dict[str, yaml.Node]) -> Iterator[Change]:
    before = SiteTuning.tuning()
    _check(SiteForm(_as_typed(site.overrides, given), instance=site), given)
    defaults = Tuning().model_dump(mode="json")
    site.overrides = {name: value for name, value in site.overrides.items() if value != defaults[name]}
    yield from _differences("Every area", dict(before), dict(Tuning.model_validate(site.overrides)))


def _load_area(area: Area, node: yaml.Node) -> Iterator[Change]:
    given = entries_of(node, [*AREA_FIELDS, "settings", *SETTINGS])
    before = model_to_dict(area, AREA_FIELDS) | area.overrides
    kept = model_to_dict(area, AREA_FIELDS) if "settings" in given else before
    given |= entries_of(given.pop("settings", None), list(SETTINGS))
    if area.pk is None:
        yield Change(area.name, "area", "none", "new")
    _check(ListedAreaForm(_as_typed(kept | {"name": area.name}, given), instance=area), given, node)
    yield from _differences(area.name, before, model_to_dict(area, AREA_FIELDS) | area.overrides)


def _as_typed(kept: dict[str, Any], given: dict[str, yaml.Node]) -> dict[str, str]:
    """What a browser would send if the given values were typed over those that are kept."""
    values, defaults = dict(kept), model_to_dict(Area(), AREA_FIELDS)
    for name, node in given.items():
        values[name] = defaults.get(name) if (text := reading.value_of(name, node)) is None else text
    return {
        name: shown(value) if isinstance(value, list) else "" if value is None else str(value)
        for name, value in values.items()
    }


def _check(form: Any, given: dict[str, yaml.Node], whole: yaml.Node | None = None) -> None:
    if problems := [
        reading.problem(given.get(name, whole), f"{name}: {message}".removeprefix("__all__: "))
        for name, errors in form.errors.items()
        for message in dict.fromkeys(errors)
    ]:
        raise ValidationError(problems)


def _differences(where: str, before: dict[str, Any], after: dict[str, Any]) -> Iterator[Change]:
    for name in before | after:
        old, new = (
            "not set" if values.get(name) in (None, "") else ", ".join(shown(values[name]).splitlines())
            for values in (before, after)
        )
        if old != new and AREA_FIELDS.get(name) is reading.species and before.get(name) and after.get(name):
            was, now = (dict.fromkeys(values[name].splitlines()) for values in (before, after))
            old = f"Removes: {'; '.join(line for line in was if line not in now) or 'nothing'}"
            new = f"Adds: {'; '.join(line for line in now if line not in was) or 'nothing'}"
            if was.keys() == now.keys():
                old, new = "These species", "The same, in another order"
        if old != new:
            yield Change(where, name, old, new)


def _dump(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
