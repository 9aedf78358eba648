"""Runs one slice of a stage under a lease, and records how it went."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any

from celery import Task
from celery.exceptions import Ignore
from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from clips.coordination import leases, loops
from clips.coordination.leases import Lease
from clips.editing.tuning import Tuning
from clips.errors import BadFootage, Outage
from clips.inference.catalogue import Kind
from clips.inference.choice import model_for
from clips.models import Clip, Evidence, Pause, StageRun, StageTotal
from clips.models.stages import Priority, Stage
from clips.pipeline import events, evidence, log_context, sending
from clips.pipeline.stage_list import EXTRAS
from clips.publishing import withdrawal
from clips.storage import faults
from clips.storage.scratch import scratch_folder

logger = logging.getLogger(__name__)
State = StageRun.State

MAX_ATTEMPTS = 3
SLOW_START_S = 10
LAST_STAGES = {Stage.RENDER, *EXTRAS}


class Result(Enum):
    DONE = auto()  # go on to the next stage
    MORE = auto()  # run another slice
    STOP = auto()  # drop this message; `recovery` sends another if one is needed


class LeaseLost(Exception):
    """The lease has gone to another worker, or the clip has been sent round again."""


class Work:
    """What a stage function is given. It ends by entering `finishing` or `pausing`, or with `wait`."""

    def __init__(self, stage_run: StageRun, scratch: Path) -> None:
        self.stage_run = stage_run
        self.clip = stage_run.clip
        self.tuning = Tuning.model_validate(stage_run.tuning)
        self.scratch = scratch
        self.result = Result.STOP
        self.lease_lost = threading.Event()
        self.paused = threading.Event()
        self._began, self._start_up_s = time.monotonic(), 0.0
        self._calls_before = stage_run.model_calls

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def slice_is_over(self) -> bool:
        """A slice that took long to find its place in the file works for at least as long again."""
        allowed_s = (
            max(settings.SLICE_S, 2 * self._start_up_s)
            if self._start_up_s > SLOW_START_S
            else settings.SLICE_S
        )
        return self.paused.is_set() or self.seconds > allowed_s

    def model(self, kind: Kind) -> Any:
        spec, model = model_for(kind)
        self.stage_run.model_name, self.stage_run.device = spec.name, getattr(model, "device", "CPU")
        return model

    def report(self, progress: float) -> None:
        if self.lease_lost.is_set():
            raise LeaseLost
        self._start_up_s = self._start_up_s or self.seconds
        self.stage_run.progress = min(progress, 1.0)

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """A transaction in which to write the stage's results. Do the slow work before it."""
        with self._committing(state=State.DONE, finished_at=timezone.now(), progress=1):
            earlier = Evidence.objects.filter(
                stage_run__clip=self.clip, stage_run__stage=self.stage_run.stage
            )
            if self.stage_run.asked_to_search is None:  # a further search adds to what is known
                evidence.drop(earlier.exclude(stage_run=self.stage_run))
            yield
            # The next stages' messages leave now, so `recovery` must not yet take them for lost.
            self.clip.stage_runs.unfinished().exclude(sent_at=None).update(sent_at=timezone.now())
            if self.stage_run.stage in LAST_STAGES:
                _settle_if_finished(self.clip.pk)
        self.result = Result.DONE

    @contextmanager
    def pausing(self, checkpoint: float) -> Iterator[None]:
        """Like `finishing`, for a slice that leaves more to do from `checkpoint` on."""
        with self._committing(
            state=State.PENDING,
            checkpoint=checkpoint,
            progress=self.stage_run.progress,
            attempts=0,
            sent_at=timezone.now(),
            priority=min(self.stage_run.priority, Priority.FRESH),
        ):
            yield
        self.result = Result.MORE

    def wait(self, reason: str) -> None:
        """Ends the slice with nothing written. It is tried again shortly, at no cost of an attempt."""
        _postpone(self.stage_run, reason)

    @contextmanager
    def _committing(self, **changes: Any) -> Iterator[None]:
        with transaction.atomic():
            if not Lease.on(self.stage_run).release(
                error="",
                seconds=F("seconds") + self.seconds,
                model_name=self.stage_run.model_name,
                device=self.stage_run.device,
                model_calls=self.stage_run.model_calls,
                **changes,
            ):
                raise LeaseLost
            yield
            calls, is_done = self.stage_run.model_calls - self._calls_before, changes["state"] == State.DONE
            StageTotal.add(
                self.stage_run.stage, seconds=self.seconds, model_calls=calls, finished=int(is_done)
            )


def run_as_task(task: Task, stage_run_id: int, stage: Callable[[Work], None]) -> None:
    """The body of every stage's Celery task."""
    match perform(stage_run_id, stage):
        case Result.MORE:
            # The next slice keeps this one's place in the chain or chord.
            priority = min((task.request.delivery_info or {}).get("priority") or 0, Priority.FRESH)
            task.signature_from_request(priority=priority).apply_async()
            raise Ignore
        case Result.STOP:
            raise Ignore


def perform(stage_run_id: int, stage: Callable[[Work], None]) -> Result:
    stage_run = _claim(stage_run_id)
    if stage_run is None:
        done = StageRun.objects.filter(pk=stage_run_id, state=State.DONE).exists()
        return Result.DONE if done else Result.STOP
    with log_context.about_clip(stage_run.clip_id):
        return _perform(stage_run, stage)


