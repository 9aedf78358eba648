"""What all work that is left for later has in common: how it is claimed, retried and followed."""

from datetime import timedelta
from typing import Any, Self, TypeVar

from django.db import models
from django.utils import timezone

from clips.models.leases import Leased
from clips.models.stages import Priority

Row = TypeVar("Row", bound="Deferred")


class Retried(models.Model):
    """A row whose work may be tried many times, with a wait in between."""

    attempts = models.PositiveIntegerField(default=0, editable=False, help_text="Since it last moved on.")
    error = models.TextField(blank=True, editable=False, help_text="Why the last attempt failed.")
    # It waits only between these two times, so a clock that is set back holds nothing up.
    tried_at = models.DateTimeField(null=True, editable=False)
    not_before = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True

    @property
    def is_due(self) -> bool:
        return not (self.tried_at and self.tried_at <= timezone.now() < self.not_before)

    @staticmethod
    def put_off(seconds: float) -> dict[str, Any]:
        """The fields that make a row wait for so long."""
        return {"tried_at": (now := timezone.now()), "not_before": now + timedelta(seconds=seconds)}


class DeferredQuerySet(models.QuerySet[Row]):
    def unfinished(self) -> Self:
        return self.filter(state__in=UNFINISHED)

    def running(self) -> Self:
        return self.filter(state=Deferred.State.RUNNING)

    def startable(self) -> Self:
        now = timezone.now()
        return self.filter(state=Deferred.State.PENDING).exclude(tried_at__lte=now, not_before__gt=now)


class Deferred(Leased, Retried):
    """Work for a Celery worker. This row is the record, and a message only points at it."""

    class State(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    priority = models.PositiveSmallIntegerField(default=Priority.STARTED)
    sent_at = models.DateTimeField(null=True, help_text="None when no message can be on its way.")
    progress = models.FloatField(default=0)

    class Meta:
        abstract = True

    @property
    def title(self) -> str:
        raise NotImplementedError


UNFINISHED = (Deferred.State.PENDING, Deferred.State.RUNNING)
