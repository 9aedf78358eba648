"""Working folders on the media's own disk, so that storing a finished file is a rename."""

import math
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from clips.storage.root import mounted

LOCK = "in-use.lock"


def _root() -> Path:
    root = mounted() / "scratch"
    root.mkdir(exist_ok=True)
    return root


@contextmanager
def scratch_folder() -> Iterator[Path]:
    root = _root()
    with FileLock(root / LOCK):
        folder = Path(tempfile.mkdtemp(prefix=f"{int(time.time())}-", dir=root))
        in_use = FileLock(folder / LOCK)
        in_use.acquire()
    try:
        yield folder
    finally:
        in_use.release()
        shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned() -> int:
    """A killed process leaves its folder, but not its lock. Returns how many folders are in use."""
    root = _root()
    with FileLock(root / LOCK):
        for folder in filter(Path.is_dir, root.iterdir()):
            with suppress(Timeout, FileNotFoundError), FileLock(folder / LOCK, blocking=False):
                shutil.rmtree(folder, ignore_errors=True)
        return sum(map(Path.is_dir, root.iterdir()))


def oldest_in_use() -> float:
    """When the longest-running work began."""
    remove_abandoned()
    starts = (folder.name.partition("-")[0] for folder in _root().iterdir())
    return min((int(start) - 1 for start in starts if start.isdecimal()), default=math.inf)
