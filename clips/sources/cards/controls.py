"""What an operator can do with cards. The watcher reads the result before each file."""

from django.core.exceptions import ValidationError
from django.db import transaction

from clips.models import Camera, Card, CardImport, CardSettings


def set_up(card_id: int, camera: Camera, *, wipe: bool, eject: bool) -> Card:
    """The card is named by its id, so that the choices cannot pass to another that has taken its place."""
    if not Card.objects.filter(pk=card_id).update(camera=camera, wipe=wipe, wipe_photos=wipe, eject=eject):
        raise ValidationError("That card has been taken out.")
    return Card.objects.get(pk=card_id)


@transaction.atomic
def stop_deleting(row: CardImport) -> None:
    """The card's own choice changes too, or its next import would delete the rest."""
    CardImport.objects.filter(pk=row.pk).update(must_not_delete=True)
    Card.objects.filter(imports=row).update(wipe=False, wipe_photos=False)


def import_again(card: Card) -> None:
    Card.objects.filter(pk=card.pk).update(is_due=True)


def forget(card: Card) -> None:
    """It then waits for an operator, like a new one."""
    card.delete()


@transaction.atomic
def ignore(card: Card) -> None:
    _change(ignored=f"{CardSettings.load().ignored}\n{card.name}".strip())


def save_ignore_list(names: str) -> None:
    if "/dev/" in names:
        raise ValidationError("Give a drive's name, and not its device, which changes from day to day.")
    _change(ignored=names)


def pause(*, paused: bool) -> None:
    _change(paused=paused)


def _change(**fields: object) -> None:
    CardSettings.objects.update_or_create(pk=1, defaults=fields)
