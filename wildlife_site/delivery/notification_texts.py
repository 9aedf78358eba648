"""The words and picture of a notification. Sightings are looked up afresh, as some are corrected."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from clips.json_values import from_json
from clips.models import Area, Event
from clips.storage import store
from species.models import Sighting
from species.sightings import pictures, queries
from species.sightings.events import Announcement, Reason
from wildlife_site.delivery.filters import Filter

LONGEST_LIST, BATCH = 12, 1000
MORNING_HOUR, WEEK = 8, timedelta(weeks=1)
TITLES = {Reason.NEW_SPECIES: "New species: {}", Reason.FIRST_OF_DAY: "First today: {}"}


class Note(NamedTuple):
    title: str
    body: str
    jpeg: bytes | None = None


def about_sightings(events: Sequence[Event]) -> Note | None:
    by_sighting = {event.details["sighting_id"]: event for event in events}
    told = {pk: from_json(Announcement, event.details) for pk, event in by_sighting.items()}
    found = [row for row in _on_record(told) if row.species.name == told[row.pk].facts.english_name]
    if len(found) != 1:
        return _summary("", found) if found else None
    news, event = told[found[0].pk], by_sighting[found[0].pk]
    if news.is_backlog:
        title = TITLES[Reason.NEW_SPECIES] if Reason.NEW_SPECIES in news.reasons else "{}"
        body = f"{event.description}, on {news.facts.started_at.day} {news.facts.started_at:%B %Y}"
    else:
        title, body = TITLES.get(news.reasons[0], "{}") if news.reasons else "{}", event.description
    return Note(title.format(news.facts.name), body, _best_picture(found))


def about_trouble(events: Sequence[Event]) -> Note:
    latest = {event.subject: event for event in events}.values()
    ending = ""
    if all(event.change == Event.Change.ENDED for event in latest):
        is_mended = all(event.details.get("is_mended", True) for event in latest)
        ending = ": over now" if is_mended else ": switched off"
    lines = [event.description for event in reversed(events)]
    # "Card done" would invite its owner to format it.
    is_complete = all(event.details.get("is_complete", True) for event in events)
    title = events[-1].get_kind_display() if is_complete else "A card was not fully imported"
    return Note(f"{title}{ending}", _listed(lines))


def about_the_day(events: Sequence[Event]) -> Note:
    """Only the latest, as the others are out of date."""
    headline, _, rest = events[-1].description.partition("\n")
    return Note(f"Wildlife Pipeline: {headline}", rest)


def latest_morning() -> datetime:
    now = timezone.localtime()
    today = now.replace(hour=MORNING_HOUR, minute=0, second=0, microsecond=0)
    return today if today <= now else today - timedelta(days=1)


def digest(wanted: Filter) -> Note:
    """Of what came in during the week, whenever it was recorded."""
    first = Event.objects.filter(written_at__gte=timezone.now() - WEEK).order_by("written_at").first()
    ids, cursor, before = [], first.pk - 1 if first else None, None
    while cursor is not None and cursor != before:
        before, (events, cursor) = cursor, wanted.after(cursor, BATCH)
        first_told = [event for event in events if event.kind in Event.SIGHTINGS and event.revision == 1]
        ids += [event.details["sighting_id"] for event in first_told]
    found = _on_record(ids)
    return _summary(" this week", found) if found else Note("A quiet week", "Nothing was seen or heard.")


def for_a_test(areas: QuerySet[Area]) -> Note:
    latest = list(queries.with_published_pictures().filter(clip__area__in=areas).order_by("-pk")[:1])
    return Note("Wildlife Pipeline", "This is a test. Notifications will come here.", _best_picture(latest))


def _on_record(sighting_ids: Iterable[int]) -> list[Sighting]:
    columns = ("local_name", "is_new", "merit", "pictures_revision", "species__name", "clip__area__name")
    rows = queries.reportable().select_related("species", "clip__area").only(*columns)
    return list(rows.in_bulk(list(sighting_ids)).values())


def _summary(when: str, found: list[Sighting]) -> Note:
    counts, areas = Counter(sighting.name for sighting in found), defaultdict(set)
    new = {sighting.name for sighting in found if sighting.is_new}
    for sighting in found:
        areas[sighting.name].add(sighting.clip.area.name)
    lines = [
        f"{name}{' (new)' * (name in new)}: {counts[name]:,} at {', '.join(sorted(areas[name]))}"
        for name in sorted(counts, key=lambda name: (name not in new, -counts[name], name))
    ]
    title = f"{len(found):,} sighting{pluralize(len(found))} of {len(counts)} species{when}"
    return Note(title, _listed(lines), _best_picture(found))


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - LONGEST_LIST:,} more"] if len(lines) > LONGEST_LIST else []
    return "\n".join([*lines[:LONGEST_LIST], *more])


def _best_picture(found: list[Sighting]) -> bytes | None:
    pictured = [sighting for sighting in found if sighting.pictures_revision is not None]
    pictured.sort(key=lambda sighting: (not sighting.is_new, -sighting.merit))
    for sighting in pictured[:LONGEST_LIST]:
        if (keys := pictures.keys_for(sighting.pk)) and store.exists(keys[0]):
            return store.read(keys[0])
    return None
