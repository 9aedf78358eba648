"""Review's tabs: names to confirm, questions to answer, and footage that was thrown away."""

import random
from itertools import islice
from typing import Any

from django.core.paginator import Paginator
from django.urls import reverse

from clips.corrections.timeline import claims_in_question
from clips.errors import BadFootage
from clips.models import Area, Camera, Clip, Discard
from clips.sources.live import discards
from species.models import TO_REVIEW, Sighting
from species.naming import describing
from species.sightings import answers
from species.taxonomy import lists
from wildlife_site.console import fields, listings
from wildlife_site.console.routes import Answer, Context, Request, action, log, page

SIGHTINGS_SHOWN, CLIPS_SHOWN, CLAIMS_SHOWN = 48, 12, 3


@page("review/", "Review")
def review_page(request: Request) -> Context:
    waiting = Sighting.objects.filter(TO_REVIEW).order_by("-is_new", "confidence", "pk")
    return _with_names({"sightings": listings.of_sightings(waiting, SIGHTINGS_SHOWN)})


@page("review/like/<int:sighting>/", "Similar visits")
def similar_page(request: Request, sighting: Sighting) -> Context:
    """Shows the visits that look like this one, so that they can be named together."""
    cosines = describing.similar(sighting, Sighting.objects.current())
    found: list[Any] = listings.of_sightings(Sighting.objects.filter(pk__in=cosines), len(cosines))
    for match in found:
        match.alike = cosines[match.pk]
    return _with_names({"like": sighting, "sightings": sorted(found, key=lambda match: -match.alike)})


@page("review/questions/", "Review")
def review_questions_page(request: Request) -> Context:
    clips = list(answers.waiting().select_related("area", "camera")[: CLIPS_SHOWN + 1])
    questions = [
        (clip, clip.edit_list.doubt, dict(islice(claims_in_question(clip).items(), CLAIMS_SHOWN)))
        for clip in clips[:CLIPS_SHOWN]
        if clip.edit_list
    ]
    return _with_names({"questions": questions, "has_more": len(clips) > CLIPS_SHOWN})


def _with_names(context: Context) -> Context:
    return context | {"suggestions": lists.suggestions(Area.objects.all())}


@page("review/discarded/", "Review")
def review_discarded_page(request: Request) -> Context:
    ids = Clip.objects.filter(status=Clip.Status.DISCARDED).values_list("pk", flat=True)
    latest = list(ids[: 4 * CLIPS_SHOWN])
    # Shuffling a whole archive is slow, so the sample is the next clip after each of some random ids.
    first, last = ids.order_by("pk").first() or 0, max(latest, default=0)
    starts = [random.randint(first, last) for _ in range(CLIPS_SHOWN)]
    drawn = {pk for start in starts for pk in ids.filter(pk__gte=start).order_by("pk")[:1]}
    spare = [pk for pk in random.sample(latest, len(latest)) if pk not in drawn]
    sample = Clip.objects.filter(pk__in=[*drawn, *spare][:CLIPS_SHOWN])
    return {"clips": listings.of_clips(sample, CLIPS_SHOWN)}


@page("review/motion/", "Review")
def review_motion_page(request: Request) -> Context:
    """What live cameras threw away in the last day."""
    chosen = Camera.objects.filter(pk=fields.as_id(request.GET.get("camera", "")) or 0).first()
    rows = Discard.objects.select_related("camera__area").filter(**{"camera": chosen} if chosen else {})
    return {
        "discards": Paginator(rows, CLIPS_SHOWN).get_page(request.GET.get("page")),
        "cameras": Camera.objects.filter(pk__in=Discard.objects.values("camera")).select_related("area"),
        "chosen": chosen,
    }


@action("rescue-discard/<int:discard_id>")
def rescue_discard(request: Request, discard_id: int) -> Answer:
    if (discard := Discard.objects.filter(pk=discard_id).first()) is None:
        raise BadFootage("It has been rescued already, or has been deleted.")
    clip = discards.rescue(discard)
    return {"message": log(request, clip, "Rescued it."), "url": reverse("clip", args=[clip.pk])}
