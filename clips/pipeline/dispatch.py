"""Starts a clip's runs. The only place that builds chains and chords."""

import logging
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import groupby

from celery import chain, chord, group, signature
from celery.canvas import Signature
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from clips.coordination import leases
from clips.editing.findings import Listening
from clips.editing.spans import Span
from clips.errors import BadFootage
from clips.models import Clip, Pause, StageRun
from clips.models.stages import Priority, Stage
from clips.pipeline import evidence
from clips.pipeline.stage_list import (
    EXTRAS,
    NAMING,
    NOT_FOR_STANDBY,
    STEP_OF,
    TASKS,
    queue_of,
    with_dependants,
)
from clips.publishing import changes, outputs
from clips.storage import originals

logger = logging.getLogger(__name__)


@transaction.atomic
def start(
    clip: Clip,
    stages: Iterable[Stage] = (Stage.INTAKE,),
    *,
    urgent: bool = False,
    recut: bool = False,
    withdraw: bool = False,
    skip_if_done: Collection[Stage] = (),
) -> None:
    """Run `stages` and all that depends on them, along with whatever an earlier run left undone.

    Unless it is a `recut`, a clip that has been planned before is planned with the same settings.
    """
    stored = clip.as_queryset()
    if (current := stored.select_for_update().get()).is_only_a_record or current.superseded_by_id:
        return
    had_failed = stored.filter(status=Clip.Status.FAILED).update(under_rule_since=timezone.now())
    stored.update(run=F("run") + 1, status=Clip.Status.PROCESSING, reason="", expired_at=None)
    clip.refresh_from_db()
    # While it was failed, it was not told of people in adjoining files.
    asked = {*stages, Stage.PLAN} if had_failed else set(stages)
    latest_states = dict(clip.stage_runs.values_list("stage", "state"))
    undone = {one for one in Stage if latest_states.get(one) != StageRun.State.DONE}
    to_run = [one for one in with_dependants(asked | undone) if one in undone or one not in skip_if_done]
    leases.release(clip.stage_runs.unfinished(), state=StageRun.State.CANCELLED)

    may_change_the_cut = not asked <= NAMING | EXTRAS | {Stage.CAPTIONS}
    if (withdraw or may_change_the_cut) and outputs.withdraw(clip):
        changes.follow(stored)
    rows = [
        StageRun(clip=clip, run=clip.run, stage=one, step=STEP_OF[one], priority=_priority(one, urgent))
        for one in to_run
        if not (clip.is_standby and one in NOT_FOR_STANDBY)
    ]
    last_plan = clip.stage_runs.filter(stage=Stage.PLAN).last()
    for row in rows:
        row.tuning = last_plan.tuning if last_plan and row.stage == Stage.PLAN and not recut else None
        if row.stage == Stage.GATE and not asked & {Stage.INTAKE, Stage.GATE}:  # it was cut short
            row.asked_to_search = (
                clip.stage_runs.filter(stage=Stage.GATE).values_list("asked_to_search", flat=True).last()
            )
    StageRun.objects.bulk_create(rows)
    transaction.on_commit(partial(submit, clip.pk))


@transaction.atomic
def search(clip: Clip, more: Sequence[Span], *, urgent: bool = False) -> None:
    """Have the gate search these spans for people too, on top of what it has done."""
    # The sound stage passes over a clip of which nothing had been searched.
    has_listened = any(row.data["loudness_db"] for row in evidence.rows(clip, Listening))
    not_again = [Stage.BIRDSONG, Stage.SOUND] if has_listened else [Stage.BIRDSONG]
    start(clip, [Stage.GATE], urgent=urgent, skip_if_done=not_again)
    priority = Priority.URGENT if urgent else Priority.STARTED
    clip.stage_runs.filter(run=clip.run, stage=Stage.GATE).update(asked_to_search=more, priority=priority)


def retrigger(clip: Clip, stage: Stage) -> None:
    """An operator's re-run, ahead of any backlog."""
    if clip.superseded_by_id:
        raise BadFootage(f"{clip.reason} Make your change there.")
    with originals.looked_up([clip]):
        if originals.is_known_missing(clip):
            raise BadFootage("Its original is missing, so it is left as it is.")
    if stage in (Stage.INTAKE, Stage.GATE):
        clip.as_queryset().update(second_look="")
    start(clip, [stage], urgent=True, recut=True)


def pause(stage: Stage) -> None:
    Pause.objects.get_or_create(stage=stage)


@transaction.atomic
def resume(stage: Stage) -> None:
    Pause.objects.filter(stage=stage).delete()
    # Their messages were dropped while the stage was paused. This has `recovery` send new ones.
    StageRun.objects.filter(stage=stage, state=StageRun.State.PENDING).update(sent_at=None)


def submit(clip_id: int) -> None:
    """Send a clip's unfinished stages to the workers. Sending them twice does no harm."""
    pending = StageRun.objects.filter(clip=clip_id, state=StageRun.State.PENDING)
    if rows := list(pending.order_by("step", "pk")):
        try:
            canvas(rows).apply_async()
        except BrokerError as error:
            logger.info("Clip %s will be sent later: Redis is away (%s)", clip_id, error)
        else:
            pending.update(sent_at=timezone.now())


def canvas(rows: list[StageRun]) -> Signature:
    steps = [[_task(row) for row in step] for _, step in groupby(rows, key=lambda row: row.step)]
    links = []
    while steps:
        tasks = steps.pop(0)
        if len(tasks) == 1:
            links += tasks
        else:
            links.append(chord(tasks, steps.pop(0)[0]) if steps else group(tasks))
    return chain(*links)


def _task(row: StageRun) -> Signature:
    return signature(
        TASKS[Stage(row.stage)], (row.pk,), immutable=True, queue=queue_of(row.stage), priority=row.priority
    )


def _priority(stage: Stage, urgent: bool) -> Priority:
    if urgent:
        return Priority.URGENT
    return Priority.BACKLOG if stage in (Stage.INTAKE, Stage.GATE, Stage.HIGHLIGHTS) else Priority.STARTED
