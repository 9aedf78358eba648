"""Events that are not sightings. Call these within the transaction that writes what they report."""

import secrets
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef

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
    outcome = "is done" if (is_complete := row.state == CardImport.State.DONE) else "is not finished"
    about = {
        "area": row.camera.area,
        "description": f"The card {row.name} {outcome}. {row.message}",
        "details": {"is_complete": is_complete},
    }
    Event.objects.get_or_create(subject=f"card-{row.pk}", kind=Event.Kind.CARD, defaults=about)


@transaction.atomic
def film_made(number: int, description: str) -> None:
    Event.objects.create(subject=f"film-{number}", kind=Event.Kind.FILM, description=description)


@transaction.atomic
def youtube_news(description: str) -> None:
    Event.objects.create(
        subject=f"post-{secrets.token_hex(8)}", kind=Event.Kind.POST, description=description
    )


@transaction.atomic
def trouble_began(kind: Event.Kind, name: str, description: str, **fields: Any) -> None:
    """The name has no dash in it. Saying it again adds nothing."""
    if (kind, name) not in open_troubles():
        subject = f"{kind}-{name}-{secrets.token_hex(4)}"
        Event.objects.create(subject=subject, kind=kind, description=description, **fields)


@transaction.atomic
def trouble_ended(began: Event, description: str, *, is_mended: bool) -> None:
    """It is not mended if what was in trouble has only been switched off."""
    ending = {"change": Event.Change.ENDED, "description": description, "details": {"is_mended": is_mended}}
    Event.objects.get_or_create(
        subject=began.subject, revision=2, defaults={"kind": began.kind, "area_id": began.area_id, **ending}
    )


def open_troubles() -> dict[tuple[str, str], Event]:
    """Those that have begun and not ended, by their kind and name."""
    ended = Event.objects.filter(subject=OuterRef("subject"), revision=2)
    begun = Event.objects.filter(~Exists(ended), kind__in=Event.TROUBLES, revision=1)
    return {(event.kind, event.subject.split("-")[1]): event for event in begun}
