"""What each card says, from the records. It tells only of clips that may be on the channel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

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
from streaming.graphics.cards import Picture, Tile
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
    words: object  # all else that it shows, by which a change is noticed
    draw: Callable[[list[Picture], Branding, Size], np.ndarray]


def from_the_records() -> Iterator[Contents]:
    seen = ranking.seen().filter(clip__in=for_the_channel())
    if week := _week(seen):
        yield week
    # With more species than cards, they take turns by the day.
    everyone = [sighting for sighting in visitors.by_sightings(seen) if not is_vague(sighting.name)]
    first = (
        timezone.localdate().toordinal() * MOST_SPECIES % len(everyone) if len(everyone) > MOST_SPECIES else 0
    )
    for visitor in (everyone * 2)[first : first + min(MOST_SPECIES, len(everyone))]:
        if card := _species(visitor, seen.filter(species=visitor.species_id)):
            yield card


def coming_up(channel: Channel) -> Contents | None:
    """It keeps its animals for as long as its card stands, so that it is not encoded again at every clip."""
    if len(shown := _already_announced() or _later_in_the_order(channel)) < 2:
        return None
    branding = Branding.of(channel)
    if not channel.burn_captions:  # then the recipe leaves these out, so turning them off would stop no card
        branding = replace(branding, shows_camera=False, shows_area=False)
    words = [
        (sighting.name, labels.facts_about(sighting.clip, sighting.source_start_s, branding))
        for sighting in shown
    ]
    return Contents(
        Kind.COMING_UP, Kind.COMING_UP, "Coming up", shown, words, partial(_tiles, "Coming up", "", words, "")
    )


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
    best = [
        (visitor, _pictured(that_week.filter(species=visitor.species_id)).first())
        for visitor in everyone[: cards.MOST_TILES]
    ]
    if not (shown := [(visitor, sighting) for visitor, sighting in best if sighting]):
        return None
    title = "This week's visitors" if is_this_week else "The latest visitors"
    more = f"and {len(everyone) - len(shown)} more" * (len(everyone) > len(shown))
    words = (
        title,
        pictures.dates(first_day, last_day),
        [(visitor.name, pictures.visits(visitor.times)) for visitor, _ in shown],
        more,
    )
    return Contents(
        Kind.WEEK, Kind.WEEK, title, [sighting for _, sighting in shown], words, partial(_tiles, *words)
    )


def _species(visitor: Visitor, seen: QuerySet[Sighting]) -> Contents | None:
    if not (best := _pictured(seen).exclude(quality__lt=WORTH_A_CARD, clip__starred_at=None).first()):
        return None
    zones, by_hour = {area.pk: area.zone for area in Area.objects.all()}, [0] * 24
    dated = seen.filter(clip__time_doubtful=False, is_repeat=False).order_by("-clip__recorded_at")
    moments = [
        at.astimezone(zones[area])
        for area, at in dated.values_list("clip__area", "clip__recorded_at")[:MOST_COUNTED]
    ]
    facts = [
        f"{visitor.times:,} sighting{pluralize(visitor.times)} so far",
        *(f"Last seen on {pictures.dates(at.date(), at.date())}" for at in moments[:1]),
    ]
    for at in moments if len(moments) >= ENOUGH_FOR_HOURS else ():
        by_hour[at.hour] += 1
    if any(by_hour):
        start = max(
            range(24), key=lambda hour: (sum(by_hour[(hour + n) % 24] for n in range(3)), by_hour[hour])
        )
        facts.append(f"Busiest from {start:02}:00 to {(start + 3) % 24:02}:00")
    words = visitor.name, visitor.scientific_name, facts, by_hour

    def draw(shown: list[Picture], branding: Branding, size: Size) -> np.ndarray:
        return cards.species(shown[0], *words, branding, size)

    return Contents(Kind.SPECIES, f"species-{visitor.species_id}", visitor.name, [best], words, draw)


def _pictured(seen: QuerySet[Sighting]) -> QuerySet[Sighting]:
    """The best first."""
    return (
        seen.filter(pictures_revision=F("clip__revision"))
        .order_by(*ranking.BEST_FIRST)
        .select_related("species", "clip__area", "clip__camera")
    )


def _tiles(
    heading: str,
    dates: str,
    words: list[tuple[str, str]],
    more: str,
    shown: list[Picture],
    branding: Branding,
    size: Size,
) -> np.ndarray:
    return cards.tiles(
        heading,
        dates,
        [Tile(picture, *own) for picture, own in zip(shown, words, strict=True)],
        branding,
        size,
        more,
    )
