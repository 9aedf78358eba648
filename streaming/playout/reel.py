"""A broadcast copy's frames, read ahead by a thread of their own so that the feeder never waits on a disk."""

import logging
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np

from clips.errors import Outage
from clips.media.broadcast import Profile, read_pictures
from clips.media.pcm import read_samples
from clips.storage import store

logger = logging.getLogger(__name__)

READ_AHEAD_S, REFILL_S = 8, 2.0


class Frame(NamedTuple):
    picture: bytes
    is_keyframe: bool
    sound: np.ndarray


def read_frames(picture_keys: Sequence[str], sound_key: str, profile: Profile) -> Iterator[Frame]:
    """All its files are opened at the start, so a copy that is remade while it is on air plays to its end."""
    step = profile.samples_per_frame
    with ExitStack() as stack:
        sound, *parts = (stack.enter_context(_opened(key)) for key in (sound_key, *picture_keys))
        for number, (picture, is_keyframe) in enumerate(chain.from_iterable(map(read_pictures, parts))):
            if not (within := number % profile.rate):
                second = read_samples(sound, profile.rate * step)
            yield Frame(picture, is_keyframe, second[within * step : (within + 1) * step])


def _opened(key: str) -> BinaryIO:
    with store.local_copy(key) as path:
        return path.open("rb")


class Reel:
    """The feeder notes on it when it starts and ends, in stream time."""

    def __init__(self, frames: Iterator[Frame], count: int, rate: int) -> None:
        self.count = self.remaining = count
        self.start_s: float | None = None
        self.end_s: float | None = None
        self.is_broken = False
        self.closed = threading.Event()
        self._rate = rate
        self._buffer: deque[Frame] = deque()
        threading.Thread(target=self._read, args=[frames], daemon=True, name="reel").start()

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
                    self.closed.wait(REFILL_S)
                if self.closed.is_set():
                    return
                self._buffer.append(next(frames))
        except Outage:
            self.closed.set()
        except Exception:
            logger.exception("A broadcast copy cannot be read")
            self.is_broken = True
