"""Makes each area a device in Home Assistant, through its MQTT discovery."""

from collections.abc import Iterator
from typing import Any

from django.utils.text import slugify

from clips.models import Area, Event
from species.models import Sighting
from wildlife_site.delivery.messages import EventMessage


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


def states(message: EventMessage) -> Iterator[tuple[str, dict[str, Any], bool]]:
    """Each topic, its value, and whether it is retained. A correction sets off no automation."""
    assert message.sighting
    assert message.area
    state = message.sighting.model_dump(mode="json", include={"name", "scientific_name", "camera", "count"})
    state |= {"description": message.description, "at": message.occurred_at.isoformat()}
    if message.change == Event.Change.NEW:
        yield "visit", state | {"event_type": message.kind}, False
    if message.change == Event.Change.NEW or _is_latest(message.sighting.id, message.area.id):
        yield "latest", {"name": None} if message.change in Event.RETRACTIONS else state, True


def _is_latest(sighting_id: int, area_id: int) -> bool:
    return (
        not Sighting.objects.on_record()
        .filter(clip__area=area_id, pk__gt=sighting_id, revision__gt=0)
        .exists()
    )
