"""Notices cards as they come and go, and imports those that are known."""

import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from clips.errors import Outage, in_words
from clips.models import Area, Card, CardImport, CardSettings
from clips.sources.cards import contents, mounts
from clips.sources.cards.contents import Contents
from clips.sources.cards.importing import PULLED_OUT, Choices, Importer
from clips.sources.cards.mounts import Mount
from clips.sources.files import printable

CUT_SHORT = "It was cut short by a restart. It carries on while the card is in."


class CardWatcher:
    def __init__(self, also_ours: Iterable[Path] = ()) -> None:
        self._also_ours = list(also_ours)
        self._has_started = False
        self._present: dict[Mount, int] = {}
        self._importers: dict[Mount, Importer] = {}

    def look(self) -> bool:
        """Takes at most one file from each card. True if there may be more to do at once."""
        if not self._has_started:
            _close_what_a_restart_cut_short()
            self._has_started = True
        options, is_busy = CardSettings.load(), False
        mounted = mounts.cards(self._also_ours)
        found = {mount for mount in mounted if not options.ignores(printable(mount.path.name))}
        for mount in self._present.keys() - found:
            self._leave(mount, PULLED_OUT)
        for mount in found - self._present.keys():
            self._present[mount] = _register(mount).pk
        for mount, card_id in list(self._present.items()):
            card = Card.objects.filter(pk=card_id).select_related("camera__area").first()
            if card is None:  # an operator has forgotten it, so it is new again
                self._leave(mount, "An operator stopped it.")
            elif importer := self._importers.get(mount):
                is_busy |= self._advance(mount, importer, options)
            elif card.is_due and not options.paused and (card.camera or _accept_unasked(card)):
                is_busy |= self._begin(mount, card)
        return is_busy

    def _leave(self, mount: Mount, reason: str) -> None:
        if importer := self._importers.pop(mount, None):
            importer.row.card = Card.objects.filter(pk=importer.row.card_id or 0).first()
            importer.give_up(reason)
        card = Card.objects.filter(pk=self._present.pop(mount))
        card.update(mount="")
        card.filter(marker=None).delete()

    def _begin(self, mount: Mount, card: Card) -> bool:
        assert card.camera
        notes = []
        try:
            if not _is_the_same(card, mount.path):  # it was swapped between two looks
                self._leave(mount, PULLED_OUT)
                return True
            card.marker = card.marker or contents.mark(mount.path)
        except OSError as error:
            notes = [f"It could not be marked, so it will count as new next time: {in_words(error)}"]
            if card.marker:
                self._leave(mount, PULLED_OUT)
                return False
        Card.objects.filter(pk=card.pk).update(marker=card.marker, is_due=False)
        row = CardImport(card=card, name=card.name, camera=card.camera)
        self._importers[mount] = Importer(row, mount.path, partial(_choices_now, row, mount), card)
        self._importers[mount].notes += notes
        return True

    def _advance(self, mount: Mount, importer: Importer, options: CardSettings) -> bool:
        if options.paused:
            importer.wait("Paused.")
        if options.paused or time.monotonic() < importer.retry_at:
            return False
        try:
            importer.step()
        except Outage as error:
            importer.retry_at = time.monotonic() + settings.INTAKE_RETRY_S
            importer.wait(str(error))
        if importer.is_over:
            del self._importers[mount]
        return True


def _close_what_a_restart_cut_short() -> None:
    ours = Card.objects.filter(machine=settings.MACHINE) if settings.STORAGE else Card.objects.all()
    unfinished = CardImport.objects.filter(finished_at=None, card__in=ours)
    unfinished.update(state=CardImport.State.FAILED, message=CUT_SHORT, finished_at=timezone.now())
    ours.filter(marker=None).delete()
    ours.exclude(mount="").update(mount="")


def _choices_now(row: CardImport, mount: Mount) -> Choices:
    card = Card.objects.filter(pk=row.card_id or 0).select_related("camera__area").first()
    if not (card and card.camera):  # an operator has just forgotten it
        return Choices(row.camera)
    return Choices(card.camera, card.wipe, card.wipe_photos, mount if card.eject else None)


def _register(mount: Mount) -> Card:
    try:
        card = contents.known_card(mount.path) or Card(capacity=contents.capacity(mount.path))
    except OSError as error:
        card = Card(capacity=0, contents=f"It cannot be read: {in_words(error)}")
    if card.marker is None and card.capacity:
        found = Contents.of(mount.path)
        card.contents, card.fingerprint = str(found), found.fingerprint
    card.name, card.mount, card.is_due = printable(mount.path.name), printable(mount.path), True
    card.machine = settings.MACHINE
    card.save()
    return card


def _is_the_same(card: Card, folder: Path) -> bool:
    """Whether this is still the card that the operator was shown."""
    if card.marker:
        return contents.known_card(folder) == card
    return contents.known_card(folder) is None and Contents.of(folder).fingerprint == card.fingerprint


@transaction.atomic
def _accept_unasked(card: Card) -> bool:
    if not (card.fingerprint and (area := Area.objects.exclude(new_cards="").first())):
        return False
    card.camera, card.wipe = area.camera(), area.new_cards == Area.NewCards.WIPE
    card.wipe_photos = card.wipe and area.wipes_photos
    card.save(update_fields=["camera", "wipe", "wipe_photos"])
    return True
