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
from wildlife_site.console.access import is_operator, only
from wildlife_site.console.responses import action, cleaned, log, page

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
            videos=Sum("copied", default=0),
            size=Sum("copied_size", default=0),
        ),
    }


@action
def set_up_card(request: HttpRequest, card_id: int) -> str:
    asked = cleaned(CardForm(request.POST))
    camera = asked["area"].camera(asked["camera"])
    # By id, so that the choice cannot pass to a card that has taken this one's place.
    if not Card.objects.filter(pk=card_id).update(camera=camera, wipe=asked["wipe"], eject=asked["eject"]):
        raise ValidationError("That card has been taken out.")
    card, fate = Card.objects.get(pk=card_id), "deleted from it" if asked["wipe"] else "left on it"
    return log(request, f"Card {card}", f"It belongs to {camera.area}: {camera}, and its videos are {fate}.")


@action
def control_card(request: HttpRequest, card_id: int) -> str | dict[str, str]:
    card = get_object_or_404(Card, pk=card_id)
    match request.POST.get("do"):
        case "again":
            Card.objects.filter(pk=card_id).update(is_due=True)
            return log(request, f"Card {card}", "It will be imported again.")
        case "forget":
            card.delete()
            return log(request, f"Card {card}", "Forgot it. It will wait like a new one.")
        case "ignore":
            _change(ignored=f"{CardSettings.load().ignored}\n{card.name}".strip())
            # Afresh, or saving the list as the page still has it would drop this name.
            return {
                "message": log(request, f"Card {card}", "Drives with this name are ignored."),
                "url": reverse("sd_cards"),
            }
    raise ValidationError("Choose what to do with the card.")


@action
def pause_cards(request: HttpRequest) -> str:
    _change(paused=(is_paused := bool(request.POST.get("paused"))))
    return log(request, "Cards", "Paused imports." if is_paused else "Resumed imports.")


@action
def save_ignored_cards(request: HttpRequest) -> str:
    ignored = forms.CharField(required=False, max_length=10_000).clean(request.POST.get("ignored"))
    if "/dev/" in ignored:
        raise ValidationError("Give a drive's name, and not its device, which changes from day to day.")
    _change(ignored=ignored)
    return log(request, "Cards", "Saved the ignore list.")


def _change(**fields: Any) -> None:
    CardSettings.objects.update_or_create(pk=1, defaults=fields)
