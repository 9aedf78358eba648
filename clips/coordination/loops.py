"""The one loop for work that goes on for as long as a service runs, whatever goes wrong in it."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from django.db import connection

from clips.coordination.clock import REAL_TIME, Clock
from clips.errors import Outage

logger = logging.getLogger(__name__)

Step = Callable[[], object]
# In seconds. A function is asked afresh after each step.
Interval = float | Callable[[], float]
LONGEST_REST_S = 30


def log_error(error: Exception) -> None:
    if not isinstance(error, Outage):  # the console reports those
        logger.error("This will be tried again", exc_info=error)


def repeat(
    step: Step,
    interval: Interval,
    *,
    until: threading.Event | None = None,
    wake: threading.Event | None = None,
    on_new_error: Callable[[Exception], None] = log_error,
    back_off_to_s: float = 0,
    share_of_core: float = 1,
    clock: Clock = REAL_TIME,
) -> None:
    """Calls `step` every so often, or again at once if it returns True, until that event is set.

    An error is reported once, however often it repeats. With `back_off_to_s`, each failure doubles the wait,
    up to that. Setting `wake` cuts a wait short; then set it along with `until`, too.
    """
    every_s = interval if callable(interval) else lambda: interval
    until, last_error, wait_after_failure_s = until or threading.Event(), "", every_s()
    while not until.is_set():
        began, began_cpu = clock.now(), time.thread_time()
        if wake:
            wake.clear()
        try:
            wait_s = 0 if step() is True else every_s()
            last_error, wait_after_failure_s = "", every_s()
        except Exception as error:
            if clock.now() - began > back_off_to_s:  # it had been working for a good while
                wait_after_failure_s = every_s()
            wait_s = wait_after_failure_s = max(every_s(), min(2 * wait_after_failure_s, back_off_to_s))
            with suppress(Exception):  # nothing may end this loop
                connection.close()  # it may be broken, and the next query opens another
                if repr(error) != last_error:
                    on_new_error(error)
                    last_error = repr(error)
        if wait_s:
            rest_s = min(LONGEST_REST_S, (time.thread_time() - began_cpu) * (1 / share_of_core - 1))
            clock.wait(wake or until, max(wait_s, rest_s))
    connection.close()


def in_background(
    step: Step, interval: Interval, *, name: str | None = None, **options: Any
) -> threading.Thread:
    """`repeat`, in a thread of its own."""
    thread = threading.Thread(target=repeat, args=(step, interval), kwargs=options, name=name, daemon=True)
    thread.start()
    return thread


class Schedule:
    """A step that does whichever of its jobs are due, so that they can share a thread.

    Each job is given with the seconds between its runs. One that fails holds up no other.
    """

    def __init__(self, jobs: Sequence[tuple[Step, float]], clock: Clock = REAL_TIME) -> None:
        self._intervals, self._clock = dict(jobs), clock
        self._due_at = dict.fromkeys(self._intervals, clock.now())
        self._last_errors: dict[Step, str] = {}

    def __call__(self) -> None:
        for job, every_s in self._intervals.items():
            if self._clock.now() >= self._due_at[job]:
                self._run(job)
                self._due_at[job] = self._clock.now() + every_s

    def until_next_s(self) -> float:
        return max(0, min(self._due_at.values()) - self._clock.now())

    def _run(self, job: Step) -> None:
        try:
            job()
        except Exception as error:
            connection.close()  # it may be broken, and the next query opens another
            if self._last_errors.get(job) != repr(error):
                log_error(error)
            self._last_errors[job] = repr(error)
        else:
            self._last_errors.pop(job, None)
