"""A clip's originals: one video, or the photos of a burst."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from django.db.models import Q

from clips.errors import Outage
from clips.models import Clip, Photo
from clips.models.footage import ClipQuerySet
from clips.storage import store

# By clip, whether `looked_up` found its original missing.
_answers: ContextVar[Mapping[int, bool]] = ContextVar("answers", default=MappingProxyType({}))


class Original(NamedTuple):
    key: str
    clip_id: int
    size: int
    sha256: str


def of(clip: Clip) -> list[Original]:
    """In order. A retention rule may have deleted them."""
    if clip.is_burst:
        return list(map(Original._make, clip.photo_files.values_list("key", "clip", "size", "sha256")))
    return [Original(clip.original_key, clip.pk, clip.size, clip.sha256)]


def find(sha256: str) -> tuple[Clip | None, Photo | None]:
    """The clip that has this original, and the photo if it is one."""
    photo = Photo.objects.filter(sha256=sha256).select_related("clip").first()
    return (photo.clip, photo) if photo else (Clip.objects.filter(sha256=sha256).first(), None)


def all_keys() -> set[str]:
    return {
        *Clip.objects.values_list("original_key", flat=True),
        *Photo.objects.values_list("key", flat=True),
    }


def among(clips: ClipQuerySet, *, deleted: bool = False) -> Iterator[Original]:
    """Those that should be stored, or those that a retention rule has deleted."""
    is_kept = Q(original_deleted_at=None)
    videos = clips.filter(~is_kept if deleted else is_kept, photo_files=None).order_by("pk")
    yield from map(Original._make, videos.values_list("original_key", "pk", "size", "sha256"))
    photos = Photo.objects.filter(clip__in=clips, is_deleted=deleted).order_by("pk")
    yield from map(Original._make, photos.values_list("key", "clip", "size", "sha256"))


@contextmanager
def local_copy(clip: Clip) -> Iterator[Path]:
    """A path for `clips.media`. A burst's is a folder of links, each named by its photo's index."""
    with ExitStack() as stack:
        paths = [stack.enter_context(store.local_copy(original.key)) for original in of(clip)]
        if not clip.is_burst:
            yield paths[0]
            return
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for index, path in enumerate(paths):
            (folder / str(index)).symlink_to(path.absolute())
        yield folder


def is_intact(clip: Clip) -> bool:
    return all(store.sha256(original.key) == original.sha256 for original in of(clip))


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
    return not clip.is_being_deleted and all(
        store.size(original.key) == original.size for original in of(clip)
    )
