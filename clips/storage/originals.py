"""Whether a clip's original is still there."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from clips.errors import Outage
from clips.models import Clip
from clips.storage import store

_found_missing: ContextVar[frozenset[int]] = ContextVar("found_missing", default=frozenset())


def is_intact(clip: Clip) -> bool:
    return store.sha256(clip.original_key) == clip.sha256


@contextmanager
def looked_up(clips: Iterable[Clip]) -> Iterator[None]:
    """Asks the storage before a transaction begins, so that `is_known_missing` can answer within it."""
    missing: set[int] = set()
    with suppress(Outage):  # then the clip's stages wait for it, and find out
        missing = {clip.pk for clip in clips if not has_original(clip)}
    token = _found_missing.set(frozenset(missing))
    try:
        yield
    finally:
        _found_missing.reset(token)


def is_known_missing(clip: Clip) -> bool:
    """A retention rule has deleted it, or `looked_up` did not find it."""
    return clip.pk in _found_missing.get() or clip.as_queryset().exclude(original_deleted_at=None).exists()


def has_original(clip: Clip) -> bool:
    """Without it, the published clip is the only copy, and nothing may replace or remove that."""
    return not clip.is_being_deleted and store.size(clip.original_key) == clip.size
