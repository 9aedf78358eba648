"""SD cards: giving a new one to a camera, and following its import."""

from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from clips.models import Area, Camera, Card, CardImport, CardSettings
from clips.models.areas import NAME_LENGTH
from clips.sources.cards import controls
from wildlife_site.console.responses import action, cleaned, page
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log

HISTORY = 10


class CardForm(forms.Form):
    area = forms.ModelChoiceField(Area.objects.all())
    camera = forms.CharField(required=False, max_length=NAME_LENGTH)
    wipe = forms.BooleanField(required=False)
    eject = forms.BooleanField(required=False)


@only(is_operator)
def sd_cards(request: HttpRequest) -> HttpResponse:
    Area.objects.default()
    return page(
        request,
        "sd_cards",
        "SD cards",
        options=CardSettings.load(),
        roots=settings.CARD_ROOTS,
        camera_names=Camera.objects.values_list("name", flat=True).distinct(),
    )


def panel(user: Any) -> dict[str, Any]:
    cards = list(Card.objects.select_related("camera__area"))
    imports = CardImport.objects.select_related("camera__area", "card")
    return {
        "is_paused": CardSettings.load().paused,
        "areas": Area.objects.all(),
        "new": [card for card in cards if card.mount and not card.camera],
        "known": [card for card in cards if card.camera],
        "running": imports.filter(finished_at=None, card__isnull=False),
        "history": imports.exclude(finished_at=None)[:HISTORY],
        "totals": CardImport.objects.aggregate(
            imports=Count("pk", filter=Q(state=CardImport.State.DONE)),
            files=Sum("copied", default=0),
            size=Sum("copied_size", default=0),
        ),
    }


@action
def set_up_card(request: HttpRequest, card_id: int) -> str:
    asked = cleaned(CardForm(request.POST))
    camera = asked["area"].camera(asked["camera"])
    card = controls.set_up(card_id, camera, wipe=asked["wipe"], eject=asked["eject"])
    fate = "deleted from it" if card.wipe else "left on it"
    return log(request, f"Card {card}", f"It belongs to {camera.area}: {camera}, and its footage is {fate}.")


@action
def control_card(request: HttpRequest, card_id: int) -> str | dict[str, str]:
    card = get_object_or_404(Card, pk=card_id)
    match request.POST.get("do"):
        case "again":
            controls.import_again(card)
            return log(request, f"Card {card}", "It will be imported again.")
        case "forget":
            controls.forget(card)
            return log(request, f"Card {card}", "Forgot it. It will wait like a new one.")
        case "ignore":
            controls.ignore(card)
            # Afresh, or saving the list as the page still has it would drop this name.
            return {
                "message": log(request, f"Card {card}", "Drives with this name are ignored."),
                "url": reverse("sd_cards"),
            }
    raise ValidationError("Choose what to do with the card.")


@action
def pause_cards(request: HttpRequest) -> str:
    controls.pause(paused=(is_paused := bool(request.POST.get("paused"))))
    return log(request, "Cards", "Paused imports." if is_paused else "Resumed imports.")


@action
def save_ignored_cards(request: HttpRequest) -> str:
    ignored = forms.CharField(required=False, max_length=10_000).clean(request.POST.get("ignored"))
    controls.save_ignore_list(ignored)
    return log(request, "Cards", "Saved the ignore list.")
