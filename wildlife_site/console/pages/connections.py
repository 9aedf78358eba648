"""Subscribers to events, and tokens for the API."""

from contextlib import closing
from typing import Any

from django import forms
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse

from clips.models import Area
from wildlife_site.api import tokens
from wildlife_site.api.models import Token
from wildlife_site.console import fields
from wildlife_site.console.routes import Answer, Context, Request, action, log, page
from wildlife_site.delivery.dispatcher import sender_for
from wildlife_site.delivery.models import Broker, Email, Notifier, Subscriber, Watchdog, Webhook

# The session keeps a new webhook's id under this key until its secret has been shown.
NEW_WEBHOOK = "new_webhook"
ABOUT: dict[Any, tuple[str, str]] = {
    Notifier: ("Notifications", "To your phone or a chat, with the picture."),
    Email: ("E-mail", "The same, through your own mail account."),
    Watchdog: ("Watchdogs", "A service such as Healthchecks tells you if this machine goes quiet."),
    Broker: ("MQTT", "Each area appears in Home Assistant by itself."),
    Webhook: ("Webhooks", "Every event, as signed JSON."),
}
KINDS = {model._meta.model_name: model for model in ABOUT}


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"placeholder": "What it is for"}))
    scopes = forms.MultipleChoiceField(
        choices=Token.Scope.choices, initial=[Token.Scope.READ], widget=forms.CheckboxSelectMultiple
    )
    areas = fields.areas()


@page("connections/", "Connections")
def connections_page(request: Request) -> Context:
    """A new token's secret is in this one answer, and nowhere else."""
    Area.objects.default()
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        area_ids = [area.pk for area in form.cleaned_data.pop("areas")]
        token, secret = tokens.issue(made_by=request.user, area_ids=area_ids, **form.cleaned_data)
        log(request, token, "Made a token.")
        form = TokenForm()
    in_use = Token.objects.filter(revoked_at=None).select_related("made_by")
    webhook = Webhook.objects.filter(pk=request.session.pop(NEW_WEBHOOK, None)).first()
    return {"form": form, "secret": secret, "tokens": in_use, "webhook": webhook}


def panel(user: Any) -> Context:
    return {"groups": [(kind, *ABOUT[model], model.objects.all()) for kind, model in KINDS.items()]}


@action("revoke-token/<int:token>")
def revoke_token(request: Request, token: Token) -> Answer:
    tokens.revoke(token)
    return {"message": log(request, token, "Revoked the token."), "url": reverse("connections")}


@action("try/<str:kind>/<int:row_id>")
def try_subscriber(request: Request, kind: str, row_id: int) -> Answer:
    with closing(sender_for(_subscriber(kind, row_id))) as sender:
        sender.send_test()
    return "The test was sent."


@action("skip-missed/<str:kind>/<int:row_id>")
def skip_missed(request: Request, kind: str, row_id: int) -> Answer:
    row = _subscriber(kind, row_id)
    row.skip_missed_events()
    return log(request, row, "Skipped the events that it had missed.")


def _subscriber(kind: str, row_id: int) -> Subscriber:
    if kind not in KINDS:
        raise Http404
    return get_object_or_404(KINDS[kind], pk=row_id)
