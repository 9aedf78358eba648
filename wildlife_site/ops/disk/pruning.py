"""Deletes the records that only pile up. Clips, sightings, decisions and the log are kept for good."""

from datetime import timedelta
from typing import Any

from axes.models import AccessLog
from django.contrib.sessions.models import Session
from django.utils import timezone
from django_celery_results.models import ChordCounter, GroupResult, TaskResult

from clips.models import Event, NamedLease, StageRun
from streaming.models import Airing
from wildlife_site.api.models import Receipt

AT_ONCE, MOST_BATCHES = 500, 40
# Each with the field that dates it, and the days for which it is kept.
KEPT: list[tuple[Any, str, int]] = [
    (TaskResult, "date_done", 1),
    (GroupResult, "date_done", 1),
    (Receipt, "written_at", 1),
    (NamedLease, "lease_until", 1),
    (Session, "expire_date", 0),
    (Event, "written_at", 30),
    (Airing, "started_at", 90),
    (AccessLog, "attempt_time", 90),
]


def prune() -> None:
    """A little at a time, so that no other writer waits long."""
    if not StageRun.objects.unfinished().exists():
        ChordCounter.objects.all().delete()  # Celery never clears those of a chord that was cut short
    for model, dated_by, days in KEPT:
        old = model.objects.filter(**{f"{dated_by}__lt": timezone.now() - timedelta(days=days)}).order_by()
        for _ in range(MOST_BATCHES):
            if not (ids := list(old.values_list("pk", flat=True)[:AT_ONCE])):
                break
            old.filter(pk__in=ids).delete()
