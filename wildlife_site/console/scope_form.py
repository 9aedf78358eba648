"""What the Report and Export pages both ask."""

from datetime import timedelta
from typing import Any

from django import forms

from clips.models import Area
from species.reports.scope import USUAL_GAP, CannotExport, Scope
from wildlife_site.console import fields

MINUTE = timedelta(minutes=1)


class ScopeForm(forms.Form):
    """Once it is valid, `scope` holds the answer."""

    scope: Scope
    since = fields.DayField(label="From", required=False)
    until = fields.DayField(label="To", required=False)
    camera = fields.CameraField(required=False, empty_label="Every camera")
    gap = forms.IntegerField(
        label="Minutes between visits",
        min_value=1,
        max_value=24 * 60,
        required=False,
        widget=forms.NumberInput({"placeholder": USUAL_GAP // MINUTE}),
    )
    area = forms.ModelMultipleChoiceField(
        Area.objects.all(), required=False, widget=forms.CheckboxSelectMultiple
    )
    confirmed = forms.BooleanField(label="Confirmed names only", required=False)

    def clean(self) -> None:
        if self.errors:
            return
        asked = self.cleaned_data
        given: dict[str, Any] = {
            name: asked[name]
            for name in ("since", "until", "camera", "confirmed", "blur", "names", "recorder")
            if name in asked
        }
        try:
            self.scope = Scope(list(asked["area"]), gap=(asked["gap"] or 0) * MINUTE or USUAL_GAP, **given)
        except CannotExport as error:
            raise forms.ValidationError(str(error)) from error
