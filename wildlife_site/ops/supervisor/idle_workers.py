"""Frees the memory of a worker that has had nothing to do for a while.

Its pool's processes are replaced by new ones. That drops the models, their libraries and a GPU's memory,
which unloading a model within a process would not. The next clip loads them again in a few seconds.
"""

import time
from typing import Any

from celery import bootsteps
from celery.signals import task_received
from celery.worker import state
from django.conf import settings

# This task does not count as work, as it comes all the time and loads no model.
PING = "wildlife_site.ops.tasks.pong"


class FreeIdleMemory(bootsteps.StartStopStep):
    requires = ("celery.worker.components:Timer", "celery.worker.components:Pool")
    _busy_at: float | None = None

    def include_if(self, worker: Any) -> bool:
        return "stream" not in worker.app.amqp.queues.consume_from  # which has no pool, and no models

    def start(self, worker: Any) -> None:
        task_received.connect(self._note_task)
        worker.timer.call_repeatedly(settings.IDLE_S / 10, self._free_if_idle, (worker.pool,))

    def _note_task(self, request: Any, **signal: Any) -> None:
        if request.name != PING:
            self._busy_at = time.monotonic()

    def _free_if_idle(self, pool: Any) -> None:
        if requests := list(state.reserved_requests):
            for request in requests:
                self._note_task(request)
        elif self._busy_at and time.monotonic() - self._busy_at > settings.IDLE_S:
            self._busy_at, count = None, pool.num_processes
            pool.shrink(count)
            pool.grow(count)
