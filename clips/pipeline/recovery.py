"""Finds the work that a lost message, worker or Redis has left behind, and sends it again.

In a backlog a message can wait for hours, so its age does not show that it is lost. Instead, a marker is sent
after it, on the same queue and at the same priority. If the marker arrives first, the message is lost.
"""

from datetime import datetime, timedelta

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django_celery_results.models import ChordCounter

from clips.coordination import activity, leases, pacing
from clips.models import Clip, Pause, Rerun, StageRun
from clips.models.runs import StageRunQuerySet
from clips.models.stages import Stage
from clips.pipeline import dispatch, sending
from clips.pipeline.runner import MAX_ATTEMPTS, retry_or_fail
from clips.pipeline.stage_list import queue_of
from clips.publishing.holds import UNKNOWN_CAMERA
from clips.storage.originals import has_original

# Time for a message to get from its sender to a worker.
IN_TRANSIT = timedelta(seconds=5)
RERUNS_AT_ONCE = 20

_renewals = leases.RenewalWatch()


def recover_lost_work() -> None:
    follow_a_clock_that_was_set_back()
    reclaim_expired_leases()
    activity.count(activity.RECOVERY_RUNS)
    sending.send_what_is_unsent()
    send_markers()
    if not StageRun.objects.unfinished().exists():
        ChordCounter.objects.all().delete()  # Celery never clears those of a chord that was cut short


def follow_a_clock_that_was_set_back() -> None:
    """Times that were written before then lie too far ahead, and work would wait until they came round."""
    leases.shorten_overlong()
    now, pending = timezone.now(), StageRun.objects.filter(state=StageRun.State.PENDING)
    longest_delay = timedelta(seconds=MAX_ATTEMPTS * settings.RETRY_S) + IN_TRANSIT
    ahead = pending.filter(Q(not_before__gt=now + longest_delay) | Q(sent_at__gt=now + IN_TRANSIT))
    if ahead.exists():
        ahead.update(not_before=now, sent_at=None)


def reclaim_expired_leases(watch: leases.RenewalWatch = _renewals) -> None:
    running = StageRun.objects.filter(state=StageRun.State.RUNNING)
    for stage_run in watch.unrenewed(running).filter(leases.has_run_out(watch.clock)):
        retry_or_fail(stage_run, "Its worker died, perhaps for lack of memory.")


def send_markers() -> None:
    now = timezone.now()
    waiting = _sent_before(now).order_by().values_list("stage", "priority").distinct()
    for queue, priority in {(queue_of(stage), priority) for stage, priority in waiting}:
        # One at a time. The key expires, since a marker can be lost too.
        if pacing.take_turn(_marker_key(queue, priority), settings.SLICE_S):
            options = {"queue": queue, "priority": priority, "ignore_result": True}
            current_app.send_task("clips.tasks.queue_marker", (queue, priority, now), **options)


def marker_arrived(queue: str, priority: int, sent_at: datetime) -> None:
    pacing.end_turn(_marker_key(queue, priority))
    stages = [stage for stage in Stage if queue_of(stage) == queue]
    sending.submit_clips_of(_sent_before(sent_at).filter(stage__in=stages, priority=priority))


def start_reruns() -> None:
    """Starts a few of the queued re-runs. Those that keep a clip unpublished go first."""
    unfinished = StageRun.objects.unfinished()
    room = max(0, RERUNS_AT_ONCE - unfinished.filter(run__gt=1).values("clip").distinct().count())
    due = Rerun.objects.filter(~Exists(unfinished.filter(clip=OuterRef("clip")))).order_by("-withholds", "pk")
    for clip in Clip.objects.filter(pk__in=list(due.values_list("clip", flat=True)[:room])):
        is_original_there = has_original(clip)
        with transaction.atomic():
            if due.filter(clip=clip).exists() and not Pause.holding(Pause.EVERYTHING).exists():
                _start_rerun(clip, can_be_made_again=is_original_there)


def _start_rerun(clip: Clip, *, can_be_made_again: bool) -> None:
    reruns = list(clip.reruns.all())
    clip.reruns.all().delete()
    # With no original, the published video is left alone, unless it may not go out as it is.
    withdraw = any(rerun.withholds for rerun in reruns)
    stages = {Stage(rerun.stage) for rerun in reruns}
    is_unpublished = clip.status == Clip.Status.FAILED or clip.held_reason == UNKNOWN_CAMERA
    if not (withdraw or can_be_made_again or is_unpublished):
        stages &= {Stage.CAPTIONS, Stage.EVENTS, Stage.BROADCAST}
    if stages:
        dispatch.start(clip, stages, recut=any(rerun.recut for rerun in reruns), withdraw=withdraw)


def _sent_before(moment: datetime) -> StageRunQuerySet:
    return StageRun.objects.startable().filter(sent_at__lt=moment - IN_TRANSIT)


def _marker_key(queue: str, priority: int) -> str:
    return f"marker-on-its-way:{queue}:{priority}"
