"""Starts a clip's runs, as rows that `sending` then hands to the workers."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from clips.coordination import leases
from clips.editing.findings import Listening
from clips.editing.spans import Span
from clips.errors import BadFootage
from clips.models import Clip, Pause, StageRun
from clips.models.stages import Priority, Stage
from clips.pipeline import evidence, sending
from clips.pipeline.stage_list import (
    LEAVE_THE_CUT,
    NAMING,
    NOT_FOR_STANDBY,
    STEP_OF,
    with_dependants,
)
from clips.publishing import outputs, reconciler
from clips.storage import originals


@transaction.atomic
def start(
    clip: Clip,
    stages: Iterable[Stage] = (Stage.INTAKE,),
    *,
    priority: Priority = Priority.BACKLOG,
    recut: bool = False,
    withdraw: bool = False,
    skip_if_done: Collection[Stage] = (),
) -> None:
    """Run `stages` and all that depends on them, along with whatever an earlier run left undone.

    Unless it is a `recut`, a clip that has been planned before is planned with the same settings.
    """
    stored = clip.as_queryset()
    if (current := stored.get()).is_only_a_record or current.superseded_by_id:
        return
    has_failed = current.status == Clip.Status.FAILED
    # While it was failed, it was not told of people in adjoining files.
    asked = {*stages, Stage.PLAN} if has_failed else set(stages)
    latest_states = dict(clip.stage_runs.values_list("stage", "state"))
    undone = {stage for stage in Stage if latest_states.get(stage) != StageRun.State.DONE}
    to_run = [
        stage for stage in with_dependants(asked | undone) if stage in undone or stage not in skip_if_done
    ]
    leases.release(clip.stage_runs.unfinished(), state=StageRun.State.CANCELLED)

    changed: dict[str, Any] = {"under_rule_since": timezone.now()} if has_failed else {}
    # A second look at an old discard publishes nothing new, but a run that is asked for afresh may.
    if recut and asked & {Stage.INTAKE, Stage.GATE}:
        changed["second_look"] = ""
    # New captions or highlights leave a clip as ready as it was.
    if withdraw or current.expired_at or to_run[0] not in LEAVE_THE_CUT:
        changed |= {"status": Clip.Status.PROCESSING, "reason": "", "expired_at": None}
    stored.update(run=F("run") + 1, **changed)
    clip.refresh_from_db()

    may_change_the_cut = not asked <= NAMING | LEAVE_THE_CUT
    if (withdraw or may_change_the_cut) and outputs.withdraw(clip):
        reconciler.reconcile(stored)
    rows = [
        StageRun(
            clip=clip, run=clip.run, stage=stage, step=STEP_OF[stage], priority=_priority(stage, priority)
        )
        for stage in to_run
        if not (clip.is_standby and stage in NOT_FOR_STANDBY)
    ]
    last_plan = clip.stage_runs.filter(stage=Stage.PLAN).last()
    for row in rows:
        row.tuning = last_plan.tuning if last_plan and row.stage == Stage.PLAN and not recut else None
        if row.stage == Stage.GATE and not asked & {Stage.INTAKE, Stage.GATE}:  # it was cut short
            row.asked_to_search = (
                clip.stage_runs.filter(stage=Stage.GATE).values_list("asked_to_search", flat=True).last()
            )
    StageRun.objects.bulk_create(rows)
    transaction.on_commit(partial(sending.submit, clip.pk))


@transaction.atomic
def start_burst(burst: Clip, priority: Priority) -> None:
    """Call it for each new photo. The burst waits a moment for the next, so it is usually examined once."""
    rows = burst.stage_runs.filter(run=burst.run)
    untouched = rows.filter(stage=Stage.GATE, state=StageRun.State.PENDING, attempts=0, checkpoint=0)
    if untouched.filter(priority__lte=priority).exists() and rows.filter(stage=Stage.INTAKE).exists():
        leases.release(rows, state=StageRun.State.PENDING, sent_at=None, attempts=0, asked_to_search=None)
        transaction.on_commit(partial(sending.submit, burst.pk))
    else:
        start(burst, priority=priority)
    if priority != Priority.URGENT:
        intake = burst.stage_runs.filter(run=burst.run, stage=Stage.INTAKE)
        intake.update(**StageRun.put_off(settings.GATHER_S))


@transaction.atomic
def search(clip: Clip, more: Sequence[Span], priority: Priority = Priority.STARTED) -> None:
    """Have the gate search these spans for people too, on top of what it has done."""
    # The sound stage passes over a clip of which nothing had been searched.
    has_listened = any(row.data["loudness_db"] for row in evidence.rows(clip, Listening))
    not_again = [Stage.BIRDSONG, Stage.SOUND] if has_listened else [Stage.BIRDSONG]
    start(clip, [Stage.GATE], priority=priority, skip_if_done=not_again)
    clip.stage_runs.filter(run=clip.run, stage=Stage.GATE).update(asked_to_search=more)


def retrigger(clip: Clip, stage: Stage) -> None:
    """An operator's re-run, ahead of any backlog."""
    if clip.superseded_by_id:
        raise BadFootage(f"{clip.reason} Make your change there.")
    with originals.looked_up([clip]):
        if originals.is_known_missing(clip):
            raise BadFootage("Its original is missing, so it is left as it is.")
    start(clip, [stage], priority=Priority.URGENT, recut=True)


def pause(stage: Stage) -> None:
    Pause.objects.get_or_create(stage=stage)


@transaction.atomic
def resume(stage: Stage) -> None:
    Pause.objects.filter(stage=stage).delete()
    # Their messages were dropped while the stage was paused. This has `recovery` send new ones.
    StageRun.objects.filter(stage=stage, state=StageRun.State.PENDING).update(sent_at=None)


def _priority(stage: Stage, of_the_run: Priority) -> Priority:
    if of_the_run == Priority.URGENT or stage in sending.TAKEN_IN_TURNS:
        return of_the_run
    return Priority.BACKLOG if stage == Stage.HIGHLIGHTS else Priority.STARTED
