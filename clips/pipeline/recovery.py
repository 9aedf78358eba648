"""Finds the work that a lost message, worker or Redis has left behind, and sends it again.

In a backlog a message can wait for hours, so its age does not show that it is lost. Instead, a marker is sent
after it, on the same queue and at the same priority. If the marker arrives first, the message is lost.
"""

from collections.abc import Collection
from datetime import datetime, timedelta

from celery import current_app
from django.db.models import Q
from django.utils import timezone

from clips.coordination import activity, leases
from clips.models import Job, StageRun
from clips.models.stages import Stage
from clips.pipeline import attempts, sending

# Time for a message to get from its sender to a worker.
IN_TRANSIT = timedelta(seconds=5)
_renewals = leases.RenewalWatch()


def recover_lost_work() -> None:
    has_work = StageRun.objects.unfinished().exists() or Job.objects.unfinished().exists()
    activity.count(activity.RECOVERY_RUNS)
    if has_work:
        reclaim_expired_leases()
        sending.send_unsent_jobs()
        sending.send_unsent_stages()


def reclaim_expired_leases(watch: leases.RenewalWatch = _renewals) -> None:
    for row in watch.unrenewed([*StageRun.objects.running(), *Job.objects.running()]):
        if leases.Lease.on(row).held.filter(leases.has_run_out(watch.clock)).exists():
            attempts.retry_or_fail(row, "Its worker died, perhaps for lack of memory.")


def send_markers(queues: Collection[str]) -> None:
    """For the queues whose workers are alive. In any other, the markers would only pile up."""
    was_sent = _was_sent_before(now := timezone.now())
    waiting = {
        (sending.queue_of(name), priority)
        for rows, field in ((StageRun.objects.startable(), "stage"), (Job.objects.startable(), "kind"))
        for name, priority in rows.filter(was_sent).order_by().values_list(field, "priority").distinct()
    }
    for queue, priority in waiting:
        if queue in queues:
            current_app.send_task("wildlife.marker", (queue, priority, now), queue=queue, priority=priority)


def marker_arrived(queue: str, priority: int, sent_at: datetime) -> None:
    is_lost = _was_sent_before(sent_at) & Q(priority=priority)
    names = [name for name in (*Stage, *Job.Kind) if sending.queue_of(name) == queue]
    sending.submit_clips_of(StageRun.objects.startable().filter(is_lost, stage__in=names))
    if Job.objects.startable().filter(is_lost, kind__in=names).update(sent_at=None):
        sending.send_unsent_jobs()


def _was_sent_before(moment: datetime) -> Q:
    """A time that lies ahead was written before the clock was set back."""
    return Q(sent_at__lt=moment - IN_TRANSIT) | Q(sent_at__gt=timezone.now() + IN_TRANSIT)
