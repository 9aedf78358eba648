"""An event as subscribers get it. Its pictures are included only if they may be published as it is sent."""

import base64
from datetime import datetime
from typing import Literal

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from pydantic import BaseModel, Field

from clips.json_values import from_json
from clips.models import Event
from clips.storage import store
from species.sightings import pictures
from species.sightings.events import Announcement, Reason


class EventArea(BaseModel):
    id: int
    name: str


class EventSighting(BaseModel):
    id: int
    name: str = Field(description="In the area's language.")
    english_name: str
    scientific_name: str | None
    earlier_names: list[str] = Field(description="What earlier revisions called it, in English.")
    camera: str
    duration_s: float
    count: int
    confidence: float
    confirmed: bool
    reasons: list[Reason] = Field(description="Why it is news.")
    is_backlog: bool = Field(description="It was over an hour old on arrival, or dated only by its file.")


class Snapshot(BaseModel):
    url: str
    media_type: Literal["image/jpeg"] = "image/jpeg"
    base64: str | None = Field(
        default=None, description="The picture itself, on the websocket and in webhooks."
    )


class EventMessage(BaseModel):
    id: str = Field(description="The same for every revision.")
    revision: int
    cursor: int = Field(description="It rises with every event. Give the last that you had as `after`.")
    kind: Event.Kind | Literal["test"]
    change: Event.Change
    description: str
    occurred_at: datetime
    area: EventArea | None = None
    clip_id: int | None = None
    sighting: EventSighting | None = None
    snapshot: Snapshot | None = None
    story: list[str] = Field(default=[], description="The addresses of a longer visit's frames, in order.")


def with_jpeg(event: Event) -> tuple[EventMessage, bytes | None]:
    """Raises Outage while the storage is away."""
    keys = _picture_keys(event)
    try:
        jpeg = store.read(keys[0]) if keys else None
    except FileNotFoundError:
        keys, jpeg = [], None
    return about(event, keys), jpeg


def self_contained(event: Event) -> EventMessage:
    message, jpeg = with_jpeg(event)
    if message.snapshot and jpeg:
        message.snapshot.base64 = base64.b64encode(jpeg).decode()
    return message


def for_a_test() -> EventMessage:
    now = timezone.now()
    return EventMessage(
        id=f"test-{now.timestamp():.0f}",
        revision=1,
        cursor=0,
        kind="test",
        change=Event.Change.NEW,
        description="This is a test from Wildlife Pipeline.",
        occurred_at=now,
    )


def picture_urls(sighting_id: int, count: int) -> list[str]:
    """The snapshot's, and then the story's."""
    names = (reverse("v1:get_picture", args=[sighting_id, number]) for number in range(count))
    return [settings.PUBLIC_URL + name for name in names]


def _picture_keys(event: Event) -> list[str]:
    is_shown = event.kind == Event.Kind.SEEN and event.change not in Event.RETRACTIONS
    return pictures.keys_for(event.details["sighting_id"]) if is_shown else []


def about(event: Event, picture_keys: list[str] | None = None) -> EventMessage:
    """Without the snapshot's bytes."""
    picture_keys = _picture_keys(event) if picture_keys is None else picture_keys
    message = EventMessage(
        id=event.subject,
        revision=event.revision,
        cursor=event.pk,
        kind=Event.Kind(event.kind),
        change=Event.Change(event.change),
        description=event.description,
        occurred_at=event.occurred_at.astimezone(event.area.zone if event.area else None),
        area=EventArea(id=event.area.pk, name=event.area.name) if event.area else None,
        clip_id=event.clip_id,
    )
    if event.kind in Event.SIGHTINGS:
        news = from_json(Announcement, event.details)
        message.sighting = EventSighting(
            id=news.sighting_id,
            name=news.facts.name,
            english_name=news.facts.english_name,
            scientific_name=news.facts.scientific_name or None,
            earlier_names=[name for name, _ in news.earlier_names],
            camera=news.camera,
            duration_s=news.facts.duration_s,
            count=news.facts.count,
            confidence=news.confidence,
            confirmed=news.facts.confirmed,
            reasons=list(news.reasons),
            is_backlog=news.is_backlog,
        )
        if picture_keys:
            snapshot, *message.story = picture_urls(news.sighting_id, len(picture_keys))
            message.snapshot = Snapshot(url=snapshot)
    return message
