"""Time in which a platform took the stream but showed nothing. What went nowhere else has not aired."""

from datetime import datetime

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from clips.models import Clip
from streaming.models import Airing, Destination


@transaction.atomic
def begin(destination: Destination, since: datetime) -> None:
    """We learn of it late, so the clips that have been counted since then go back into the queue."""
    row = Destination.objects.filter(pk=destination.pk)
    if row.exclude(dark_since__lte=since, dark_until=None).update(dark_since=since, dark_until=None):
        discount(Airing.objects.filter(ended_at__gt=since))


def end(destination: Destination) -> None:
    Destination.objects.filter(pk=destination.pk, dark_until=None).update(dark_until=timezone.now())


@transaction.atomic
def discount(airings: QuerySet[Airing]) -> None:
    """Of these, those that no viewer could have seen whole no longer count as aired."""
    carried = Airing.sessions.through.objects
    in_the_dark = carried.filter(
        Q(streamsession__destination__dark_until=None)
        | Q(streamsession__destination__dark_until__gt=F("airing__started_at")),
        streamsession__destination__dark_since__lt=F("airing__ended_at"),
        airing__in=airings.filter(outcome=Airing.Outcome.AIRED),
    )
    if not (ids := list(in_the_dark.values_list("airing", flat=True))):
        return
    in_the_dark.delete()
    unseen = airings.filter(~Exists(carried.filter(airing=OuterRef("pk"))), pk__in=ids)
    # The latest first, so that a clip that was sent twice is left as it was before the first time.
    for airing in unseen.order_by("-pk"):
        Airing.objects.filter(pk=airing.pk).update(outcome=Airing.Outcome.UNSEEN)
        later = Airing.objects.filter(clip=airing.clip_id, outcome=Airing.Outcome.AIRED, pk__gt=airing.pk)
        if not later.exists():
            Clip.objects.filter(pk=airing.clip_id).update(aired_at=airing.earlier_aired_at)
