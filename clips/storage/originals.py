"""Whether a clip's original is still there."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from types import MappingProxyType

from clips.errors import Outage
from clips.models import Clip
from clips.storage import store

# By clip, whether `looked_up` found its original missing.
_answers: ContextVar[Mapping[int, bool]] = ContextVar("answers", default=MappingProxyType({}))


def is_intact(clip: Clip) -> bool:
    return store.sha256(clip.original_key) == clip.sha256


@contextmanager
def looked_up(clips: Iterable[Clip]) -> Iterator[None]:
    """Asks the storage before a transaction begins, so that `is_known_missing` can answer within it.

    It does not ask again about a clip that an outer block has asked about.
    """
    new = [clip for clip in clips if clip.pk not in _answers.get()]
    answers = {clip.pk: False for clip in new}
    with suppress(Outage):  # then the clip's stages wait for it, and find out
        answers = {clip.pk: not has_original(clip) for clip in new}
    token = _answers.set({**_answers.get(), **answers})
    try:
        yield
    finally:
        _answers.reset(token)


def is_known_missing(clip: Clip) -> bool:
    """A retention rule has deleted it, or `looked_up` did not find it."""
    return _answers.get().get(clip.pk) or clip.as_queryset().exclude(original_deleted_at=None).exists()


def has_original(clip: Clip) -> bool:
    """Without it, the published clip is the only copy, and nothing may replace or remove that."""
    return not clip.is_being_deleted and store.size(clip.original_key) == clip.size
