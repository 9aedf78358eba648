"""Which events a subscriber gets."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q

from clips.json_values import from_json
from clips.models import Area, Event
from species.sightings.events import Announcement
from species.taxonomy import lists
from wildlife_site.delivery.models import latest_event_id

PAGE = 100


class Filter:
    """Whatever is left empty lets all through. Raises ListError for a species that is not known.

    Trouble has no species, and often no area. With those filters it passes only if its kind is asked for.
    """

    def __init__(
        self, area_ids: Collection[int] = (), species: str = "", kinds: Collection[str] = ()
    ) -> None:
        self._species = lists.Selection(species, *Area.objects.all(), named_before=True) if species else None
        self._events = Event.objects.select_related("area")
        if kinds or species:
            self._events = self._events.filter(kind__in=kinds or Event.SIGHTINGS)
        if area_ids:
            self._events = self._events.filter(Q(area__in=area_ids) | (Q(area=None) if kinds else Q()))

    def confined_to(self, area_ids: Collection[int]) -> "Filter":
        self._events = self._events.filter(area__in=area_ids) if area_ids else self._events
        return self

    def after(self, cursor: int, most: int = PAGE) -> tuple[list[Event], int]:
        """The next events in order, and the cursor to go on from, which passes those that do not match."""
        latest = latest_event_id()
        if latest <= cursor:
            return [], cursor
        events = list(self._events.filter(pk__gt=cursor, pk__lte=latest)[:most])
        return list(filter(self._has_species, events)), events[-1].pk if len(events) == most else latest

    def latest_sighting(self, area_id: int, up_to: int) -> Event | None:
        """By the time of recording, among those that still stood at that cursor."""
        so_far = Event.objects.filter(pk__lte=up_to)
        revised = Exists(so_far.filter(subject=OuterRef("subject"), revision__gt=OuterRef("revision")))
        standing = self._events.filter(~revised, area=area_id, kind__in=Event.SIGHTINGS, pk__lte=up_to)
        newest = standing.exclude(change__in=Event.RETRACTIONS).order_by("-occurred_at", "-pk")[: 5 * PAGE]
        return next(filter(self._has_species, newest), None)

    def _has_species(self, event: Event) -> bool:
        if self._species is None or event.kind not in Event.SIGHTINGS:
            return True
        return any(self._species.includes(*names) for names in from_json(Announcement, event.details).names)
