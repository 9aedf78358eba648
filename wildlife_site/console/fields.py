"""Form fields that several pages share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from clips.dates import ranges
from clips.models import Area, Camera
from clips.models.areas import NAME_LENGTH
from species.reports.scope import EARLIEST, LATEST

camera_name = partial(forms.CharField, max_length=NAME_LENGTH, required=False)
areas = partial(
    forms.ModelMultipleChoiceField, Area.objects.all(), required=False, widget=forms.CheckboxSelectMultiple
)


def optional_text(max_length: int, **options: Any) -> forms.CharField:
    return forms.CharField(max_length=max_length, required=False, **options)


def checkbox(label: str | None = None, **options: Any) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False, **options)


def one_of(*words: str, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(choices={word: word for word in words}, **options)


def as_id(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 18 else None


@contextmanager
def as_validation_error(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        raise forms.ValidationError(str(error)) from error


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"})
    input_formats = ["%Y-%m-%d"]
    default_validators = [MinValueValidator(EARLIEST), MaxValueValidator(LATEST)]


class IdField(forms.IntegerField):
    widget = forms.HiddenInput
    default_validators = [MinValueValidator(0), MaxValueValidator(2**62)]


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def __init__(self, *, most: int, **options: Any) -> None:
        super().__init__(**options)
        self._most = most

    def to_python(self, value: Any) -> list[int]:
        if len(value or ()) > self._most:
            raise forms.ValidationError(f"Select at most {self._most}.")
        return [IdField().clean(typed) for typed in value or ()]


class CameraField(forms.ModelChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(Camera.objects.select_related("area").order_by("area__name", "name"), **options)

    def label_from_instance(self, obj: Any) -> str:
        return f"{obj.area}: {obj}"


class DaysForm(forms.Form):
    since = DayField(label="From", required=False)
    until = DayField(label="To", required=False)

    def clean_until(self) -> date | None:
        until = self.cleaned_data["until"]
        if fault := ranges.fault_in(self.cleaned_data.get("since"), until):
            raise forms.ValidationError(fault)
        return until


class FootageForm(DaysForm):
    camera = CameraField(required=False, empty_label="Every camera")