def _perform(stage_run: StageRun, stage: Callable[[Work], None]) -> Result:
    is_in_line = sending.is_in_line(stage_run)
    try:
        if is_in_line:  # it has left its place in the queue
            sending.send_next(stage_run.clip.camera_id, stage_run.stage)
        if not stage_run.checkpoint:
            stage_run.tuning = stage_run.tuning or stage_run.clip.area.tuning().model_dump(mode="json")
            Lease.on(stage_run).held.update(tuning=stage_run.tuning, started_at=timezone.now())
        with faults.as_outages(), scratch_folder() as scratch:
            work = Work(stage_run, scratch)
            with leases.renewing(partial(_renew, work)):
                stage(work)
        if is_in_line and stage_run.stage == Stage.INTAKE:
            sending.send_next(stage_run.clip.camera_id, Stage.GATE)
        logger.info("%s: %s after %.1f s", stage_run, work.result.name.lower(), work.seconds)
        return work.result
    except Exception as error:
        _once_the_database_answers(partial(_note_trouble, stage_run, error))
    return Result.STOP


def _note_trouble(stage_run: StageRun, error: Exception) -> None:
    if isinstance(error, BadFootage):
        logger.warning("%s failed: %s", stage_run, error)
        fail(stage_run, str(error))
    elif (reason := _outage(error)) or isinstance(error, LeaseLost):
        _postpone(stage_run, reason)
    else:
        logger.error("%s failed", stage_run, exc_info=error)
        retry_or_fail(stage_run, str(error) or type(error).__name__, settings.RETRY_S * stage_run.attempts)


def _postpone(stage_run: StageRun, reason: str) -> None:
    logger.info("%s waits. %s", stage_run, reason or "Its lease was lost.")
    refund = {"attempts": Greatest(F("attempts") - 1, 0)}
    if not _requeue(Lease.on(stage_run).held, reason, not_before=_in(settings.RETRY_S), **refund):
        # Its lease ran out, and `recovery` counted that as an attempt, although the worker was alive.
        StageRun.objects.filter(pk=stage_run.pk).unfinished().update(**refund)


def _once_the_database_answers(write: Callable[[], None]) -> None:
    """Retries the write. Otherwise an outage would look like a dead worker, and cost an attempt."""

    def attempt() -> None:
        write()
        written.set()

    def give_up_unless_it_is_away(error: Exception) -> None:
        if not isinstance(error, OperationalError | InterfaceError):
            loops.log_error(error)
            written.set()  # its lease then runs out, and recovery takes over

    written = threading.Event()
    loops.repeat(attempt, 1, until=written, on_new_error=give_up_unless_it_is_away)


def retry_or_fail(stage_run: StageRun, error: str, delay_s: float = 0) -> None:
    if stage_run.attempts < MAX_ATTEMPTS:
        _requeue(Lease.on(stage_run).held, error, not_before=_in(delay_s))
    else:
        fail(stage_run, f"{stage_run.get_stage_display()} failed {MAX_ATTEMPTS} times: {error}")


@transaction.atomic
def fail(stage_run: StageRun, reason: str) -> None:
    if not Lease.on(stage_run).release(state=State.FAILED, error=reason, finished_at=timezone.now()):
        return
    StageTotal.add(stage_run.stage, failed=1)
    if not stage_run.clip.is_standby:
        events.stage_failed(stage_run, reason)
    if stage_run.stage in EXTRAS:
        _settle_if_finished(stage_run.clip_id)
    else:
        leases.release(stage_run.clip.stage_runs.unfinished(), state=State.CANCELLED)
        stage_run.clip.as_queryset().update(status=Clip.Status.FAILED, reason=reason)
        withdrawal.follow(stage_run.clip.as_queryset())


def _settle_if_finished(clip_id: int) -> None:
    """A clip is ready as soon as it is published, whatever is still to be made from it."""
    clip = Clip.with_standby.select_for_update().get(pk=clip_id)
    if not clip.stage_runs.unfinished().exclude(stage__in=EXTRAS).exists() and (edit_list := clip.edit_list):
        clip.status = Clip.Status.READY if edit_list.kept else Clip.Status.DISCARDED
        failures = clip.stage_runs.filter(run=clip.run, state=State.FAILED).values_list("error", flat=True)
        clip.reason = edit_list.discard_reason or " ".join(failures)
        clip.save(update_fields=["status", "reason"])


def hand_back_this_machines_work() -> None:
    """After an orderly stop, puts its running stages back in the queue, at no cost of an attempt."""
    running = StageRun.objects.filter(state=State.RUNNING, holder=settings.MACHINE)
    _requeue(running, "", attempts=F("attempts") - 1)


def _claim(stage_run_id: int) -> StageRun | None:
    # The attempt is counted first: a clip that kills its worker gets no chance to say so.
    row = StageRun.objects.filter(pk=stage_run_id)
    lease = Lease(row.startable())
    lease.take(state=State.RUNNING, attempts=F("attempts") + 1)
    return row.select_related("clip__area").filter(lease=lease.token).first()


def _renew(work: Work) -> None:
    if not Lease.on(work.stage_run).renew(progress=work.stage_run.progress):
        work.lease_lost.set()
    if Pause.holding(work.stage_run.stage).exists():
        work.paused.set()


def _outage(error: Exception) -> str:
    return str(error) if isinstance(error, Outage | OperationalError | InterfaceError) else ""


def _requeue(rows: QuerySet[StageRun], error: str, **changes: Any) -> int:
    return leases.release(rows, state=State.PENDING, sent_at=None, error=error, **changes)


def _in(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)
