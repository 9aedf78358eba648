import hashlib
import json
import os
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from clips.corrections import areas
from clips.models import Area, Clip, Discard, Feed, SiteTuning
from wildlife_site.console.admin.base import Singleton, link, refusal_to_delete
from wildlife_site.console.coordinates import DegreesField, TakesAPastedPair
from wildlife_site.console.setting_labels import IN_SIGHT, LABELS
from wildlife_site.console.tuning_form import AreaForm, TuningForm, tuning_fieldsets

ABOUT_LATITUDE = (
    "You can paste both numbers here from a map, and they can be rough. They say which species to expect, "
    "and no video shows them."
)
ABOUT_LONGITUDE = "West of Greenwich it has a minus sign, or a W: -1.26 or 1.26 W."
PLACE = (None, {"fields": ["name", "time_zone", "latitude", "longitude", "language"]})
FOLDED = {
    "Its inbox, cards and photos": ["inbox", ("new_cards", "wipes_photos"), "airs_photos"],
    "Its species and caption tracks": ["species_list", "always_allowed", "never_aired", "more_languages"],
}
VERSION = (None, {"fields": ["version"], "classes": ["hidden"]})


class SettingsPageForm(TuningForm):
    """It refuses a page that was left open, which would undo whatever has been saved since."""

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
        return super().clean()


class AreaPageForm(SettingsPageForm, AreaForm, TakesAPastedPair):
    latitude = DegreesField(90, "NS", widget=UnfoldAdminTextInputWidget, help_text=ABOUT_LATITUDE)
    longitude = DegreesField(180, "EW", widget=UnfoldAdminTextInputWidget, help_text=ABOUT_LONGITUDE)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        places = {zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/")}
        zones = sorted({*places, "UTC", self.instance.time_zone})
        self.fields["time_zone"].widget = UnfoldAdminSelectWidget(choices=[(zone, zone) for zone in zones])

    def clean_inbox(self) -> str:
        """One within the home is made for it. With several machines, it may be on another."""
        inbox = self.cleaned_data["inbox"]
        path = Area(inbox=inbox).inbox_path
        is_ours = path.is_relative_to(settings.HOME) or settings.STORAGE
        if "inbox" in self.changed_data and not (is_ours or os.path.exists(path)):  # noqa: PTH110
            raise ValidationError(f"There is no folder {path}. Check its spelling, or make it first.")
        return inbox


class OffersRerun(ModelAdmin):
    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        if not Clip.objects.exists() and "_save" in request.POST:  # the welcome then shows the next step
            messages.success(request, "Saved.")
            return redirect("home")
        library = reverse("library", query={"area": obj.pk} if isinstance(obj, Area) else None)
        offer = (
            "This applies to new footage. To apply it to old clips, "
            '<a class="link" href="{}">select them in the library</a> and choose “Run again”.'
        )
        messages.info(request, format_html(offer, library))
        return super().response_change(request, obj)


@admin.register(Area)
class AreaAdmin(OffersRerun):
    form = AreaPageForm
    list_display = ["name", "time_zone", "latitude", "longitude", "inbox_path", "species"]

    def get_fieldsets(self, request: HttpRequest, obj: Area | None = None) -> list[Any]:
        folded = [(title, {"fields": own, "classes": ["collapse"]}) for title, own in FOLDED.items()]
        changed = [name for name in LABELS if obj and name in obj.overrides]
        return [PLACE, *folded, *tuning_fieldsets("Settings that differ in this area", changed), VERSION]

    def species(self, area: Area) -> str:
        return link("Choose species", "area_species", area.pk)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        discards = Discard.objects.filter(camera__area__in=objs)
        if Clip.objects.filter(area__in=objs).exists() or discards.exists():
            return refusal_to_delete("It has footage. Move its clips to another area first, in the library.")
        if Feed.objects.filter(camera__area__in=objs).exists():
            return refusal_to_delete("It has a live camera. Delete that first, under Cameras.")
        # Its records of arrivals and imports go with it, although nobody may delete one alone.
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, set(), protected

    def save_model(self, request: HttpRequest, obj: Area, form: forms.ModelForm, change: bool) -> None:
        areas.save(obj)


@admin.register(SiteTuning)
class SiteTuningAdmin(OffersRerun, Singleton):
    form = SettingsPageForm
    change_form_outer_before_template = "console/settings_top.html"
    fieldsets = [*tuning_fieldsets(None, IN_SIGHT), VERSION]
