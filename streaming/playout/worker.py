"""Makes the playout a part of the Celery worker on the `stream` queue.

It is not a Celery task, as Redis would deliver that again after an hour, and so start a second stream.
"""

import logging
import threading
from typing import Any

from celery import bootsteps
from django.conf import settings
from django.db import InterfaceError, OperationalError

from clips.coordination import loops
from clips.coordination.clock import REAL_TIME, Clock
from clips.coordination.leases import CHANNEL_LEASE_S, Named, RenewalWatch
from clips.models import NamedLease
from streaming.playout import heartbeat, outage_playlist, preview
from streaming.playout.director import Director
from streaming.youtube import live

logger = logging.getLogger(__name__)

POLL_S, FETCH_S = 1.0, 5.0
RENEW_S = 3
# With no audience. Whatever brings one wakes the director too.
IDLE_POLL_S = 5.0


class PlayoutStep(bootsteps.StartStopStep):
    wake = threading.Event()

    def include_if(self, worker: Any) -> bool:
        return "stream" in worker.app.amqp.queues.consume_from

    def start(self, worker: Any) -> None:
        self._stopped, run = threading.Event(), Playout(self.wake).run
        self._thread = threading.Thread(target=run, args=[self._stopped], daemon=True, name="director")
        self._thread.start()

    def stop(self, worker: Any) -> None:
        self._stopped.set()
        self.wake.set()
        self._thread.join(10)

    terminate = stop


class Playout:
    """Runs a director for as long as this worker holds the channel's lease.

    While it cannot reach the database, the director carries on, and its heartbeat keeps the others waiting.
    """

    def __init__(self, wake: threading.Event, clock: Clock = REAL_TIME) -> None:
        self._wake, self._clock, self._lease = wake, clock, Named("stream", CHANNEL_LEASE_S, clock)
        self._director: Director | None = None
        self._heartbeat, self._relay = heartbeat.Heartbeat(clock), preview.Relay()
        self._renewals, self._ask_at = RenewalWatch(clock), 0.0

    def run(self, stopped: threading.Event) -> None:
        """The other loops have threads, as each waits on something else: Redis, the bucket or Google."""
        if settings.STORAGE:
            loops.in_background(self.tell_other_machines, POLL_S, until=stopped, clock=self._clock)
            loops.in_background(outage_playlist.fetch_files, FETCH_S, until=stopped, clock=self._clock)
        loops.in_background(self.watch_youtube, self.interval_s, until=stopped, clock=self._clock)
        loops.repeat(self.step, self.interval_s, until=stopped, wake=self._wake, clock=self._clock)
        self.stop()

    def interval_s(self) -> float:
        return IDLE_POLL_S if self._director and self._director.is_idle else POLL_S

    def tell_other_machines(self) -> None:
        if (director := self._director) and director.is_sending:
            self._heartbeat.beat()
        self._relay.step(is_watched=bool(director and director.is_watched))

    def watch_youtube(self) -> None:
        if director := self._director:
            live.check_if_due(director.outlets.reconnect)

    def step(self) -> None:
        if self._director and self._director.has_fallen_silent():
            logger.error("The channel has stopped sending, so its playout starts over")
            silent, self._director, self._ask_at = self._director, None, 0
            silent.shut_down("The playout started over.")
        if settings.STORAGE and not self._director and self._heartbeat.hears_another():
            return
        try:
            if self._clock.now() > self._ask_at:
                self._take_or_give_up(self._may_send())
            if self._director:
                self._director.step()
        except (OperationalError, InterfaceError):
            # Once it is back, whoever was sending gets the whole time to renew.
            self._renewals, self._ask_at = RenewalWatch(self._clock), 0
            if self._heartbeat.has_a_successor:
                self._take_or_give_up(is_ours=False)
            if self._director:
                self._director.step_without_database()
            raise

    def stop(self) -> None:
        if self._director:
            self._director.shut_down("The worker stopped.")
        self._lease.release()

    def _may_send(self) -> bool:
        """Without a bucket there is only this machine, so its file lock is enough."""
        if not settings.STORAGE:
            return self._lease.lock_this_machine()
        return (bool(self._director) or not self._another_renews()) and self._lease.take_or_renew()

    def _another_renews(self) -> bool:
        held = NamedLease.objects.filter(name="stream", lease__isnull=False)
        theirs = held.exclude(holder=settings.MACHINE)
        return not self._renewals.unrenewed(theirs) and bool(theirs)

    def _take_or_give_up(self, is_ours: bool) -> None:
        if is_ours:
            self._heartbeat.note_lease(is_new=not self._director)
            if not self._director:
                Director.take_over()
                self._director = Director(self._wake.set, self._clock)
        elif self._director:
            logger.warning("Another worker has taken over the channel")
            self._director.shut_down("Another worker has taken over.")
            self._director = None
        self._ask_at = self._clock.now() + (RENEW_S if is_ours else 0)
