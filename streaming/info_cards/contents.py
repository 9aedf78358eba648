"""What each card says, from the records. It tells only of clips that may be on the channel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import F, Max, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from clips.inference.protocols import ANIMAL
from clips.models import Area
from species.models import Sighting
from species.moments import ranking
from species.reports import visitors
from species.reports.visitors import Visitor
from species.taxonomy.tree import is_vague
from streaming.graphics import cards, labels, pictures
from streaming.graphics.branding import Branding, Size
from streaming.graphics.cards import Picture
from streaming.models import CardPicture, Channel, InfoCard
from streaming.programme.running_order import MOST_LISTED, for_the_channel, running_order

Kind = InfoCard.Kind
WEEK = timedelta(days=7)
MOST_SPECIES, COMING_UP = 12, 3
# A picture that scores less than this is too poor to fill the screen with.
WORTH_A_CARD = 0.08
# A card takes a while to be made and shown, so the clips just ahead are left off it.
TOO_SOON = 3
# Fewer visits than this show no busiest hours.
ENOUGH_FOR_HOURS, MOST_COUNTED = 5, 2000


@dataclass(frozen=True)
class Contents:
    kind: InfoCard.Kind
    subject: str
    title: str
    sightings: list[Sighting]  # whose pictures it shows
    words: tuple[Any, ...]  # all else that it shows, as the first arguments of the function that draws it

    def draw(self, shown: list[Picture], branding: Branding, size: Size) -> np.ndarray:
        draw: Callable[..., np.ndarray] = cards.species if self.kind == Kind.SPECIES else cards.tiles
        return draw(*self.words, shown, branding, size)


def from_the_records() -> Iterator[Contents]:
    seen = ranking.seen().filter(clip__in=for_the_channel())
    if week := _week(seen):
        yield week
    # With more species than cards, they take turns by the day.
    everyone = [visitor for visitor in visitors.by_sightings(seen) if not is_vague(visitor.name)]
    if len(everyone) > MOST_SPECIES:
        first = timezone.localdate().toordinal() * MOST_SPECIES % len(everyone)
        everyone = (everyone * 2)[first : first + MOST_SPECIES]
    for visitor in everyone:
        if card := _species(visitor, seen.filter(species=visitor.species_id)):
            yield card


def coming_up(channel: Channel) -> Contents | None:
    """It keeps its animals for as long as its card stands, so that it is not encoded again at every clip."""
    if len(shown := _already_announced() or _later_in_the_order(channel)) < 2:
        return None
    branding = Branding.of(channel)
    if not channel.burn_captions:  # then the recipe leaves these out, so turning them off would stop no card
        branding = replace(branding, shows_camera=False, shows_area=False)
    captions = [
        (sighting.name, labels.facts_about(sighting.clip, sighting.source_start_s, branding))
        for sighting in shown
    ]
    return Contents(Kind.COMING_UP, Kind.COMING_UP, "Coming up", shown, ("Coming up", "", captions, ""))


def _already_announced() -> list[Sighting]:
    on_the_card = CardPicture.objects.filter(card__kind=Kind.COMING_UP).order_by("pk")
    return [picture.sighting for picture in on_the_card if picture.sighting]


def _later_in_the_order(channel: Channel) -> list[Sighting]:
    order = [entry.clip_id for entry in running_order(channel, 3 * MOST_LISTED, is_preview=False)]
    later = order[max(TOO_SOON, len(order) // 2) :]
    named = _pictured(ranking.seen().filter(clip__in=later).exclude(species__name=ANIMAL))
    best_of_each = {sighting.species_id: sighting for sighting in reversed(list(named))}
    return sorted(list(best_of_each.values())[:COMING_UP], key=lambda sighting: later.index(sighting.clip_id))


def _week(seen: QuerySet[Sighting]) -> Contents | None:
    """Cards come in late, so if this week has nothing it is the latest week that has."""
    dated, now = seen.filter(clip__time_doubtful=False), timezone.now()
    latest = dated.exclude(species__name=ANIMAL).aggregate(at=Max("clip__recorded_at"))["at"]
    if not latest:
        return None
    is_this_week = now - latest < WEEK - timedelta(days=1)
    last_day = timezone.localdate(now if is_this_week else latest)
    first_day = last_day - WEEK + timedelta(days=1)
    that_week = dated.filter(clip__in=for_the_channel().recorded_between(first_day, last_day))
    everyone = visitors.by_visits(that_week)
    shown, captions = [], []
    for visitor in everyone[: cards.MOST_TILES]:
        if best := _pictured(that_week.filter(species=visitor.species_id)).first():
            shown.append(best)
            captions.append((visitor.name, pictures.visits(visitor.times)))
    title = "This week's visitors" if is_this_week else "The latest visitors"
    more = f"and {len(everyone) - len(shown)} more" * (len(everyone) > len(shown))
    words = title, pictures.dates(first_day, last_day), captions, more
    return Contents(Kind.WEEK, Kind.WEEK, title, shown, words) if shown else None


def _species(visitor: Visitor, seen: QuerySet[Sighting]) -> Contents | None:
    if not (best := _pictured(seen).exclude(quality__lt=WORTH_A_CARD, clip__starred_at=None).first()):
        return None
    zones, by_hour = {area.pk: area.zone for area in Area.objects.all()}, [0] * 24
    dated = seen.filter(clip__time_doubtful=False, is_repeat=False).order_by("-clip__recorded_at")
    rows = dated.values_list("clip__area", "clip__recorded_at")[:MOST_COUNTED]
    moments = [at.astimezone(zones[area]) for area, at in rows]
    facts = [f"{visitor.times:,} sighting{pluralize(visitor.times)} so far"]
    if moments:
        facts.append(f"Last seen on {pictures.dates(moments[0].date(), moments[0].date())}")
    if len(moments) >= ENOUGH_FOR_HOURS:
        for at in moments:
            by_hour[at.hour] += 1
        start = max(range(24), key=lambda hour: (sum((by_hour * 2)[hour : hour + 3]), by_hour[hour]))
        facts.append(f"Busiest from {start:02}:00 to {(start + 3) % 24:02}:00")
    words = visitor.name, visitor.scientific_name, facts, by_hour
    return Contents(Kind.SPECIES, f"species-{visitor.species_id}", visitor.name, [best], words)


def _pictured(seen: QuerySet[Sighting]) -> QuerySet[Sighting]:
    """The best first."""
    pictured = seen.filter(pictures_revision=F("clip__revision")).order_by(*ranking.BEST_FIRST)
    return pictured.select_related("species", "clip__area", "clip__camera")
