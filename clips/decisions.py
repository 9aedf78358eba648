"""Records and undoes an operator's decisions, and has the clip's outputs follow."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from clips import neighbours, pipeline
from clips.editing.corrections import Action
from clips.editing.spans import Span
from clips.editing.trails import Trail
from clips.errors import BadFootage
from clips.models import Clip, Decision
from clips.models.footage import ClipQuerySet
from clips.stages import Stage
from clips.values import to_json


@transaction.atomic
def decide(
    clip: Clip, action: Action, span: Span, by: User | None, trails: Collection[Trail] = (), **details: Any
) -> Decision:
    decision = clip.decisions.create(
        action=action,
        source_start_s=span.start,
        source_end_s=span.end,
        trails=list(map(to_json, trails)),
        made_by=by,
        **details,
    )
    _follow(decision)
    return decision


@transaction.atomic
def undo(decision: Decision) -> None:
    _follow(decision)
    decision.delete()


def lock(clips: ClipQuerySet) -> int:
    return clips.filter(locked_at=None).update(locked_at=timezone.now())


def unlock(clips: ClipQuerySet) -> int:
    clips.exclude(locked_at=None).spare()
    return clips.exclude(locked_at=None).update(locked_at=None, under_rule_since=timezone.now())


def free_for_compilation(clips: ClipQuerySet) -> int:
    return clips.exclude(used_at=None).update(used_at=None)


def _follow(decision: Decision) -> None:
    clip = decision.clip
    # Naming an animal that is in the clip already, or judging a call, changes no cut.
    is_in_the_clip = decision.trails or decision.replaces_id
    is_about_words = bool(decision.heard_as or (decision.action == Action.NAME and is_in_the_clip))
    if not (is_about_words or clip.has_original):
        raise BadFootage("Its original is missing, so it cannot be cut again. It can still be pulled.")
    Clip.objects.filter(pk=clip.pk).spare()
    pipeline.start(clip, [Stage.CAPTIONS if is_about_words else Stage.PLAN], urgent=True)
    if decision.action in (Action.PERSON, Action.NO_PERSON):
        neighbours.take_back_around(clip, by_operator=True)
