"""Clocks for the channel and the leases, so that a test need not wait for them."""

import time
from datetime import timedelta

from clips.coordination.clock import Clock
from clips.coordination.leases import RenewalWatch
from clips.pipeline import recovery


class FastClock(Clock):
    """It runs `pace` times as fast as the real one, and can be put forward."""

    def __init__(self, pace=1):
        self._pace, self._began, self._skipped_s = pace, time.monotonic(), 0

    def skip(self, seconds):
        self._skipped_s += seconds

    def now(self):
        return self._began + (time.monotonic() - self._began) * self._pace + self._skipped_s

    def wait(self, event, seconds):
        return event.wait(seconds / self._pace)

    def database_time(self):
        return super().database_time() + timedelta(seconds=self.now() - time.monotonic())


def recover_for(seconds, clock=None, each_time=lambda: None):
    """Takes back dead workers' stages as housekeeping would in that time."""
    watch = RenewalWatch(clock := clock or FastClock())
    for _ in range(0, round(seconds), 3):
        recovery.reclaim_expired_leases(watch)
        each_time()
        clock.skip(3)
    recovery.reclaim_expired_leases(watch)
