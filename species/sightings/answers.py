"""An operator's answers to the questions that the plan leaves in Review. Each is an ordinary decision."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from clips.corrections import decisions
from clips.editing.boxes import WHOLE_FRAME
from clips.editing.corrections import Action
from clips.editing.edit_list import Question
from clips.editing.people import Claim
from clips.editing.spans import Span
from clips.inference.protocols import ANIMAL
from clips.models import Clip, Decision
from clips.models.footage import HAS_A_QUESTION, ClipQuerySet
from species.sightings import review


def waiting() -> ClipQuerySet:
    """The likeliest animal first. A possible stump is asked about once, on its camera's page."""
    clips = Clip.objects.filter(HAS_A_QUESTION, pulled_at=None).exclude(question=Question.STUMP)
    return clips.exclude(status__in=[Clip.Status.PROCESSING, Clip.Status.FAILED]).order_by("-animal_chance")


@transaction.atomic
def about_an_animal(clip: Clip, by: User, *, is_animal: bool, name: str) -> Decision:
    """What is kept is searched for people first, as ever."""
    if not (
        waiting().filter(pk=clip.pk, question=Question.ANIMAL).exists()
        and clip.edit_list
        and clip.edit_list.doubt
    ):
        raise ValidationError("That has been answered since this page was made. Reload it.")
    at_stake, (source_s, box, _) = clip.edit_list.doubt.at_stake, clip.edit_list.doubt.where
    if not is_animal:
        # The answer covers only what the operator was shown, so anything else is asked about next.
        if photos := clip.photos:
            return decisions.reject_animals(clip, photos.span_of(photos.index_at(source_s)), WHOLE_FRAME, by)
        shown = min(at_stake, key=lambda span: max(span.start - source_s, source_s - span.end))
        return decisions.reject_animals(clip, Span(min(shown.start, source_s), shown.end), box, by)
    if review.names_a_person(name):
        return [decisions.decide(clip, Action.PERSON, span, by) for span in at_stake][-1]
    taxon = review.taxon_named(name or ANIMAL, clip.area)
    return [review.name_span(clip, span, taxon, by) for span in at_stake][-1]


@transaction.atomic
def confirm_people(clip: Clip, claims: Iterable[Claim], by: User) -> None:
    for span in dict.fromkeys(claim.trail.span for claim in claims):
        decisions.decide(clip, Action.PERSON, span, by)
