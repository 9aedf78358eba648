"""What the channel plays next."""

import random
from collections.abc import Collection, Sequence
from datetime import timedelta
from itertools import chain

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from clips.models import Clip
from clips.models.footage import ClipQuerySet
from species.models import Sighting
from species.sightings.never_aired import airable
from streaming.models import Airing, AirRequest, Channel

SKIPPED_FOR = timedelta(hours=1)
RERUN_CHOICES = 20
TRIES_IN_A_TURN = 3
MOST_IN_AN_HOUR = 1200


def for_the_channel() -> ClipQuerySet:
    return airable().filter(Q(photos_json__isnull=True) | Q(area__airs_photos=True))


class Programme:
    def __init__(self, recipe: str, headers: str) -> None:
        self.playable = for_the_channel().filter(
            broadcast_copy__recipe=recipe,
            broadcast_copy__headers=headers,
            broadcast_copy__revision=F("revision"),
            broadcast_copy__frames__gt=0,
        )

    def next_new(self, busy: Collection[int]) -> int | None:
        """What an operator asked for, and then new clips in the order that they arrived."""
        waiting = self.playable.exclude(pk__in=busy)
        new = waiting.filter(~_skipped(), aired_at=None)
        # On a poor uplink, a long clip that keeps being cut off lets the others have a turn.
        laps = F("broadcast_copy__cut_offs") / TRIES_IN_A_TURN
        return _first_of(
            waiting.filter(pk__in=AirRequest.objects.values("clip")).order_by("air_request__pk"),
            new.filter(broadcast_copy__cut_offs__lt=TRIES_IN_A_TURN).order_by("pk"),
            new.order_by(laps, "pk"),
        )

    def next_to_preview(self, after: int) -> int | None:
        """With no destination, the preview plays the new clips in a loop."""
        requested = self.playable.filter(pk__in=AirRequest.objects.values("clip")).exclude(pk=after)
        new = self.playable.filter(aired_at=None).order_by("pk")
        return _first_of(requested.order_by("air_request__pk"), new.filter(pk__gt=after), new)

    def rerun(self, busy: Collection[int], recent: Sequence[int]) -> int | None:
        """Among the half of the clips that aired longest ago, the one whose species aired least recently."""
        archive = self.playable.filter(~_skipped(), aired_at__isnull=False).exclude(pk__in=busy)
        oldest = list(archive.order_by("aired_at").values_list("pk", flat=True)[: 2 * RERUN_CHOICES])
        choices = oldest[: (len(oldest) + 1) // 2]
        species: dict[int, set[int]] = {clip_id: set() for clip_id in (*choices, *recent)}
        seen = Sighting.objects.current().filter(clip__in=species, kind=Sighting.Kind.SEEN)
        for clip_id, species_id in seen.values_list("clip", "species"):
            species[clip_id].add(species_id)

        def sameness(clip_id: int) -> int:
            return sum(2**place for place, other in enumerate(recent) if species[clip_id] & species[other])

        random.shuffle(choices)
        return min(choices, key=sameness, default=None)


def next_hour(channel: Channel) -> list[int]:
    """The clips that will air soonest, whether or not they have a broadcast copy yet."""
    clips = for_the_channel()
    queues = [
        clips.filter(pk=channel.now_playing_id or 0),
        clips.filter(air_request__isnull=False).order_by("air_request__pk"),
        clips.filter(aired_at=None).order_by("pk"),
        clips.exclude(aired_at=None).order_by("aired_at") if channel.reruns else clips.none(),
    ]
    lengths: dict[int, float] = {}
    for pk, kept_s in chain.from_iterable(
        one.values_list("pk", "kept_s")[:MOST_IN_AN_HOUR] for one in queues
    ):
        if sum(lengths.values()) >= 3600:
            break
        lengths[pk] = kept_s
    return list(lengths)


def up_next(channel: Channel, *, is_preview: bool) -> int | None:
    """The clip that the director would choose now, unless it would be a rerun."""
    programme, now = Programme(channel.recipe, channel.headers), channel.now_playing_id or 0
    return programme.next_to_preview(after=now) if is_preview else programme.next_new(busy=[now])


def _first_of(*choices: QuerySet[Clip]) -> int | None:
    return next(filter(None, (clips.values_list("pk", flat=True).first() for clips in choices)), None)


def _skipped() -> Exists:
    lately = Airing.objects.filter(
        outcome=Airing.Outcome.SKIPPED, started_at__gt=timezone.now() - SKIPPED_FOR
    )
    not_since_aired = Q(clip__aired_at=None) | Q(clip__aired_at__lt=F("started_at"))
    return Exists(lately.filter(not_since_aired, clip=OuterRef("pk")))
