"""A form field for each setting, built from `Tuning`. An empty field inherits its value."""

import re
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

IN_LABELS = {"s": "(seconds)", "ms": "(milliseconds)", "min": "minimum", "max": "maximum"}


class WordsField(forms.CharField):
    """A list of words, however they are separated; "none" is the empty list."""

    def prepare_value(self, value: Any) -> Any:
        return shown(value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> Any:
        text = re.sub(r"power[ -]tool", "power_tool", super().clean(value).lower())
        words = [word.removesuffix("s") for word in re.findall(r"\w+", text)]
        return [word for word in dict.fromkeys(words) if word != "none"] if words else None


class LanguagesField(WordsField):
    def prepare_value(self, value: Any) -> Any:
        return super().prepare_value(value) if value else ""

    def clean(self, value: Any) -> Any:
        typed = [word.strip() for word in re.split(r"[,;\n]", value or "")]
        try:
            return list(
                dict.fromkeys(languages.tag_for(word) for word in typed if word.lower() not in ("", "none"))
            )
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(value) or "none"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _field(name: str, setting: FieldInfo) -> forms.Field:
    label = " ".join(IN_LABELS.get(word, word) for word in name.split("_")).capitalize()
    common: dict[str, Any] = {"required": False, "label": label, "help_text": setting.description}
    kind = setting.annotation
    if kind is bool or get_origin(kind) is Literal:
        values = {str(value): value for value in get_args(kind) or (True, False)}
        choices = [("", ""), *((text, shown(value)) for text, value in values.items())]
        widget = widgets.UnfoldAdminSelectWidget
        return forms.TypedChoiceField(
            choices=choices, coerce=values.get, empty_value=None, widget=widget, **common
        )
    if kind in (int, float):
        number = forms.IntegerField if kind is int else forms.FloatField
        return number(widget=widgets.UnfoldAdminDecimalFieldWidget, **common)
    if kind is str:
        return forms.CharField(
            empty_value=None, widget=widgets.UnfoldAdminTextareaWidget({"rows": 4}), **common
        )
    return WordsField(widget=widgets.UnfoldAdminTextInputWidget, **common)


def tuning_fieldsets(*classes: str) -> list[tuple[str, dict[str, Any]]]:
    groups: dict[str, list[str]] = {}
    for name, setting in Tuning.model_fields.items():
        assert isinstance(setting.json_schema_extra, dict)
        groups.setdefault(str(setting.json_schema_extra["group"]), []).append(name)
    return [(group, {"fields": names, "classes": classes}) for group, names in groups.items()]


TuningFields: Any = type(
    "TuningFields",
    (forms.ModelForm,),
    {name: _field(name, info) for name, info in Tuning.model_fields.items()},
)


class TuningForm(TuningFields):
    """For a model that has `overrides`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial |= self.instance.overrides
        for name, value in self.inherited():
            if field := self.fields.get(name):
                field.widget.attrs["placeholder"] = shown(value)
                field.help_text = format_html(
                    "{} Default: {}.", field.help_text, Truncator(shown(value) or "none").chars(80)
                )
                if hasattr(field, "choices"):
                    field.choices = [("", f"Default ({shown(value)})"), *field.choices[1:]]

    def inherited(self) -> Tuning:
        return Tuning()

    def check_selection(self, field: str, area: Area | None = None) -> None:
        try:
            lists.Selection(self.cleaned_data.get(field) or "", area)
        except lists.ListError as error:
            self.add_error(field, str(error))

    def area(self) -> Area | None:
        """The one whose own species may be named here."""
        return None

    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        self.check_selection("highlight_species", self.area())
        overrides = {name: cleaned[name] for name in Tuning.model_fields if cleaned.get(name) is not None}
        try:
            Tuning.model_validate(overrides)
        except pydantic.ValidationError as error:
            for problem in error.errors():
                self.add_error(str(problem["loc"][0]), f"{problem['msg']}.")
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

    def area(self) -> Area:
        return Area(species_list=self.cleaned_data.get("species_list", ""))

    def clean(self) -> dict[str, Any]:
        self.check_selection("never_aired", self.area())
        return super().clean()

    def clean_language(self) -> str:
        return self.cleaned_data["language"] or languages.ENGLISH

    def clean_species_list(self) -> str:
        return self._readable_list("species_list")

    def clean_always_allowed(self) -> str:
        return self._readable_list("always_allowed")

    def _readable_list(self, field: str) -> str:
        try:
            lists.parse(self.cleaned_data[field])
        except lists.ListError as error:
            raise forms.ValidationError(str(error)) from error
        return self.cleaned_data[field]
