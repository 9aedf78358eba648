"""Makes the playout a part of the Celery worker on the `stream` queue.

As a task it would be delivered again after an hour, and become a second publisher.
"""

import logging
import threading
from typing import Any

from celery import bootsteps
from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

from streaming.playout.director import Director

logger = logging.getLogger(__name__)

POLL_S = 1.0


class PlayoutStep(bootsteps.StartStopStep):
    wake = threading.Event()

    def include_if(self, worker: Any) -> bool:
        return "stream" in worker.app.amqp.queues.consume_from

    def start(self, worker: Any) -> None:
        self._stopped = threading.Event()
        self._thread = threading.Thread(
            target=direct, args=[self.wake, self._stopped], daemon=True, name="director"
        )
        self._thread.start()

    def stop(self, worker: Any) -> None:
        self._stopped.set()
        self.wake.set()
        self._thread.join(10)

    terminate = stop


def direct(wake: threading.Event, stopped: threading.Event) -> None:
    """A second worker waits here, and takes over when the first one's lock dies with it."""
    lock = FileLock(settings.HOME / "run" / "stream.lock")
    director: Director | None = None
    last_error = ""
    while not stopped.is_set():
        wake.clear()
        try:
            if director is None:
                lock.acquire(timeout=0)
                Director.take_over()
                director = Director(wake.set)
            director.step()
        except Timeout:
            pass
        except Exception as error:
            if repr(error) != last_error:
                logger.exception("The channel carries on without its director for a moment")
            last_error = repr(error)
            connection.close()
        wake.wait(POLL_S)
    if director:
        director.shut_down("The worker stopped.")
    lock.release(force=True)
    connection.close()
