"""A form field for each setting, built from `Tuning`. An empty field inherits its value."""

import re
from collections.abc import Callable, Collection
from typing import Any, Literal, get_args, get_origin

import pydantic
from django import forms
from django.utils.html import format_html
from django.utils.text import Truncator
from pydantic.fields import FieldInfo
from unfold import widgets

from clips.editing.tuning import Tuning
from clips.models import Area, SiteTuning, languages
from species.taxonomy import lists
from wildlife_site.console.fields import as_validation_error
from wildlife_site.console.setting_labels import CHOICES, LABELS


class WordsField(forms.CharField):
    """A list of words, however they are separated; "none" is the empty list."""

    def prepare_value(self, value: Any) -> Any:
        return shown(value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> Any:
        text = re.sub(r"power[ -]tool", "power_tool", super().clean(value).lower())
        words = [word.removesuffix("s") for word in re.findall(r"\w+", text)]
        return [word for word in dict.fromkeys(words) if word != "none"] if words else None


class LanguagesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        typed = [word.strip() for word in re.split(r"[,;\n]", value or "")]
        with as_validation_error(ValueError):
            tags = [languages.tag_for(word) for word in typed if word.lower() not in ("", "none")]
        return list(dict.fromkeys(tags))


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(value).replace("_", " ") or "none"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _field(name: str, setting: FieldInfo) -> forms.Field:
    common: dict[str, Any] = {"required": False, "label": LABELS[name], "help_text": setting.description}
    kind = setting.annotation
    if kind is bool or get_origin(kind) is Literal:
        values = {str(value): value for value in get_args(kind) or (True, False)}
        common |= {"coerce": values.get, "empty_value": None, "widget": widgets.UnfoldAdminSelectWidget}
        choices = {text: CHOICES.get(text, shown(value)) for text, value in values.items()}
        return forms.TypedChoiceField(choices=choices, **common)
    if kind in (int, float):
        number = forms.IntegerField if kind is int else forms.FloatField
        return number(widget=widgets.UnfoldAdminDecimalFieldWidget, **common)
    if kind is str:
        widget = widgets.UnfoldAdminTextareaWidget({"rows": 4})
        return forms.CharField(empty_value=None, widget=widget, **common)
    return WordsField(widget=widgets.UnfoldAdminTextInputWidget, **common)


def tuning_fieldsets(title: str | None, in_sight: Collection[str]) -> list[Any]:
    """Those settings, and then the others, folded away by their subject."""
    groups: dict[str, list[str]] = {}
    for name, setting in Tuning.model_fields.items():
        assert isinstance(setting.json_schema_extra, dict)
        if name not in in_sight:
            groups.setdefault(f"Advanced: {setting.json_schema_extra['group']}".lower(), []).append(name)
    folded = [(group.capitalize(), {"fields": own, "classes": ["collapse"]}) for group, own in groups.items()]
    return [*[(title, {"fields": list(in_sight)})] * bool(in_sight), *folded]


_FIELDS = {name: _field(name, setting) for name, setting in Tuning.model_fields.items()}
TuningFields: Any = type("TuningFields", (forms.ModelForm,), _FIELDS)


class TuningForm(TuningFields):
    """For a model that has `overrides`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial |= self.instance.overrides
        for name, value in self.inherited():
            field, default = self.fields[name], CHOICES.get(value, shown(value))
            field.widget.attrs["placeholder"] = default
            shortened = Truncator(default or "none").chars(80)
            field.help_text = format_html("{} Default: {}.", field.help_text, shortened)
            if hasattr(field, "choices"):
                field.choices = [("", f"Default ({default})"), *field.choices]

    def inherited(self) -> Tuning:
        return Tuning()

    def check_list(self, field: str, read: Callable[[str], object]) -> None:
        try:
            read(self.cleaned_data.get(field) or "")
        except lists.ListError as error:
            self.add_error(field, str(error))

    def selection(self, text: str) -> lists.Selection:
        return lists.Selection(text)

    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        self.check_list("highlight_species", self.selection)
        overrides = {name: cleaned[name] for name in Tuning.model_fields if cleaned.get(name) is not None}
        try:
            Tuning.model_validate(overrides)
        except pydantic.ValidationError as error:
            for problem in error.errors():
                text = problem["msg"].replace("Input should", "This must").replace("_", " ")
                self.add_error(str(problem["loc"][0]), f"{text}.")
        else:
            self.instance.overrides = overrides
        return cleaned


class AreaForm(TuningForm):
    more_languages = LanguagesField(
        label="More caption tracks",
        required=False,
        widget=widgets.UnfoldAdminTextInputWidget,
        help_text="Languages, separated by commas, such as “German, fr”. Each gets a file of captions.",
    )

    def inherited(self) -> Tuning:
        return SiteTuning.tuning()

    def selection(self, text: str) -> lists.Selection:
        """It may also name the species in the area's own list."""
        return lists.Selection(text, Area(species_list=self.cleaned_data.get("species_list", "")))

    def clean(self) -> dict[str, Any]:
        self.check_list("species_list", lists.parse)
        self.check_list("always_allowed", lists.parse)
        self.check_list("never_aired", self.selection)
        return super().clean()

    def clean_language(self) -> str:
        return self.cleaned_data["language"] or languages.ENGLISH
