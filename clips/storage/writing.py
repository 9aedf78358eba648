"""Lets a fresh start wait until nothing is being written. Stages need none of this, as they have rows."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from django.conf import settings

from clips.coordination import leases
from clips.errors import Outage
from clips.models import Pause
from clips.storage.scratch import oldest_in_use, remove_abandoned, scratch_folder

WRITING = "writing"
# Another machine does not say when it began, and a large original takes this long.
LONGEST_WRITE_S = 6 * 3600


@contextmanager
def permission_to_write() -> Iterator[Path]:
    """A scratch folder. Store the files and commit their rows before leaving it."""
    # In this order, either we see the pause, or whoever made it sees our folder or lease.
    with scratch_folder() as scratch, leases.shared(WRITING) if settings.STORAGE else nullcontext():
        if Pause.holding(Pause.EVERYTHING).exists():
            raise Outage("A fresh start is under way. Try again in a moment.")
        yield scratch


def is_anyone_writing() -> bool:
    return leases.is_held(WRITING) if settings.STORAGE else remove_abandoned() > 0


def writing_since() -> float:
    """A file that was stored after this may have yet to get its row."""
    if not settings.STORAGE:
        return oldest_in_use()
    return time.time() - LONGEST_WRITE_S if leases.is_held(WRITING) else math.inf
