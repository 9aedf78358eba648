"""An operator's controls over the channel, and the preview of its branding."""

from django import forms
from django.http import HttpResponse

from streaming.graphics import preview
from streaming.graphics.branding import Branding
from streaming.models import Channel, Destination
from streaming.programme import controls
from streaming.programme.running_order import MOST_LISTED, is_only_the_preview, running_order
from wildlife_site.console import fields
from wildlife_site.console.routes import Answer, Request, action, download, log

BRANDING = ["name", "line", "colour", "shows_camera", "shows_area"]
BrandingForm = forms.modelform_factory(Channel, fields=BRANDING)


@action("control-channel")
def control_channel(request: Request) -> Answer:
    match request.POST.get("command"):
        case "skip":
            if not controls.skip(fields.as_id(request.POST.get("clip", ""))):
                return "That clip had already ended, so nothing was skipped."
            return log(request, "Channel", "Skipped a clip.")
        case "start" | "stop" as command:
            controls.switch(on=command == "start")
            return log(request, "Channel", f"{'Started' if command == 'start' else 'Stopped'} the channel.")
    raise forms.ValidationError("Choose skip, start or stop.")


@action("reorder-channel", do=fields.one_of("sooner", "leave_out", label="Action"), clip=fields.IdField())
def reorder_channel(request: Request, do: str, clip: int) -> Answer:
    is_preview = is_only_the_preview(Destination.objects.filter(enabled=True))
    order = [entry.clip_id for entry in running_order(Channel.load(), MOST_LISTED, is_preview=is_preview)]
    if clip not in order:
        raise forms.ValidationError("That clip is no longer waiting to be played.")
    if do == "leave_out":
        controls.leave_out(clip)
        return log(request, "Channel", "Left a clip out for an hour.")
    controls.play_sooner(order, clip)
    return log(request, "Channel", "Moved a clip up.")


@action("note-birdnet-licence")
def note_birdnet_licence(request: Request) -> Answer:
    Channel.change(knows_birdnet_licence=True)
    return log(request, "Channel", "Noted that BirdNET is for non-commercial use only.")


@download("admin/look.jpg")
def look_preview(request: Request) -> HttpResponse:
    """The branding as it is being typed into the channel's form, if that is valid."""
    form = BrandingForm(request.GET, instance=Channel.load())
    branding = Branding.of(form.instance if form.is_valid() else Channel.load())
    return HttpResponse(preview.as_jpeg(branding), "image/jpeg", headers={"Cache-Control": "no-store"})
