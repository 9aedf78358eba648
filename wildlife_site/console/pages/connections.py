"""Subscribers to events, and tokens for the API."""

from contextlib import closing
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from clips.models import Area
from wildlife_site.api import tokens
from wildlife_site.api.models import Token
from wildlife_site.console.responses import action, page
from wildlife_site.delivery.dispatcher import sender_for
from wildlife_site.delivery.models import SUBSCRIBERS, Broker, Email, Notifier, Subscriber, Watchdog, Webhook
from wildlife_site.delivery.sender import Undelivered
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log

# In the session, until its secret has been shown.
NEW_WEBHOOK = "new_webhook"
ABOUT = {
    Notifier: ("Notifications", "To your phone or a chat, with the picture."),
    Email: ("E-mail", "The same, through your own mail account."),
    Watchdog: ("Watchdogs", "A service such as Healthchecks tells you if this machine goes quiet."),
    Broker: ("MQTT", "Each area appears in Home Assistant by itself."),
    Webhook: ("Webhooks", "Every event, as signed JSON."),
}


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"placeholder": "What it is for"}))
    scopes = forms.MultipleChoiceField(
        choices=Token.Scope.choices, initial=[Token.Scope.READ], widget=forms.CheckboxSelectMultiple
    )
    areas = forms.ModelMultipleChoiceField(
        Area.objects.all(), required=False, widget=forms.CheckboxSelectMultiple
    )


@only(is_operator)
def connections(request: HttpRequest) -> HttpResponse:
    """A new token's secret is in this one answer, and nowhere else."""
    Area.objects.default()
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        asked = dict(form.cleaned_data)
        area_ids = [area.pk for area in asked.pop("areas")]
        token, secret = tokens.issue(made_by=request.user, area_ids=area_ids, **asked)
        log(request, token, "Made a token.")
        form = TokenForm()
    in_use = Token.objects.filter(revoked_at=None).select_related("made_by")
    webhook = Webhook.objects.filter(pk=request.session.pop(NEW_WEBHOOK, None)).first()
    return page(
        request, "connections", "Connections", form=form, secret=secret, tokens=in_use, webhook=webhook
    )


def panel(user: Any) -> dict[str, Any]:
    groups = []
    for model in SUBSCRIBERS:
        kind, (title, text) = model._meta.model_name, ABOUT[model]
        rows = [(row, reverse(f"admin:delivery_{kind}_change", args=[row.pk])) for row in model.objects.all()]
        groups.append(
            {
                "kind": kind,
                "title": title,
                "text": text,
                "add": reverse(f"admin:delivery_{kind}_add"),
                "rows": rows,
            }
        )
    return {"groups": groups}


@action
def revoke_token(request: HttpRequest, token_id: int) -> dict[str, str]:
    token = get_object_or_404(Token, pk=token_id)
    tokens.revoke(token)
    return {"message": log(request, token, "Revoked the token."), "url": reverse("connections")}


@action
def try_subscriber(request: HttpRequest, kind: str, row_id: int) -> str:
    with closing(sender_for(_subscriber(kind, row_id))) as sender:
        try:
            sender.send_test()
        except Undelivered as error:
            raise ValidationError(str(error)) from error
    return "The test was sent."


@action
def skip_missed(request: HttpRequest, kind: str, row_id: int) -> str:
    row = _subscriber(kind, row_id)
    row.skip_missed_events()
    return log(request, row, "Skipped the events that it had missed.")


def _subscriber(kind: str, row_id: int) -> Subscriber:
    for model in SUBSCRIBERS:
        if model._meta.model_name == kind:
            return get_object_or_404(model, pk=row_id)
    raise Http404
