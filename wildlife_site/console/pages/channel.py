"""An operator's controls over the channel, and the preview of its look."""

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from streaming.graphics import preview
from streaming.graphics.branding import Branding
from streaming.models import Channel, Destination
from streaming.programme import controls
from streaming.programme.running_order import MOST_LISTED, is_only_the_preview, running_order
from wildlife_site.console import fields
from wildlife_site.console.responses import action, cleaned
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log


class ReorderForm(forms.Form):
    do = forms.ChoiceField(label="Action", choices=[(word, word) for word in ("sooner", "leave_out")])
    clip = fields.IdField()


class LookForm(forms.ModelForm):
    class Meta:
        model = Channel
        fields = ["name", "line", "colour", "shows_camera", "shows_area"]


@action
def control_channel(request: HttpRequest) -> str:
    match request.POST.get("command"):
        case "skip":
            shown = request.POST.get("clip", "")
            if not controls.skip(int(shown) if shown.isdecimal() else None):
                return "That clip had already ended, so nothing was skipped."
            return log(request, "Channel", "Skipped a clip.")
        case "start" | "stop" as command:
            controls.switch(on=command == "start")
            return log(
                request, "Channel", "Started the channel." if command == "start" else "Stopped the channel."
            )
    raise ValidationError("Choose skip, start or stop.")


@action
def reorder_channel(request: HttpRequest) -> str:
    asked = cleaned(ReorderForm(request.POST))
    is_preview = is_only_the_preview(Destination.objects.filter(enabled=True))
    order = [entry.clip_id for entry in running_order(Channel.load(), MOST_LISTED, is_preview=is_preview)]
    if asked["clip"] not in order:
        raise ValidationError("That clip is no longer waiting to be played.")
    if asked["do"] == "leave_out":
        controls.leave_out(asked["clip"])
        return log(request, "Channel", "Left a clip out for an hour.")
    controls.play_sooner(order, asked["clip"])
    return log(request, "Channel", "Moved a clip up.")


@action
def note_birdnet_licence(request: HttpRequest) -> str:
    Channel.change(knows_birdnet_licence=True)
    return log(request, "Channel", "Noted that BirdNET is for non-commercial use only.")


@only(is_operator)
@require_safe
def look_preview(request: HttpRequest) -> HttpResponse:
    """With what is being typed into the channel's form, if that is valid."""
    form = LookForm(request.GET, instance=Channel.load())
    branding = Branding.of(form.instance if form.is_valid() else Channel.load())
    return HttpResponse(
        preview.as_jpeg(branding), content_type="image/jpeg", headers={"Cache-Control": "no-store"}
    )
