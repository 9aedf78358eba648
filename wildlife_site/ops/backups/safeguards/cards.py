"""Which cards may be wiped, and which drives are never to be touched."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from clips.models import Card, CardSettings
from clips.sources.cards import controls


class CardState(NamedTuple):
    camera_name: str
    wipe: bool
    wipe_photos: bool


@dataclass(frozen=True)
class State:
    cards: dict[str, CardState]
    ignored: str


def read() -> State:
    known = Card.objects.filter(camera__isnull=False).select_related("camera")
    cards = {_key(card): CardState(str(card.camera), card.wipe, card.wipe_photos) for card in known}
    return State(cards, CardSettings.load().ignored)


def apply(saved: State) -> Iterator[str]:
    """Yields what an operator should be told."""
    for card in Card.objects.filter(camera__isnull=False).select_related("camera__area"):
        assert card.camera
        state = saved.cards.get(_key(card))
        if state and card.camera.area.find_camera(state.camera_name) == card.camera:
            card.wipe, card.wipe_photos = card.wipe and state.wipe, card.wipe_photos and state.wipe_photos
            card.save()
        else:
            yield f"The card {card} has been changed since the backup, so it will wait like a new one."
            controls.forget(card)
    lines = [*CardSettings.load().ignored.splitlines(), *saved.ignored.splitlines()]
    controls.save_ignore_list("\n".join(dict.fromkeys(lines)))


def _key(card: Card) -> str:
    return f"{card.marker} {card.capacity}"
