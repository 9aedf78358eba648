"""SD cards: giving a new one to a camera, and following its import."""

from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Count, Q, Sum
from django.urls import reverse

from clips.models import Area, Card, CardImport, CardSettings
from clips.sources.cards import controls
from wildlife_site.console import fields, listings
from wildlife_site.console.routes import Answer, Context, Request, action, log, page

HISTORY = 10


@page("sd-cards/", "SD cards")
def sd_cards_page(request: Request) -> Context:
    Area.objects.default()
    return listings.camera_choices() | {"options": CardSettings.load(), "roots": settings.CARD_ROOTS}


def panel(user: Any) -> Context:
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


@action(
    "set-up-card/<int:card_id>",
    area=forms.ModelChoiceField(Area.objects.all()),
    camera=fields.camera_name(),
    wipe=fields.checkbox(),
    eject=fields.checkbox(),
)
def set_up_card(request: Request, card_id: int, area: Area, camera: str, wipe: bool, eject: bool) -> Answer:
    card = controls.set_up(card_id, owner := area.camera(camera), wipe=wipe, eject=eject)
    fate = "deleted from it" if card.wipe else "left on it"
    return log(request, f"Card {card}", f"It belongs to {owner.area}: {owner}, and its footage is {fate}.")


@action("control-card/<int:card>")
def control_card(request: Request, card: Card) -> Answer:
    match request.POST.get("do"):
        case "again":
            controls.import_again(card)
            return log(request, f"Card {card}", "It will be imported again.")
        case "forget":
            controls.forget(card)
            return log(request, f"Card {card}", "Forgot it. It will wait like a new one.")
        case "ignore":
            controls.ignore(card)
            message = log(request, f"Card {card}", "Drives with this name are ignored.")
            # The page is loaded afresh, since saving the list that it still shows would drop this name.
            return {"message": message, "url": reverse("sd_cards")}
    raise forms.ValidationError("Choose what to do with the card.")


@action("stop-deleting/<int:row>")
def stop_deleting(request: Request, row: CardImport) -> Answer:
    controls.stop_deleting(row)
    return log(request, f"Card {row}", "The rest of its footage is copied, and left on it.")


@action("save-ignored-cards", ignored=fields.optional_text(10_000))
def save_ignored_cards(request: Request, ignored: str) -> Answer:
    controls.save_ignore_list(ignored)
    return log(request, "Cards", "Saved the ignore list.")
