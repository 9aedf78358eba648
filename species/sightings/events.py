"""Writes an event for each sighting that is no longer as it was last announced."""

from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from enum import StrEnum
from functools import cache

from django.db import transaction
from django.db.models import Exists, OuterRef

from clips.json_values import from_json, to_json
from clips.media.recording_time import TimeSource
from clips.models import Area, Clip, Event
from clips.models.footage import ClipQuerySet
from clips.publishing import policy
from species.models import Sighting
from species.sightings import same_visit
from species.taxonomy import lists

Change = Event.Change
BATCH = 500
# Footage that took longer than this to reach us is a backlog, and no news of the moment.
FRESH_FOR = timedelta(hours=1)


class Reason(StrEnum):
    NEW_SPECIES = "new_species"
    ALLOWLISTED = "allowlisted"
    FIRST_OF_DAY = "first_of_day"


@dataclass(frozen=True)
class Facts:
    name: str
    english_name: str
    scientific_name: str
    started_at: datetime
    duration_s: float
    count: int
    confirmed: bool


@dataclass(frozen=True)
class Announcement:
    """An event's details."""

    sighting_id: int
    camera: str
    facts: Facts
    confidence: float
    change: Change
    reasons: tuple[Reason, ...] = ()
    is_backlog: bool = False
    # Its earlier names, English and scientific. Whoever was told of a bobcat must also get the correction.
    earlier_names: tuple[tuple[str, str], ...] = ()

    @property
    def names(self) -> tuple[tuple[str, str], ...]:
        return (*self.earlier_names, (self.facts.english_name, self.facts.scientific_name))


@transaction.atomic
def announce_changes(clips: ClipQuerySet) -> None:
    """Call it in the transaction that changes these clips or their sightings. A second call adds nothing."""
    rows = (
        Sighting.objects.filter(clip__in=same_visit.mark_repeats(clips))
        .select_related("species", "clip__area", "clip__camera")
        .defer("trails", "clip__edit_list_json", "clip__media_json")
        .annotate(
            is_published=policy.is_published("clip"),
            is_reportable=Exists(policy.reportable().filter(pk=OuterRef("clip"))),
        )
        .order_by("clip", "source_start_s", "pk")
    )
    allowlist_of = cache(lambda area: lists.Selection(area.tuning().highlight_species, area))
    ids = list(rows.values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        for sighting in rows.filter(pk__in=ids[start : start + BATCH]):
            before = from_json(Announcement, sighting.announced_json) if sighting.announced_json else None
            if change := _change(
                sighting, before, is_published=sighting.is_published, is_reportable=sighting.is_reportable
            ):
                _write(sighting, _announcement(sighting, before, change, allowlist_of(sighting.clip.area)))


def _change(
    sighting: Sighting, before: Announcement | None, *, is_published: bool, is_reportable: bool
) -> Change | None:
    clip, stands = sighting.clip, before is not None and before.change not in Event.RETRACTIONS
    if sighting.withdrawn_at or not is_reportable:
        return None if not stands else Change.PULLED if clip.pulled_at else Change.WITHDRAWN
    # While its clip is being made, it waits for the events stage, which brings its pictures.
    has_pictures = is_published and sighting.pictures_revision == clip.revision
    if sighting.kind == Sighting.Kind.SEEN and not (has_pictures or clip.expired_at):
        return None
    if sighting.is_repeat and not before:
        return None
    if not (before and stands):
        return Change.RESTORED if before else Change.NEW
    if (facts := _facts(sighting)) == before.facts:
        return None
    return Change.CONFIRMED if facts == replace(before.facts, confirmed=True) else Change.CORRECTED


def _facts(sighting: Sighting) -> Facts:
    return Facts(
        sighting.name,
        sighting.species.name,
        sighting.species.scientific_name,
        sighting.started_at.replace(microsecond=0),
        round(sighting.duration_s, 1),
        sighting.count,
        sighting.is_confirmed,
    )


def _announcement(
    sighting: Sighting, before: Announcement | None, change: Change, allowlist: lists.Selection
) -> Announcement:
    if before and change in Event.RETRACTIONS:
        return replace(before, change=change, reasons=())
    name, earlier = (sighting.species.name, sighting.species.scientific_name), before.names if before else ()
    return Announcement(
        sighting.pk,
        sighting.clip.camera.name,
        _facts(sighting),
        sighting.confidence,
        change,
        reasons=() if name in earlier or sighting.is_confirmed else _reasons(sighting, allowlist),
        is_backlog=_is_backlog(sighting.clip),
        earlier_names=tuple(earlier_name for earlier_name in earlier if earlier_name != name),
    )


def _reasons(sighting: Sighting, allowlist: lists.Selection) -> tuple[Reason, ...]:
    area: Area = sighting.clip.area
    species, day = sighting.species, sighting.clip.local_time.date()
    that_day = area.clips.filter(recorded_at__range=(area.moment(day, time.min), area.moment(day, time.max)))
    told = Sighting.objects.current().filter(species=species, clip__in=that_day, revision__gt=0)
    holds = {
        Reason.NEW_SPECIES: sighting.is_new,
        Reason.ALLOWLISTED: allowlist.includes(species.name, species.scientific_name),
        Reason.FIRST_OF_DAY: not told.exclude(pk=sighting.pk).exists(),
    }
    return tuple(reason for reason in Reason if holds[reason])


def _is_backlog(clip: Clip) -> bool:
    """A file's own time may be only that of its copying."""
    return clip.time_source != TimeSource.LIVE and (
        clip.time_source == TimeSource.FILE or abs(clip.arrived_at - clip.recorded_at) > FRESH_FOR
    )


def _write(sighting: Sighting, news: Announcement) -> None:
    Sighting.objects.filter(pk=sighting.pk).update(
        revision=sighting.revision + 1, announced_json=to_json(news)
    )
    facts, area = news.facts, sighting.clip.area
    what = f"{facts.name} heard" if sighting.kind == Sighting.Kind.HEARD else facts.name
    description = f"{what} at {area}, {facts.started_at:%H:%M}, {max(1, round(facts.duration_s))} s"
    Event.objects.create(
        subject=f"sighting-{sighting.pk}",
        revision=sighting.revision + 1,
        kind=sighting.kind,
        change=news.change,
        area=area,
        clip_id=sighting.clip_id,
        description=f"{news.change.label}: {description}"
        if news.change in Event.RETRACTIONS
        else description,
        details=to_json(news),
        occurred_at=facts.started_at,
    )
