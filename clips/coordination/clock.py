import threading
import time

from django.db.models.expressions import Combinable
from django.db.models.functions import Now


class Clock:
    """Whatever waits or expires takes one of these, so that a test can pass a faster one."""

    def now(self) -> float:
        """In seconds. It never goes back, whatever is done to the machine's time of day."""
        return time.monotonic()

    def wait(self, event: threading.Event, seconds: float) -> bool:
        """Until the event is set, or for so long. True if it is set."""
        return event.wait(seconds)

    def database_time(self) -> Combinable:
        """For a query. Machines' own clocks may differ, but they all share this one."""
        return Now()


REAL_TIME = Clock()
