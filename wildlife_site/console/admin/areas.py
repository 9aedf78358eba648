from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from unfold.admin import ModelAdmin, TabularInline
from unfold.widgets import UnfoldAdminSelectWidget

from clips.models import Area, Camera, SiteTuning
from clips.tuning import Tuning
from species import lists
from wildlife_site.console.admin.base import Singleton
from wildlife_site.console.tuning_form import TuningForm, tuning_fieldsets


class AreaForm(TuningForm):
    def inherited(self) -> Tuning:
        return SiteTuning.tuning()

    def area(self) -> Area:
        return Area(species_list=self.cleaned_data.get("species_list", ""))

    def clean(self) -> dict[str, Any]:
        self.check_selection("never_aired", self.area())
        return super().clean()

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


class CameraInline(TabularInline):
    model = Camera
    extra = 0
    can_delete = False


@admin.register(Area)
class AreaAdmin(ModelAdmin):
    form = AreaForm
    inlines = [CameraInline]
    list_display = ["name", "time_zone", "latitude", "longitude", "inbox_path"]
    fieldsets = [
        (
            None,
            {
                "fields": [
                    "name",
                    "time_zone",
                    ("latitude", "longitude"),
                    "inbox",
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
    ]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> forms.Field | None:
        if db_field.name == "time_zone":
            kwargs["widget"] = UnfoldAdminSelectWidget(
                choices=[(zone, zone) for zone in sorted(available_timezones())]
            )
        return super().formfield_for_dbfield(db_field, request, **kwargs)


@admin.register(SiteTuning)
class SiteTuningAdmin(Singleton, ModelAdmin):
    form = TuningForm
    fieldsets = tuning_fieldsets()
