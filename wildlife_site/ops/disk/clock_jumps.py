"""Keeps a clock that has leapt ahead from making everything look old enough to delete."""

import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta

from django.utils import timezone

from clips.models import DiskSettings
from clips.models.footage import TIME_TO_UNDO

LEAP_S = 24 * 3600
# Unlike `time.monotonic`, this goes on while the machine is suspended.
SINCE_BOOT = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


class ClockWatch:
    def __init__(self) -> None:
        self._offset_s, self._lock = _offset_s(), threading.Lock()

    def look(self) -> None:
        with self._lock:
            if (offset_s := _offset_s()) - self._offset_s > LEAP_S:
                DiskSettings.change(clock_leapt_at=timezone.now())
            self._offset_s = offset_s

    def if_trusted(self, delete_by_age: Callable[[], object]) -> None:
        self.look()
        if not deletions_wait_until():
            delete_by_age()


def deletions_wait_until() -> datetime | None:
    """For a week, which is time to notice. If the clock is put back, the wait is over."""
    now = timezone.now()
    recent = DiskSettings.objects.filter(clock_leapt_at__range=(now - TIME_TO_UNDO, now + timedelta(days=1)))
    leapt_at = recent.values_list("clock_leapt_at", flat=True).first()
    return leapt_at and leapt_at + TIME_TO_UNDO


def _offset_s() -> float:
    return timezone.now().timestamp() - time.clock_gettime(SINCE_BOOT)
