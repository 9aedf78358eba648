"""Compares the rows with the stored files, and clears away what cancelled or killed stages have left."""

import time
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from clips.errors import in_words
from clips.models import Clip, Evidence, Output, StageRun
from clips.models.footage import IS_UNTIDY, ClipQuerySet
from clips.storage import originals, store
from clips.storage.writing import writing_since
from highlights.models import Highlight
from species.models import Sighting
from streaming.models import BroadcastCopy, Compilation

CLIP_FOLDERS = ("clips", "evidence", "broadcast")
FOLDERS = ("originals", "highlights", "films", *CLIP_FOLDERS)
TIDIED_AT_ONCE = 200


class Fault(StrEnum):
    MISSING = "missing"
    CHANGED = "changed"
    UNREADABLE = "unreadable"
    ORPHANED = "orphaned"


class Expected(NamedTuple):
    key: str
    clip_id: int | None
    size: int | None = None
    sha256: str = ""


class Finding(NamedTuple):
    fault: Fault
    key: str
    clip_id: int | None = None
    detail: str = ""


def findings(
    *, hashes: bool, on_checked: Callable[[int, int], None] = lambda done, total: None
) -> Iterator[Finding]:
    """It may run beside the pipeline, so each fault is looked up again before it is reported."""
    began = min(time.time(), writing_since())
    expected = {file.key: file for file in everything()}
    for done, file in enumerate(expected.values(), 1):
        if (finding := _check(file, hashes)) and _is_still_expected(file):
            yield finding
        on_checked(done, len(expected))

    strays = [file for folder in FOLDERS for file in store.listing(folder) if file.key not in expected]
    known = {file.key for file in everything()} if strays else set()
    busy = StageRun.objects.unfinished().values_list("clip", flat=True).distinct()
    in_use = {store.folder_for(folder, pk) for pk in busy for folder in CLIP_FOLDERS}
    for clip in Clip.objects.filter(is_being_deleted=True):
        in_use |= {original.key for original in originals.of(clip)}
        in_use |= {store.folder_for(folder, clip.pk) for folder in CLIP_FOLDERS}
    for key, _, stored_at in strays:
        is_settled = stored_at < began and "/".join(key.split("/")[:3]) not in in_use
        if is_settled and key not in known and store.exists(key):
            yield Finding(Fault.ORPHANED, key)


def remove_leftovers() -> None:
    """Deletes stray files in the folders of clips that have run since the last time. Never an original."""
    finished = Clip.objects.filter(IS_UNTIDY).at_rest()
    for pk, run in list(finished.values_list("pk", "run")[:TIDIED_AT_ONCE]):
        stored = {file.key for folder in CLIP_FOLDERS for file in store.listing(store.folder_for(folder, pk))}
        known = {file.key for file in _expected(Clip.objects.filter(pk=pk))}
        # Each run has keys of its own, so unless one has begun since the listing, none can need these.
        if (unchanged := finished.filter(pk=pk, run=run)).exists():
            strays = stored - known
            if strays and not originals.has_original(unchanged.get()):
                # After a restore, a video or photo that no row knows may be the only copy.
                strays = {key for key in strays if not key.startswith("clips/")}
            for key in strays:
                store.delete(key)
            unchanged.update(tidied_run=run)


def everything() -> Iterator[Expected]:
    yield from _expected(Clip.objects.all())
    yield from _films()


def _films() -> list[Expected]:
    films = Compilation.objects.exclude(key="").values_list("key", "size")
    return [Expected(key, None, size) for key, size in films]


def _expected(clips: ClipQuerySet) -> Iterator[Expected]:
    yield from map(Expected._make, originals.among(clips))
    outputs = Output.objects.filter(clip__in=clips)
    yield from map(Expected._make, outputs.values_list("key", "clip", "size", "sha256"))
    evidence = Evidence.objects.filter(stage_run__clip__in=clips).exclude(key="")
    yield from (Expected(*row) for row in evidence.values_list("key", "stage_run__clip"))
    pictured = Sighting.objects.filter(clip__in=clips, pictures_revision__isnull=False).order_by()
    for clip_id, keys in pictured.values_list("clip", "picture_keys"):
        yield from (Expected(key, clip_id) for key in keys)
    for copy in BroadcastCopy.objects.filter(clip__in=clips):
        yield from (Expected(key, copy.clip_id) for key in copy.keys)
    for made in Highlight.objects.filter(clip__in=clips).exclude(revision=None):
        yield from (Expected(made.key_of(name), made.clip_id) for name in made.files)


def _check(file: Expected, hashes: bool) -> Finding | None:
    finding = partial(Finding, key=file.key, clip_id=file.clip_id)
    try:
        if (size := store.size(file.key)) is None:
            return finding(Fault.MISSING)
        if file.size is not None and size != file.size:
            return finding(Fault.CHANGED, detail=f"It has {size:,} bytes, not {file.size:,}.")
        if hashes and file.sha256 and store.sha256(file.key) != file.sha256:
            return finding(Fault.CHANGED, detail="Its hash differs.")
    except OSError as error:
        return finding(Fault.UNREADABLE, detail=in_words(error))
    return None


def _is_still_expected(file: Expected) -> bool:
    if file.clip_id is None:
        return file in _films()
    running = StageRun.objects.filter(clip=file.clip_id, state=StageRun.State.RUNNING)
    may_be_rewritten = not file.key.startswith("originals/") and running.exists()
    return not may_be_rewritten and file in _expected(Clip.objects.filter(pk=file.clip_id))
