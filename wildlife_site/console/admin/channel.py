from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.html import format_html
from unfold import widgets
from unfold.admin import ModelAdmin

from clips.errors import BadFootage
from streaming.graphics.branding import as_logo
from streaming.models import Channel, Destination, validate_rtmp_url
from streaming.programme import controls, destination_status
from streaming.standby.own_video import path_of
from wildlife_site.console.admin.base import Singleton
from wildlife_site.console.admin.fields import KeptFileField, SecretField, switch
from wildlife_site.console.fields import as_validation_error

MOST_LOGO_BYTES = 10_000_000
LOGO = ["new_logo", "remove_logo"]
BRANDING = ["name", "line", "colour", *LOGO, "burn_captions", "shows_camera", "shows_area"]


class ChannelForm(forms.ModelForm):
    new_logo = KeptFileField(label="Logo", required=False, help_text="A PNG, JPEG or WebP picture.")
    remove_logo = switch("Use the paw print in place of my logo")

    class Meta:
        widgets = {
            "colour": widgets.UnfoldAdminColorInputWidget,
            "rerun_gap_min": widgets.UnfoldAdminIntegerFieldWidget({"placeholder": "Automatic"}),
        }

    def clean_new_logo(self) -> bytes:
        if not (upload := self.cleaned_data["new_logo"]):
            return b""
        if upload.size > MOST_LOGO_BYTES:
            raise ValidationError(f"The logo may be at most {MOST_LOGO_BYTES // 10**6} MB.")
        with as_validation_error(BadFootage):
            return as_logo(upload.read())

    def clean_standby_video(self) -> str:
        name = self.cleaned_data["standby_video"]
        if name and not path_of(name).is_file():
            raise ValidationError("There is no such file on the machine that runs Wildlife Pipeline.")
        return name


@admin.register(Channel)
class ChannelAdmin(Singleton):
    form = ChannelForm
    fieldsets = [
        ("Branding", {"fields": BRANDING}),
        ("Programme", {"fields": ["reruns", "rerun_gap_min", "shows_cards", "standby_video", "weekly_film"]}),
        ("Picture", {"fields": ["height", "frame_rate", "video_kbps"]}),
    ]
    change_form_outer_before_template = "console/channel_top.html"

    def save_model(self, request: HttpRequest, obj: Channel, form: forms.ModelForm, change: bool) -> None:
        changed = [name for name in form.changed_data if name not in LOGO]
        if (logo := form.cleaned_data["new_logo"]) or form.cleaned_data["remove_logo"]:
            obj.logo, changed = logo, [*changed, "logo"]
        controls.save_settings(obj, changed)


class DestinationForm(forms.ModelForm):
    """The address is never shown again, as it may hold the key."""

    address = SecretField(
        "Address", "Such as rtmps://a.rtmps.youtube.com/live2. Leave it empty to keep it.", max_length=1000
    )
    key = SecretField(
        "Stream key",
        "Unless it is part of the address. Leave it empty to keep it. "
        "For YouTube, turn auto-stop off, or any outage ends the broadcast for good. In YouTube Studio, "
        "press Create, Go live and Manage, and schedule a stream. Then turn off “Enable Auto-stop” "
        "in its settings. Or connect your channel on the YouTube page, which needs no key.",
        max_length=1000,
    )
    reruns = switch(
        "Play reruns when there is nothing new", "For the whole channel. Otherwise it shows the standby loop."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["reruns"] = Channel.load().reruns or not Destination.objects.exists()

    def clean(self) -> dict[str, Any]:
        cleaned = super().clean() or {}
        address, key = cleaned.get("address", ""), cleaned.get("key", "")
        if self.instance.from_environment and (address or key):
            raise ValidationError("This destination's address comes from WILDLIFE_RTMP_URL.")
        if not (self.instance.from_environment or self.errors):
            self._change_address(address, key, needs_no_key=cleaned["needs_no_key"])
            cleaned["needs_no_key"] = not self.instance.has_a_key
        return cleaned

    def _change_address(self, address: str, key: str, *, needs_no_key: bool) -> None:
        destination, had_a_key = self.instance, self.instance.has_a_key
        destination.needs_no_key = needs_no_key
        try:
            destination.change_address(address, key)
            validate_rtmp_url(destination.secret_url)
        except ValidationError as error:
            raise ValidationError({"address": error}) from None
        if destination.lacks_a_key:
            again = " again, since it would go to another server" if had_a_key else ""
            raise ValidationError({"key": f"Give the stream key{again}. If none is needed, say so below."})


@admin.register(Destination)
class DestinationAdmin(ModelAdmin):
    form = DestinationForm
    fields = ["name", "address", "key", "needs_no_key", "enabled", "reruns"]
    list_display = ["name", "host", "enabled", "status"]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        destination = self.has_view_or_change_permission(request) and self.get_object(request, object_id)
        if destination and destination.is_connected_youtube:
            return redirect("youtube")
        return super().change_view(request, object_id, *args, **kwargs)

    def status(self, destination: Destination) -> str:
        status = destination_status.of(destination, Channel.load())
        state = render_to_string("console/parts/destination_state.html", {"status": status})
        return format_html('<div class="wl" data-live="destination-{}">{}</div>', destination.pk, state)

    def save_model(self, request: HttpRequest, obj: Destination, form: forms.ModelForm, change: bool) -> None:
        controls.save_destination(obj, reruns=form.cleaned_data["reruns"])

    def has_delete_permission(self, request: HttpRequest, obj: Destination | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.from_environment)
