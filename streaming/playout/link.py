"""How much of the stream a receiver has really taken, behind the buffers that hide it."""

from collections import deque

CONNECT_WITHIN_S = 10.0
STALLED_AFTER_S = 5.0
# The receiver's system acknowledges bytes that its program has yet to read. So video counts as taken only
# when this many more seconds, and this many more bytes, have been acknowledged.
RECEIVER_BUFFER_S, RECEIVER_BUFFER_BYTES = 6.0, 1_500_000
# ffmpeg goes on writing between its report and our look at the backlog, so what has been delivered seems to
# rise and fall by some kilobytes even when nothing moves. Only a gain of this much counts as progress.
PROGRESS_BYTES = 64_000


class Link:
    """Judges one connection from ffmpeg's progress reports and its socket's backlog. Times are monotonic."""

    def __init__(self, now: float) -> None:
        self.is_connected = False
        self.delivered_bytes = 0
        # Delivered: acknowledged by the receiver's system. Taken: also read by its program.
        self.delivered_s = self.taken_s = -1.0
        self._written_bytes = 0
        self._advanced_at, self._advanced_to_bytes = now, 0
        self._in_flight: deque[tuple[int, float]] = deque()
        self._unproven: deque[tuple[int, float]] = deque()
        self._recent: deque[tuple[float, int]] = deque([(now, 0)], maxlen=8)

    def wrote(self, total_bytes: int, position_s: float, now: float) -> None:
        self._advanced_at = self._advanced_at if self.is_connected else now
        self.is_connected, self._written_bytes = True, total_bytes
        self._in_flight.append((total_bytes, position_s))

    def update(self, unacknowledged_bytes: int, now: float) -> None:
        self.delivered_bytes = max(self.delivered_bytes, self._written_bytes - unacknowledged_bytes)
        if self.delivered_bytes > self._advanced_to_bytes + PROGRESS_BYTES:
            self._advanced_at, self._advanced_to_bytes = now, self.delivered_bytes
        self._recent.append((now, self.delivered_bytes))
        while self._in_flight and self._in_flight[0][0] <= self.delivered_bytes:
            self._unproven.append(self._in_flight.popleft())
            self.delivered_s = self._unproven[-1][1]
        while self._unproven and self._is_past_the_buffer(*self._unproven[0]):
            self.taken_s = self._unproven.popleft()[1]

    def note_idle(self, now: float) -> None:
        """There is nothing to send, so the lack of progress is not counted as a stall."""
        if self.is_connected:
            self._advanced_at = now

    def is_stalled(self, now: float) -> bool:
        return now - self._advanced_at > (STALLED_AFTER_S if self.is_connected else CONNECT_WITHIN_S)

    def is_moving(self, now: float) -> bool:
        return now - self._advanced_at < STALLED_AFTER_S / 2

    @property
    def kbps(self) -> float:
        (first_at, first_bytes), (last_at, last_bytes) = self._recent[0], self._recent[-1]
        return (last_bytes - first_bytes) * 8 / 1000 / max(last_at - first_at, 1)

    def _is_past_the_buffer(self, total_bytes: int, position_s: float) -> bool:
        return (
            self.delivered_s - position_s >= RECEIVER_BUFFER_S
            and self.delivered_bytes - total_bytes >= RECEIVER_BUFFER_BYTES
        )
