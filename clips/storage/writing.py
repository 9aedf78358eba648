"""Lets a fresh start know when nothing is being written. Stages need none of this: their rows say so."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clips.errors import Outage
from clips.models import Pause
from clips.storage.scratch import scratch_folder


@contextmanager
def permission_to_write() -> Iterator[Path]:
    """A scratch folder. Store the files and commit their rows before leaving it."""
    # In this order, either we see the pause, or whoever made it sees our folder.
    with scratch_folder() as scratch:
        if Pause.holding(Pause.EVERYTHING).exists():
            raise Outage("A fresh start is under way. Try again in a moment.")
        yield scratch
