"""An operator's verdicts on sightings. The rows change at once; captions and highlights follow."""

import re
from collections.abc import Callable
from typing import Literal

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from clips.corrections import decisions
from clips.editing import spans
from clips.editing.corrections import Action
from clips.editing.spans import Span
from clips.editing.trails import Trail
from clips.json_values import from_json
from clips.models import Area, Clip, Decision, StageRun
from clips.models.stages import Priority, Stage
from clips.pipeline import dispatch
from clips.publishing import reconciler
from species.models import Sighting, Species
from species.sightings import events, records, renaming
from species.taxonomy import lists, typed_names
from species.taxonomy.tree import Taxon

Verdict = Literal["confirm", "rename", "reject", "person"]
PERSON = re.compile(
    r"""\b(?:
        persons? | people | humans? | homo | wom[ae]n | men | child
        | (?<!isle\ of\ )(?<!calf\ of\ )man  # which are places
        | (?:children|boys?|girls?|walkers?|hikers?|cyclists?|neighbou?rs?)
          (?!['\u2019])  # unlike "Neighbour's cat"
    )\b(?!-)""",
    re.IGNORECASE | re.VERBOSE,
)

# Each is told of a clip whose names have only become more or less sure. That can earn it a highlight.
CONFIRMATION_LISTENERS: list[Callable[[Clip], None]] = []


class Question(ValidationError):
    """A refusal that offers answers. Each has its label, and the name to send instead."""

    def __init__(self, message: str, choices: list[tuple[str, str]]) -> None:
        super().__init__(message)
        self.choices = choices


def judgeable() -> QuerySet[Sighting]:
    """Current sightings, and those that stay withdrawn only until an undone rejection has been processed."""
    is_running = Exists(StageRun.objects.unfinished().filter(clip=OuterRef("clip"), stage=Stage.CAPTIONS))
    is_a_person = Exists(
        Decision.objects.filter(
            clip=OuterRef("clip"), action=Action.PERSON, source_start_s=OuterRef("source_start_s")
        )
    )
    sightings = Sighting.objects.select_related("species", "clip__area")
    return sightings.filter(Q(withdrawn_at=None) | Q(is_running, ~is_a_person, decision=None))


def names_a_person(text: str) -> bool:
    """Whoever names a person means to have them cut, not captioned."""
    return bool(PERSON.search(text))


def taxon_named(text: str, area: Area) -> Taxon:
    try:
        return typed_names.resolve(text, area)
    except typed_names.NeedsAChoice as error:
        raise Question(str(error), error.choices) from error
    except lists.ListError as error:
        raise ValidationError(f"{error.about_one_name()} If it is a person, type “person”.") from error


def give(verdict: Verdict, sighting: Sighting, by: User | None, new_name: str = "") -> Decision:
    if verdict == "reject":
        return reject(sighting, by)
    if verdict == "person" or (verdict == "rename" and names_a_person(new_name)):
        return mark_as_person(sighting, by)
    return name(
        sighting, taxon_named(new_name, sighting.clip.area) if verdict == "rename" else sighting.species, by
    )


def name(sighting: Sighting, taxon: Taxon | Species, by: User | None) -> Decision:
    """Names a sighting. Giving the name that it already has confirms it."""
    return _judge(sighting, Action.NAME, by, name=taxon.name, scientific_name=taxon.scientific_name)


def reject(sighting: Sighting, by: User | None) -> Decision:
    return _judge(sighting, Action.REJECT, by)


@transaction.atomic
def mark_as_person(sighting: Sighting, by: User | None) -> Decision:
    """It is cut as a person is, with the buffer, in adjoining files too."""
    Sighting.objects.filter(pk=sighting.pk).update(withdrawn_at=timezone.now())
    events.announce_changes(Clip.objects.filter(pk=sighting.clip_id))
    return decisions.decide(sighting.clip, Action.PERSON, sighting.span, by, replaces=sighting.decision)


def name_span(clip: Clip, span: Span, taxon: Taxon, by: User | None) -> Decision:
    """An animal that the clip lacks. Where it shows no other, this names whatever the models find there."""
    shown = clip.sightings.current().filter(kind=Sighting.Kind.SEEN)
    is_alone = not shown.filter(source_start_s__lt=span.end, source_end_s__gt=span.start).exists()
    return decisions.decide(
        clip,
        Action.NAME,
        span,
        by,
        name=taxon.name,
        scientific_name=taxon.scientific_name,
        is_only_animal=is_alone,
    )


@transaction.atomic
def undo(decision: Decision) -> None:
    """Undoes a decision of any kind."""
    if Decision.objects.filter(replaces=decision).exists():
        raise ValidationError("A later decision has replaced this one. Undo that first.")
    decisions.undo(decision)
    if decision.action in (Action.NAME, Action.REJECT, Action.PERSON) and decision.clip.edit_list:
        _follow(decision)


@transaction.atomic
def _judge(sighting: Sighting, action: Action, by: User | None, **names: str) -> Decision:
    span = sighting.span
    trails = [from_json(Trail, trail) for trail in sighting.trails]
    if earlier := sighting.decision:
        span = spans.merge([span, earlier.correction.span], bridge_s=float("inf"))[0]
    # A "Keep and name" that is renamed must go on keeping its stretch, which a name with trails does not.
    is_alone = bool(earlier and earlier.is_only_animal and action == Action.NAME)
    details = {"heard_as": sighting.heard_as, "replaces": earlier, "is_only_animal": is_alone}
    decision = decisions.decide(
        sighting.clip, action, span, by, () if is_alone else trails, **details, **names
    )
    _follow(decision)
    if action == Action.REJECT:  # so that what looks like it is taught no name
        Sighting.objects.filter(pk=sighting.pk).exclude(withdrawn_at=None).update(decision=decision)
    return decision


def _follow(verdict: Decision) -> None:
    """Redoes only what the verdict changes, whether it has just been given or undone."""
    clip = verdict.clip
    transaction.on_commit(renaming.ask)
    if records.refresh(clip):
        reconciler.reconcile(clip.as_queryset())  # a new name can be that of a species that is never aired
        if not verdict.may_change_the_cut:  # or else the clip has been sent back to its plan
            dispatch.start(clip, [Stage.CAPTIONS], priority=Priority.URGENT)
    else:
        for listener in CONFIRMATION_LISTENERS:
            listener(clip)
