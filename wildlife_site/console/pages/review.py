"""Review: the queue of all that wants an operator, and the footage that was thrown away."""

from collections import defaultdict

from django.core.paginator import Paginator
from django.urls import reverse

from clips.corrections import discards as discarded_clips
from clips.corrections.timeline import animal_beside, claims_in_question
from clips.editing.boxes import WHOLE_FRAME
from clips.errors import BadFootage
from clips.inference.protocols import ANIMAL
from clips.models import Camera, Discard
from clips.sources.live import discards
from species.models import Sighting
from species.naming import describing
from species.naming.guesses import Guess
from species.sightings import queue
from species.sightings.look_alikes import LIKELY
from species.taxonomy import lists
from wildlife_site.console import fields
from wildlife_site.console.routes import Answer, Context, Request, action, log, page

CLIPS_SHOWN, NUMBER_KEYS = 12, 9


@page("review/", "Review")
def review_page(request: Request) -> Context:
    """The page itself remembers what was clicked out of a group (`odd`), and what was skipped."""
    odd = defaultdict(set)
    for key, _, name in (pair.partition(":") for pair in request.GET.getlist("odd")):
        odd[key].add(name)
    steps = queue.steps(odd, request.GET.getlist("skipped"))
    context = {"questions": steps, "left": queue.length()}
    return context | (_shown(steps[0]) if steps else {})


@page("review/like/<int:sighting>/", "Similar visits")
def similar_page(request: Request, sighting: Sighting) -> Context:
    """Shows the visits that look like this one, so that they can be named together."""
    cosines = describing.similar(sighting, Sighting.objects.current())
    found = queue.with_their_clips(Sighting.objects.filter(pk__in=cosines))
    closest = sorted(found, key=lambda match: -cosines[match.pk])
    own = Guess(sighting.species.name, sighting.species.scientific_name, 1)
    step = queue.Step(list(map(queue.item_of, closest)), [own])
    return {"like": sighting, "sightings": closest} | (_shown(step) if closest else {})


def _shown(step: queue.Step) -> Context:
    first = step.items[0]
    context = _about_a_person(first) if step.is_about_a_person else {}
    guesses, area = context.get("guesses", step.guesses), first.clip.area
    usual = [name for area_id, name in queue.confirmed_names() if area_id == area.pk and name != ANIMAL]
    offered = [guess.name for guess in guesses]
    others = (
        [] if step.is_about_a_person or step.is_mixed else [name for name in usual if name not in offered]
    )
    return context | {
        "step": step,
        "guesses": guesses,
        "tiles": [(item, _other_names(item, usual)) for item in step.items],
        "usual_names": list(enumerate(others[: NUMBER_KEYS - len(guesses)], len(guesses) + 1)),
        "has_no_place": len(step.items) == 1
        and first.point.box == WHOLE_FRAME
        and not first.clip.original_deleted_at,
        "suggestions": lists.suggestions([area]),
    }


def _other_names(item: queue.Item, usual: list[str]) -> list[Guess]:
    """Its next best guesses. An unsure one has the area's commonest names too, as it may be none of those."""
    guessed = [guess.name for guess in item.guesses]
    is_unsure = not item.guesses or item.guesses[0].chance < LIKELY
    others = [Guess(name, "", 0) for name in usual if is_unsure and name not in guessed]
    return [*item.guesses[1:], *others][:NUMBER_KEYS]


def _about_a_person(item: queue.Item) -> Context:
    """It asks about the surest claim alone. The guesses are for that box, and no animal elsewhere."""
    clip = item.clip
    assert clip.edit_list
    assert clip.edit_list.doubt
    if not (claims := claims_in_question(clip)):
        return {}
    key, claim = next(iter(claims.items()))
    trail, shown = animal_beside(clip, claim, clip.edit_list.doubt), claim.surest
    animal = trail and min(trail.points, key=lambda point: abs(point.source_s - shown.source_s))
    is_the_same = animal and (animal.box.is_mostly_in([shown.box]) or shown.box.is_mostly_in([animal.box]))
    return {
        "claim_key": key,
        "claim": claim,
        "animal": animal,
        "guesses": item.guesses if is_the_same else [],
    }


@page("review/discarded/", "Review")
def review_discarded_page(request: Request) -> Context:
    discarded_clips.rank_some()
    clips = discarded_clips.likeliest_first()
    shown = Paginator(clips.values_list("pk", flat=True), CLIPS_SHOWN).get_page(request.GET.get("page"))
    rows = clips.filter(pk__in=list(shown)).select_related("area", "camera")
    return {"shown": shown, "clips": list(discarded_clips.likeliest_animals(list(rows)).items())}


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
