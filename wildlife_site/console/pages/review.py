"""Sightings to confirm, and a sample of what was thrown away."""

import random

from django.http import HttpRequest, HttpResponse

from clips.models import Area, Clip
from species.models import TO_REVIEW, Sighting
from species.taxonomy import lists
from wildlife_site.console import listings
from wildlife_site.console.responses import page
from wildlife_site.web.access import is_operator, only

SIGHTINGS, DISCARDED = 48, 12


@only(is_operator)
def review(request: HttpRequest) -> HttpResponse:
    waiting = Sighting.objects.filter(TO_REVIEW).order_by("-is_new", "confidence", "pk")
    suggestions = lists.suggestions(Area.objects.all())
    return page(
        request,
        "review",
        "Review",
        sightings=listings.of_sightings(waiting, SIGHTINGS),
        suggestions=suggestions,
    )


@only(is_operator)
def review_discarded(request: HttpRequest) -> HttpResponse:
    ids = Clip.objects.filter(status=Clip.Status.DISCARDED).values_list("pk", flat=True)
    latest = list(ids[: 4 * DISCARDED])
    # The next one after each of some random ids, as shuffling a whole archive is slow.
    first, last = ids.order_by("pk").first() or 0, max(latest, default=0)
    starts = [random.randint(first, last) for _ in range(DISCARDED)]
    drawn = {pk for start in starts for pk in ids.filter(pk__gte=start).order_by("pk")[:1]}
    spare = [pk for pk in random.sample(latest, len(latest)) if pk not in drawn]
    clips = listings.of_clips(Clip.objects.filter(pk__in=[*drawn, *spare][:DISCARDED]), DISCARDED)
    return page(request, "review_discarded", "Review", clips=clips)
