"""Connecting a YouTube channel, and the live broadcast on it."""

import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from highlights.models import Post, PostingRules
from highlights.posting import orders
from streaming.models import Channel, Destination, YouTubeAccount, YouTubeLive, YouTubeSignIn
from streaming.programme import destination_status
from streaming.youtube import broadcasts, errors, live_settings, quota, sign_in
from wildlife_site.console.pages.posts import RulesForm
from wildlife_site.console.responses import action, cleaned, page
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log

CLIENT_ID = re.compile(r"[\w-]+\.apps\.googleusercontent\.com", re.ASCII)


class ClientForm(forms.Form):
    client_id = forms.CharField(label="Client ID", max_length=300)
    client_secret = forms.CharField(label="Client secret", max_length=300, required=False)

    def clean_client_id(self) -> str:
        """Copying can bring along quotes, a line break or “https://”."""
        if not (found := CLIENT_ID.search("".join(self.cleaned_data["client_id"].split()))):
            raise ValidationError(
                "It should end in “.apps.googleusercontent.com”. Copy it again from Google."
            )
        return found[0]

    def clean_client_secret(self) -> str:
        known = YouTubeAccount.objects.filter(client_id=self.cleaned_data.get("client_id", ""))
        secret = (
            self.cleaned_data["client_secret"].strip("\"' ,")
            or known.values_list("client_secret", flat=True).first()
        )
        if not secret:
            raise ValidationError("Copy it from Google too.")
        return secret


class LiveForm(forms.ModelForm):
    class Meta:
        model = YouTubeLive
        fields = ["title", "description", "privacy", "records", "rewinds", "made_for_kids"]
        widgets = {"description": forms.Textarea({"rows": 3})}


@only(is_operator)
def youtube(request: HttpRequest) -> HttpResponse:
    return page(
        request,
        "youtube",
        "YouTube",
        account=YouTubeAccount.objects.first(),
        has_posts=Post.objects.exists(),
        live_form=LiveForm(instance=YouTubeLive.objects.first(), auto_id="live_%s"),
        rules_form=RulesForm(instance=PostingRules.load(), auto_id="rules_%s"),
    )


def connection_panel(user: Any) -> dict[str, Any]:
    return {
        "account": YouTubeAccount.objects.first(),
        "sign_in": YouTubeSignIn.objects.first(),
        "posted": Post.objects.filter(state__in=Post.ON_YOUTUBE).count(),
        "used_share": quota.used_today() / quota.DAILY_UNITS,
    }


def live_panel(user: Any) -> dict[str, Any]:
    channel = Channel.objects.first() or Channel()
    destination = Destination.objects.filter(is_connected_youtube=True, enabled=True).first()
    live = YouTubeLive.objects.first()
    return {
        "live": live,
        "needs_consent": live and live.error == broadcasts.CANNOT_STOP_RECORDING,
        "channel": channel,
        "status": destination and destination_status.of(destination, channel),
    }


@action
def connect_youtube(request: HttpRequest) -> dict[str, str]:
    try:
        sign_in.begin(**cleaned(ClientForm(request.POST)))
    except errors.YouTubeError as error:
        said = str(error) if isinstance(error, errors.Refused) else "Google is not answering. Try again soon."
        raise ValidationError(said) from None
    return {"message": log(request, "YouTube", "Began to connect a channel."), "url": reverse("youtube")}


@action
def control_youtube(request: HttpRequest) -> str | dict[str, str]:
    command = request.POST.get("command")
    if command == "cancel":
        sign_in.cancel()
        return "Cancelled."
    if not (account := YouTubeAccount.objects.first()):
        raise ValidationError("No YouTube channel is connected.")
    match command:
        case "disconnect":
            is_revoked = sign_in.disconnect(account)
            more = (
                ""
                if is_revoked
                else " Google could not be told, so remove our access at myaccount.google.com/connections."
            )
            return log(request, "YouTube", f"Disconnected {account}.{more}")
        case "stop":
            live_settings.stop()
            return log(request, "YouTube", "The broadcast is being ended.")
        case "allow_recording":
            live_settings.allow_recording()
            # The page is loaded afresh, so that its form has the box ticked.
            message = log(request, "YouTube", "Allowed YouTube to keep a recording.")
            return {"message": message, "url": reverse("youtube")}
        case "try_again":
            live_settings.try_again()
            orders.try_all_again()
            return "It is being tried again now."
    raise ValidationError("That is not something that can be done.")


@action
def save_broadcast(request: HttpRequest) -> str:
    if not YouTubeAccount.objects.exists():
        raise ValidationError("Connect a YouTube channel first.")
    cleaned(form := LiveForm(request.POST, instance=YouTubeLive.load()))
    live_settings.save(form.instance, form.changed_data)
    if "go_live" not in request.POST:
        return log(request, "YouTube", "Saved the broadcast's settings.")
    live_settings.go_live()
    return log(request, "YouTube", "The channel is going live.")
