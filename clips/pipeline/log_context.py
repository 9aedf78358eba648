"""Says which clip a log line is about, whichever module wrote it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

current_clip: ContextVar[int | None] = ContextVar("clip", default=None)


@contextmanager
def about_clip(clip_id: int) -> Iterator[None]:
    token = current_clip.set(clip_id)
    try:
        yield
    finally:
        current_clip.reset(token)
