"""The one loop for work that goes on for as long as a service runs, whatever goes wrong in it."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from django.db import connection

from clips.coordination import retries
from clips.coordination.clock import REAL_TIME, Clock
from clips.errors import Outage

logger = logging.getLogger(__name__)

Step = Callable[[], object]
# In seconds. A function is asked afresh after each step.
Interval = float | Callable[[], float]
Steps = Sequence[tuple[Step, float]]  # each with the seconds between its runs
LONGEST_REST_S = 30


def log_error(error: Exception) -> None:
    if not isinstance(error, Outage):  # the console reports those
        logger.error("This will be tried again", exc_info=error)


class _Guarded:
    """A step that never raises. An error is reported once, however often it repeats."""

    def __init__(self, step: Step, on_new_error: Callable[[Exception], None] = log_error) -> None:
        self._step, self._on_new_error, self._reported = step, on_new_error, ""

    def __call__(self) -> object:
        """What the step returns, or else its error."""
        try:
            result, self._reported = self._step(), ""
        except Exception as error:
            with suppress(Exception):
                connection.close()  # it may be broken, and the next query opens another
                if repr(error) != self._reported:
                    self._on_new_error(error)
                    self._reported = repr(error)
            return error
        return result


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

    With `back_off_to_s`, each failure doubles the wait, up to that. Setting `wake` cuts a wait short, so
    whoever sets `until` must set `wake` too.
    """
    every_s = interval if callable(interval) else lambda: interval
    until, attempt, failures = until or threading.Event(), _Guarded(step, on_new_error), 0
    while not until.is_set():
        began, began_cpu = clock.now(), time.thread_time()
        if wake:
            wake.clear()
        result = attempt()
        was_working = clock.now() - began > back_off_to_s  # for a good while, so it is no failure in a row
        failures = (1 if was_working else failures + 1) if isinstance(result, Exception) else 0
        backed_off_s = retries.wait_after(failures, 2 * every_s(), back_off_to_s) if failures else 0
        if result is not True and (wait_s := max(every_s(), backed_off_s)):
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
    """Steps that share a thread, each at its own interval. One that fails holds up no other."""

    def __init__(self, steps: Steps, clock: Clock = REAL_TIME) -> None:
        self._intervals, self._clock = {_Guarded(step): every_s for step, every_s in steps}, clock
        self._due_at = dict.fromkeys(self._intervals, clock.now())

    def __call__(self) -> None:
        """Does the steps that are due. One that returns True is due again at once."""
        for step, every_s in self._intervals.items():
            if self._clock.now() >= self._due_at[step]:
                wait_s = 0 if step() is True else every_s
                self._due_at[step] = self._clock.now() + wait_s

    def until_next_s(self) -> float:
        return max(0, min(self._due_at.values()) - self._clock.now())


def run_for_ever(*threads: Steps) -> None:
    """Gives each list of steps a thread, so that a step that hangs holds up only those in its own list."""
    schedules = map(Schedule, filter(None, threads))
    for thread in [in_background(schedule, schedule.until_next_s) for schedule in schedules]:
        thread.join()
