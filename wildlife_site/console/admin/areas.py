import hashlib
import json
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminSelectWidget

from clips.corrections import areas
from clips.models import Area, SiteTuning
from wildlife_site.console.admin.base import Singleton
from wildlife_site.console.tuning_form import AreaForm, TuningForm, tuning_fieldsets


class RefusesStalePage(forms.ModelForm):
    """A form sends every field, so one that was left open would undo whatever has been saved since."""

    version = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        saved = forms.model_to_dict(self.instance)
        self.initial["version"] = hashlib.sha256(json.dumps(saved, sort_keys=True).encode()).hexdigest()

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("version") not in ("", self.initial["version"]):
            raise ValidationError(
                "These settings have been saved elsewhere since this page was opened, so nothing was "
                "changed. Open the page again, and repeat your change."
            )
        return super().clean() or {}


class AreaPageForm(RefusesStalePage, AreaForm):
    pass


class SettingsPageForm(RefusesStalePage, TuningForm):
    pass


VERSION = (None, {"fields": ["version"], "classes": ["hidden"]})


class OffersRerun:
    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        library = reverse("library", query={"area": obj.pk} if isinstance(obj, Area) else None)
        offer = 'New footage follows this. For old clips, <a class="link" href="{}">choose and re-run</a>.'
        messages.info(request, format_html(offer, library))
        return super().response_change(request, obj)  # type: ignore[misc]


@admin.register(Area)
class AreaAdmin(OffersRerun, ModelAdmin):
    form = AreaPageForm
    list_display = ["name", "time_zone", "latitude", "longitude", "inbox_path", "species"]
    fieldsets = [
        (
            None,
            {
                "fields": [
                    "name",
                    "time_zone",
                    ("latitude", "longitude"),
                    ("language", "more_languages"),
                    "inbox",
                    ("new_cards", "wipes_photos"),
                    "airs_photos",
                    "species_list",
                    "always_allowed",
                    "never_aired",
                ]
            },
        ),
        *(
            (f"Settings for this area: {title.lower()}", options)
            for title, options in tuning_fieldsets("collapse")
        ),
        VERSION,
    ]

    def species(self, area: Area) -> str:
        return format_html(
            '<a class="link" href="{}">Choose species</a>', reverse("area_species", args=[area.pk])
        )

    def save_model(self, request: HttpRequest, obj: Area, form: forms.ModelForm, change: bool) -> None:
        areas.save(obj)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> forms.Field | None:
        if db_field.name == "time_zone":
            kwargs["widget"] = UnfoldAdminSelectWidget(
                choices=[(zone, zone) for zone in sorted(available_timezones())]
            )
        return super().formfield_for_dbfield(db_field, request, **kwargs)


@admin.register(SiteTuning)
class SiteTuningAdmin(OffersRerun, Singleton, ModelAdmin):
    form = SettingsPageForm
    change_form_outer_before_template = "console/settings_top.html"
    fieldsets = [*tuning_fieldsets(), VERSION]
