"""Form fields that several pages share."""

from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet

from clips.models import Camera
from species.models import Species
from species.reports.scope import EARLIEST, LATEST
from wildlife_site.ops.monitoring import totals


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


def species_published() -> QuerySet[Species]:
    return Species.objects.filter(pk__in=[count.id for count in totals.current(published_only=True).species])
