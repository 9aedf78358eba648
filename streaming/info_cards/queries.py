"""Which cards may be played. Like any output, a card is judged when it is sent."""

from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from clips.publishing import policy
from streaming.models import CardPicture, InfoCard
from streaming.programme.running_order import for_the_channel

# Rather than show a card again sooner than this, the channel shows its standby loop.
RESTS_FOR = timedelta(seconds=60)


def allowed() -> QuerySet[InfoCard]:
    """Those whose pictures may all go out as they are, and still have the names that they are given."""
    may_air = policy.is_current(for_the_channel())
    stands = Q(sighting__isnull=False, sighting__withdrawn_at=None, sighting__species=F("species_id"))
    is_coming = (
        Q(clip__planned_rerun__isnull=False) | Q(clip__aired_at=None) | Q(clip__air_request__isnull=False)
    )
    valid = CardPicture.objects.filter(may_air, stands, is_coming | ~Q(card__kind=InfoCard.Kind.COMING_UP))
    return InfoCard.objects.exclude(pk__in=CardPicture.objects.exclude(pk__in=valid).values("card"))


def next_card(recipe: str, headers: str, busy: list[int]) -> InfoCard | None:
    now = timezone.now()
    rested = allowed().filter(recipe=recipe, headers=headers).exclude(shown_at__range=(now - RESTS_FOR, now))
    return rested.exclude(pk__in=busy).order_by(F("shown_at").asc(nulls_first=True), "pk").first()
