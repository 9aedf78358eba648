"""Finds the work that a lost message, worker or Redis has left behind, and sends it again.

In a backlog a message can wait for hours, so its age does not show that it is lost. Instead, a marker is sent
after it, on the same queue and at the same priority. If the marker arrives first, the message is lost.
"""

from datetime import datetime, timedelta

from celery import current_app
from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django_celery_results.models import ChordCounter

from clips.coordination import activity, leases
from clips.coordination.clock import REAL_TIME, Clock
from clips.models import Clip, Pause, Rerun, StageRun
from clips.models.runs import StageRunQuerySet
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.pipeline.runner import retry_or_fail
from clips.pipeline.stage_list import queue_of
from clips.storage.originals import has_original

# Time for a message to get from its sender to a worker.
IN_TRANSIT = timedelta(seconds=5)
BATCH = 200
RERUNS_AT_ONCE = 20


def recover_lost_work() -> None:
    reclaim_expired_leases()
    activity.count(activity.RECOVERY_RUNS)
    _submit_again(StageRun.objects.startable().filter(sent_at=None))
    send_markers()
    if Rerun.objects.exists():
        start_reruns()
    if not StageRun.objects.unfinished().exists():
        ChordCounter.objects.all().delete()  # Celery never clears those of a chord that was cut short


def reclaim_expired_leases(clock: Clock = REAL_TIME) -> None:
    for stage_run in StageRun.objects.filter(leases.has_run_out(clock), state=StageRun.State.RUNNING):
        retry_or_fail(stage_run, "Its worker died, perhaps for lack of memory.")


def send_markers() -> None:
    now = timezone.now()
    waiting = _sent_before(now).order_by().values_list("stage", "priority").distinct()
    for queue, priority in {(queue_of(stage), priority) for stage, priority in waiting}:
        # One at a time. The key expires, since a marker can be lost too.
        if cache.add(_marker_key(queue, priority), True, settings.SLICE_S):
            options = {"queue": queue, "priority": priority, "ignore_result": True}
            current_app.send_task("clips.tasks.queue_marker", (queue, priority, now), **options)


def marker_arrived(queue: str, priority: int, sent_at: datetime) -> None:
    cache.delete(_marker_key(queue, priority))
    stages = [stage for stage in Stage if queue_of(stage) == queue]
    _submit_again(_sent_before(sent_at).filter(stage__in=stages, priority=priority))


@transaction.atomic
def start_reruns() -> None:
    """Starts a few of the queued re-runs. Those that keep a clip unpublished go first."""
    unfinished = StageRun.objects.unfinished()
    room = RERUNS_AT_ONCE - unfinished.filter(run__gt=1).values("clip").distinct().count()
    if room <= 0 or Pause.holding(Pause.EVERYTHING).exists():
        return
    due = Rerun.objects.filter(~Exists(unfinished.filter(clip=OuterRef("clip")))).order_by("-withholds", "pk")
    for clip in Clip.objects.filter(pk__in=list(due.values_list("clip", flat=True)[:room])):
        reruns = list(clip.reruns.all())
        clip.reruns.all().delete()
        # With no original, the published video cannot be made again. So it is left alone, unless it may not
        # go out as it is.
        withdraw = any(one.withholds for one in reruns)
        stages = {Stage(one.stage) for one in reruns}
        if not (withdraw or has_original(clip) or clip.status == Clip.Status.FAILED):
            stages &= {Stage.CAPTIONS, Stage.EVENTS}
        if stages:
            dispatch.start(clip, stages, recut=any(one.recut for one in reruns), withdraw=withdraw)


def _sent_before(moment: datetime) -> StageRunQuerySet:
    return StageRun.objects.startable().filter(sent_at__lt=moment - IN_TRANSIT)


def _submit_again(lost: StageRunQuerySet) -> None:
    for clip_id in dict.fromkeys(lost.values_list("clip", flat=True)[:BATCH]):
        dispatch.submit(clip_id)


def _marker_key(queue: str, priority: int) -> str:
    return f"marker-on-its-way:{queue}:{priority}"
