"""Makes each area a device in Home Assistant, through its MQTT discovery."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.utils.text import slugify

from clips.media import stills
from clips.models import Area, Event
from wildlife_site.delivery.filters import Filter
from wildlife_site.delivery.messages import EventMessage, about


def entities(area: Area, root: str) -> Iterator[tuple[str, dict[str, Any]]]:
    device_id, topic = f"{slugify(root.replace('/', '-')) or 'wildlife'}-area-{area.pk}", f"{root}/{area.pk}"
    device = {"identifiers": [device_id], "name": area.name, "manufacturer": "Wildlife Pipeline"}
    own: dict[str, dict[str, Any]] = {
        "event": {"name": "Sighting", "state_topic": f"{topic}/visit", "event_types": list(Event.SIGHTINGS)},
        "image": {"name": "Snapshot", "image_topic": f"{topic}/snapshot", "content_type": "image/jpeg"},
        "sensor": {
            "name": "Latest species",
            "icon": "mdi:paw",
            "state_topic": f"{topic}/latest",
            "json_attributes_topic": f"{topic}/latest",
            "value_template": "{{ value_json.name }}",
        },
    }
    for platform, entity in own.items():
        shared = {
            "unique_id": f"{device_id}-{platform}",
            "device": device,
            "availability_topic": f"{root}/status",
        }
        yield f"homeassistant/{platform}/{device_id}/config", entity | shared


def blank_picture() -> bytes:
    """An image entity shows its last picture until it is given another."""
    return stills.as_jpeg(np.zeros((90, 160, 3), np.uint8))


def states(message: EventMessage, wanted: Filter) -> Iterator[tuple[str, dict[str, Any], bool]]:
    """Each topic, its value, and whether it is retained. Old footage sets off no automation."""
    assert message.sighting
    assert message.area
    if message.change == Event.Change.NEW and not message.sighting.is_backlog:
        yield "visit", _state(message) | {"event_type": message.kind}, False
    latest = wanted.latest_sighting(message.area.id, up_to=message.cursor)
    yield "latest", _state(about(latest)) if latest else {"name": None}, True


def _state(message: EventMessage) -> dict[str, Any]:
    assert message.sighting
    state = message.sighting.model_dump(mode="json", include={"name", "scientific_name", "camera", "count"})
    return state | {"description": message.description, "at": message.occurred_at.isoformat()}
