"""Asks for jobs, and runs them. A job is a worker's work that is no stage of a clip."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import transaction

from clips.coordination import leases
from clips.errors import ModelUnavailable
from clips.models import Job
from clips.models.stages import Priority
from clips.pipeline import attempts, sending
from clips.pipeline.attempts import Attempt

JobFunction = Callable[[Attempt[Job]], object]


def add(kind: Job.Kind, priority: Priority, arguments: dict[str, Any], name: str = "") -> Job:
    job = Job.objects.create(kind=kind, priority=priority, arguments=arguments, name=name)
    transaction.on_commit(sending.send_unsent_jobs)
    return job


def ask_for(kind: Job.Kind, priority: Priority = Priority.STARTED, **arguments: Any) -> None:
    """Adds it unless the same is waiting or running, so it can be called again and again."""
    same = Job.objects.filter(kind=kind, arguments=arguments)
    if not same.unfinished().exists():
        same.delete()
        add(kind, priority, arguments)


def perform(job_id: int, function: JobFunction) -> None:
    if job := attempts.claim(Job.objects.filter(pk=job_id)):
        attempt = Attempt(job)
        with attempts.noting_trouble(job):
            # A missing model is reported by the stages that it holds up.
            with leases.renewing(attempt.renew), suppress(ModelUnavailable):
                function(attempt)
            leases.Lease.on(job).held.delete()
