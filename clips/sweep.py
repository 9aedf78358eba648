"""Finds the work that a lost message, worker or Redis has left behind, and sends it again."""

from datetime import timedelta

from celery import current_app
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django_celery_results.models import ChordCounter

from clips import pipeline, pulse
from clips.models import Clip, Pause, Rerun, StageRun
from clips.stages import Priority, Stage, queue_of
from clips.work import retry_or_fail

# Time for a message to get from its sender to a worker.
IN_TRANSIT = timedelta(seconds=5)
BATCH = 200
RERUNS_AT_ONCE = 20


def sweep() -> None:
    reclaim_expired_leases()
    pulse.beat(pulse.SWEEPS)
    resubmit_lost(_empty_lanes())
    if Rerun.objects.exists():
        start_reruns()
    if not StageRun.objects.unfinished().exists():
        ChordCounter.objects.all().delete()  # Celery never clears those of a chord that was cut short


def reclaim_expired_leases() -> None:
    for stage_run in StageRun.objects.filter(state=StageRun.State.RUNNING, lease_until__lt=timezone.now()):
        retry_or_fail(stage_run, "Its worker died, perhaps for lack of memory.")


def resubmit_lost(empty_lanes: set[tuple[str, int]]) -> None:
    """In a backlog a row can wait for hours, so it counts as lost only when its lane holds nothing."""
    lost = Q(sent_at=None)
    for queue, priority in empty_lanes:
        stages = [stage for stage in Stage if queue_of(stage) == queue]
        lost |= Q(stage__in=stages, priority=priority, sent_at__lt=timezone.now() - IN_TRANSIT)
    clip_ids = StageRun.objects.startable().filter(lost).values_list("clip", flat=True)[:BATCH]
    for clip_id in dict.fromkeys(clip_ids):
        pipeline.submit(clip_id)


@transaction.atomic
def start_reruns() -> None:
    """Those that keep a clip off the air go first."""
    unfinished = StageRun.objects.unfinished()
    room = RERUNS_AT_ONCE - unfinished.filter(run__gt=1).values("clip").distinct().count()
    if room <= 0 or Pause.holding(Pause.EVERYTHING).exists():
        return
    due = Rerun.objects.filter(~Exists(unfinished.filter(clip=OuterRef("clip")))).order_by("-withholds", "pk")
    for clip in Clip.objects.filter(pk__in=list(due.values_list("clip", flat=True)[:room])):
        reruns = list(clip.reruns.all())
        clip.reruns.all().delete()
        # A master's picture and sound are left alone, unless it may not go out as it is.
        withdraw = any(one.withholds for one in reruns)
        stages = {Stage(one.stage) for one in reruns}
        if not (withdraw or clip.has_original or clip.status == Clip.Status.FAILED):
            stages &= {Stage.CAPTIONS, Stage.EVENTS}
        if stages:
            pipeline.start(clip, stages, recut=any(one.recut for one in reruns), withdraw=withdraw)


def _empty_lanes() -> set[tuple[str, int]]:
    """Each priority of each queue is a Redis list of its own."""
    with current_app.connection_for_read() as broker:
        channel = broker.default_channel
        return {
            (queue, priority)
            for queue in map(queue_of, Stage)
            for priority in Priority
            if not channel.client.llen(f"{queue}{channel.sep}{priority:d}" if priority else queue)
        }
