"""Joins records into independent visits."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

SEEN, HEARD = "seen", "heard"


class Record(NamedTuple):
    """A sighting, or an animal that was cut for a person, which has no `sighting_id`. Times are in UTC."""

    camera_id: int
    species_id: int
    kind: str
    start: datetime
    end: datetime
    recorded_at: datetime  # when its clip began, or the burst that triggered that
    animals: int = 1
    clip_id: int = 0
    clip_hash: str = ""
    confirmed_at: datetime | None = None
    confidence: float = 0
    model_name: str = ""
    time_source: str = ""
    sighting_id: int | None = None
    merit: float = 0
    is_repeat: bool = False

    @property
    def label(self) -> str:
        """Tells it from every other record."""
        if self.sighting_id:
            return f"sighting-{self.sighting_id}"
        return f"clip-{self.clip_id}-cut-{self.species_id}-{self.start.timestamp():.0f}"


@dataclass
class Visit:
    """Of one species at one camera, either seen or heard."""

    records: list[Record]
    end: datetime

    @property
    def first(self) -> Record:
        return self.records[0]

    @property
    def most_at_once(self) -> int:
        return max(one.animals for one in self.records)

    @property
    def surest(self) -> Record:
        """The record that its name rests on."""
        return max(self.records, key=lambda one: (one.confirmed_at is not None, one.confidence))

    @property
    def is_confirmed(self) -> bool:
        return any(one.confirmed_at for one in self.records)

    @property
    def is_cut(self) -> bool:
        return not any(one.sighting_id for one in self.records)


def independent(records: Iterable[Record], gap: timedelta, *, confirmed: bool = False) -> list[Visit]:
    """In order of time. A visit is over once its species has been away from that camera for the gap.

    With `confirmed`, the unconfirmed records still join the others, so that no visit is counted twice.
    """
    visits: list[Visit] = []
    latest: dict[tuple[int, int, str], Visit] = {}
    for record in sorted(records, key=lambda one: (one.start, one.clip_id)):
        key = record.camera_id, record.species_id, record.kind
        if (visit := latest.get(key)) and record.start - visit.end < gap:
            visit.records.append(record)
            visit.end = max(visit.end, record.end)
        else:
            latest[key] = Visit([record], record.end)
            visits.append(latest[key])
    if confirmed:
        return [visit for visit in visits if visit.is_confirmed]
    # A photo's "Fox" is already counted as its video's "Red Fox".
    return [visit for visit in visits if not all(one.is_repeat for one in visit.records)]
