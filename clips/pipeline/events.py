"""Events that are not sightings. Call these within the transaction that writes what they report."""

import secrets

from django.db import transaction

from clips.models import CardImport, Event, StageRun


@transaction.atomic
def stage_failed(stage_run: StageRun, reason: str) -> None:
    clip = stage_run.clip
    Event.objects.create(
        subject=f"failure-{stage_run.pk}",
        kind=Event.Kind.FAILURE,
        area=clip.area,
        clip=clip,
        description=f"{clip.name} at {clip.area} failed: {reason}",
    )


@transaction.atomic
def card_finished(row: CardImport) -> None:
    outcome = "is done" if row.state == CardImport.State.DONE else "is not finished"
    about = {"area": row.camera.area, "description": f"The card {row.name} {outcome}. {row.message}"}
    Event.objects.get_or_create(subject=f"card-{row.pk}", kind=Event.Kind.CARD, defaults=about)


def note_trouble(kind: Event.Kind, name: object, description: str, *, is_over: bool) -> None:
    """A state that lasts: revision 1 when it begins, and 2 when it ends. Saying it again adds nothing."""
    if is_over != bool(open_trouble(kind, name)):  # asked first without the write lock, as it seldom is news
        return
    with transaction.atomic():
        event = Event(subject=f"{kind}-{name}-{secrets.token_hex(4)}", kind=kind, description=description)
        if began := open_trouble(kind, name):
            event.subject, event.revision, event.change = began.subject, 2, Event.Change.ENDED
        if is_over == bool(began):
            event.save()


def open_trouble(kind: Event.Kind, name: object) -> Event | None:
    latest = Event.objects.filter(kind=kind, subject__startswith=f"{kind}-{name}-").last()
    return latest if latest and latest.change == Event.Change.NEW else None
