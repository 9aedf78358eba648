"""Makes the playout a part of the Celery worker on the `stream` queue.

As a task it would be delivered again after an hour, and become a second publisher.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import bootsteps
from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from clips.errors import Outage
from clips.leases import Claim
from streaming.playout import preview, reserve
from streaming.playout.director import Director

logger = logging.getLogger(__name__)

POLL_S, FETCH_S = 1.0, 5.0
LEASE_S, RENEW_S = 15, 3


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
        for step, every_s in (
            [(reserve.fetch_files, FETCH_S), (preview.Relay().step, POLL_S)] if settings.STORAGE else ()
        ):
            threading.Thread(target=_repeat, args=[step, every_s, self._stopped], daemon=True).start()

    def stop(self, worker: Any) -> None:
        self._stopped.set()
        self.wake.set()
        self._thread.join(10)

    terminate = stop


class Seat:
    """Only one worker directs, by a lease. Without the database nobody can take that, so it carries on."""

    def __init__(self, wake: threading.Event) -> None:
        self._wake, self._claim = wake, Claim("stream", LEASE_S)
        self._director: Director | None = None
        self._ask_at = 0.0

    def step(self) -> None:
        if self._director and self._director.has_fallen_silent():
            logger.error("The channel has stopped sending, so its playout starts over")
            silent, self._director, self._ask_at = self._director, None, 0
            silent.shut_down("The playout started over.")
        try:
            if time.monotonic() > self._ask_at:
                self._take_or_give_up(self._claim.renew())
            if self._director:
                self._director.step()
        except (OperationalError, InterfaceError):
            # Once it is back, whoever was sending gets the time to renew.
            self._ask_at = 0 if self._director else time.monotonic() + LEASE_S / 2
            if self._director:
                self._director.step_without_database()
            raise

    def leave(self) -> None:
        if self._director:
            self._director.shut_down("The worker stopped.")
        self._claim.release()

    def _take_or_give_up(self, is_ours: bool) -> None:
        if is_ours and not self._director:
            Director.take_over()
            self._director = Director(self._wake.set)
        elif self._director and not is_ours:
            self._director.shut_down("Another worker has taken over.")
            self._director = None
        self._ask_at = time.monotonic() + (RENEW_S if is_ours else 0)


def direct(wake: threading.Event, stopped: threading.Event) -> None:
    seat = Seat(wake)
    _repeat(seat.step, POLL_S, stopped, wake)
    seat.leave()


def _repeat(
    step: Callable[[], None], every_s: float, stopped: threading.Event, wake: threading.Event | None = None
) -> None:
    last_error = ""
    while not stopped.is_set():
        if wake:
            wake.clear()
        try:
            step()
        except Exception as error:
            if repr(error) != last_error and not isinstance(error, Outage):
                logger.exception("The channel carries on, and this will be tried again")
            last_error = repr(error)
            with suppress(Exception):  # nothing may end this loop
                connection.close()
        (wake or stopped).wait(every_s)
    connection.close()
