"""An operator's answers to the questions that the plan leaves in Review. Each is an ordinary decision."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from clips.corrections import decisions, timeline
from clips.editing import spans
from clips.editing.boxes import WHOLE_FRAME
from clips.editing.corrections import SAME_ANIMAL_SHARE, Action, kept_and_cut
from clips.editing.edit_list import Doubt, Question
from clips.editing.people import Claim
from clips.editing.spans import Span
from clips.editing.trails import Point, Trail, share_covered
from clips.fingerprints import fingerprint
from clips.models import Clip, Decision
from clips.models.footage import HAS_A_QUESTION, ClipQuerySet
from species.models import Embedding
from species.sightings import review
from species.taxonomy.tree import Taxon

# A video is kept for this long on each side of an animal that is pointed out, unless a stretch is chosen.
AROUND_S = 10.0
OUT_OF_DATE = "That has been answered already, or its clip is being made again. Try again in a moment."


def waiting() -> ClipQuerySet:
    """The likeliest animal first. A possible stump is asked about once, on its camera's page."""
    clips = Clip.objects.filter(HAS_A_QUESTION, pulled_at=None).exclude(question=Question.STUMP)
    return clips.exclude(status__in=[Clip.Status.PROCESSING, Clip.Status.FAILED]).order_by("-animal_chance")


def key_of(clip: Clip, doubt: Doubt) -> str:
    """It stops matching when the clip has another question, so an answer is only for what was shown."""
    return f"c{clip.pk}-{fingerprint((doubt.question, doubt.where[:2]))[:6]}"


def about_an_animal(
    clip: Clip, doubt: Doubt, verdict: review.Verdict, taxon: Taxon | None, by: User
) -> list[Decision]:
    """What is kept is searched for people first. Without a name, it then comes back to be named."""
    source_s, box, _ = doubt.where
    if verdict == "person":
        return [decisions.decide(clip, Action.PERSON, span, by) for span in doubt.at_stake]
    if verdict != "reject":
        trails = timeline.trails_of_a_maybe(clip, doubt)
        return [decision for trail in trails for decision in _keep(clip, trail, taxon, by)]
    # The answer covers only what the operator was shown, so anything else is asked about next.
    if photos := clip.photos:
        return [decisions.reject_animals(clip, photos.span_of(photos.index_at(source_s)), WHOLE_FRAME, by)]
    shown = min(doubt.at_stake, key=lambda span: max(span.start - source_s, source_s - span.end))
    return [decisions.reject_animals(clip, Span(min(shown.start, source_s), shown.end), box, by)]


@transaction.atomic
def about_a_person(clip: Clip, key: str, name: str, by: User, *, is_person: bool) -> list[Decision]:
    """It overrules that one claim. A name is for the animal that was cut for it."""
    clip.refresh_from_db()
    if not (waiting().filter(pk=clip.pk).exists() and (claim := timeline.claims_in_question(clip).get(key))):
        raise ValidationError(OUT_OF_DATE)
    if is_person or review.names_a_person(name):
        return [decisions.decide(clip, Action.PERSON, claim.trail.span, by)]
    named = _name_beside(clip, claim, review.taxon_named(name, clip.area), by) if name else []
    return [*named, *decisions.overrule(clip, [claim], by)]


@transaction.atomic
def point_out(clip: Clip, point: Point, name: str, by: User, stretch: Span | None = None) -> list[Decision]:
    """An animal that no model found. Without a name, it lands in Review."""
    if photos := clip.photos:
        stretch = photos.span_of(photos.index_at(point.source_s))
        point = point._replace(source_s=stretch.start)
    elif not (stretch and spans.clip_to(spans.moment(point.source_s), [stretch])):
        stretch = Span(max(0, point.source_s - AROUND_S), point.source_s + AROUND_S)
    span = decisions.checked_span(clip, *stretch)
    if review.names_a_person(name):
        return [decisions.decide(clip, Action.PERSON, span, by)]
    span = _outside_the_cuts(clip, span, point.source_s)
    taxon = review.taxon_named(name, clip.area) if name else None
    if taxon and point.box == WHOLE_FRAME:
        return [review.name_span(clip, span, taxon, by)]
    # One that was made from the whole frame is made again, from the box.
    Embedding.objects.filter(sighting__clip=clip, crops=[]).delete()
    return _keep(clip, Trail(span, (point._replace(quality=1),)), taxon, by)


def _outside_the_cuts(clip: Clip, span: Span, source_s: float) -> Span:
    """A Keep would undo an earlier Cut, which may have been made for a person."""
    _, cut = kept_and_cut(clip.decisions.corrections())
    for part in spans.subtract([span], cut):
        if part.start <= source_s <= part.end:
            return part
    raise ValidationError("An operator has cut that part. To keep it, undo the Cut on the clip's page.")


def _keep(clip: Clip, trail: Trail, taxon: Taxon | None, by: User) -> list[Decision]:
    named = [_name(clip, trail, taxon, by)] if taxon else []
    return [*named, decisions.point_out(clip, trail, by)]


def _name_beside(clip: Clip, claim: Claim, taxon: Taxon, by: User) -> list[Decision]:
    assert clip.edit_list
    assert clip.edit_list.doubt
    trail = timeline.animal_beside(clip, claim, clip.edit_list.doubt)
    return [_name(clip, trail, taxon, by)] if trail else []


def _name(clip: Clip, trail: Trail, taxon: Taxon, by: User) -> Decision:
    """The clip is about to be planned again, which brings its sightings into line."""
    names = clip.decisions.in_force().filter(action=Action.NAME)
    same = (row for row in names if share_covered([trail], row.correction.trails) >= SAME_ANIMAL_SHARE)
    details = {"name": taxon.name, "scientific_name": taxon.scientific_name, "replaces": next(same, None)}
    return decisions.decide(clip, Action.NAME, trail.span, by, [trail], **details)
