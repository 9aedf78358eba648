"""A broadcast copy's frames, read ahead by a thread of their own so that the feeder never waits on a disk."""

import logging
import threading
from collections import deque
from collections.abc import Iterator

from clips.coordination.clock import REAL_TIME, Clock
from clips.errors import Outage
from streaming.broadcast.frames import Frame

logger = logging.getLogger(__name__)

READ_AHEAD_S, REFILL_S = 8, 2.0


class ClipReader:
    """The feeder notes on it when it starts and ends, in stream time."""

    def __init__(self, frames: Iterator[Frame], count: int, rate: int, clock: Clock = REAL_TIME) -> None:
        self.count = self.remaining = count
        self.start_s: float | None = None
        self.end_s: float | None = None
        self.is_broken = False
        self.closed = threading.Event()
        self._rate, self._clock = rate, clock
        self._buffer: deque[Frame] = deque()
        threading.Thread(target=self._read, args=[frames], daemon=True, name="reader").start()

    @property
    def is_ready(self) -> bool:
        return len(self._buffer) >= min(self.count, self._rate)

    def take(self) -> Frame | None:
        """None at the end, or when the disk has not kept up."""
        if not self._buffer:
            return None
        self.remaining -= 1
        return self._buffer.popleft()

    def _read(self, frames: Iterator[Frame]) -> None:
        try:
            for _ in range(self.count):
                while len(self._buffer) >= READ_AHEAD_S * self._rate and not self.closed.is_set():
                    self._clock.wait(self.closed, REFILL_S)
                if self.closed.is_set():
                    return
                self._buffer.append(next(frames))
        except Outage:
            self.closed.set()
        except Exception:
            logger.exception("A broadcast copy cannot be read")
            self.is_broken = True
