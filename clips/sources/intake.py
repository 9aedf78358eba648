"""The one way in: copy, flush, verify by hash, and commit. Only then may a caller remove the source."""

import errno
import hashlib
import stat
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import MappingProxyType
from typing import Any

from django.db import transaction
from django.utils import timezone

from clips.detection import adjoining_people
from clips.errors import BadFootage, Outage
from clips.media.recording_time import TimeSource, from_camera
from clips.models import Arrival, Camera, Clip
from clips.pipeline import dispatch
from clips.sources.files import printable, sort_name
from clips.storage import root, space, store
from clips.storage.backend import hash_of
from clips.storage.writing import permission_to_write

MAX_BYTES = 128 * 10**9
CHUNK_BYTES = 1 << 20
SPARED_FOR = timedelta(days=1)
NO_FACTS: Mapping[str, Any] = MappingProxyType({})


class StillChanging(Exception):
    """The file changed while it was being copied."""


def signature_of(source: Path) -> str:
    status = source.stat()
    facts = (source.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def take(
    source: Path,
    camera: Camera,
    *,
    urgent: bool = False,
    moved_as: str = "",
    on_read: Callable[[int], None] = lambda size: None,
    facts: Mapping[str, Any] = NO_FACTS,
    on_record: Callable[[], object] = lambda: None,
) -> Arrival:
    """Store a file and start its pipeline. One that is already our own copy is moved, under `moved_as`.

    `facts` are fields of the clip that its source knows, and `on_record` runs in the same transaction.
    """
    arrival = Arrival(
        area=camera.area,
        source=moved_as or printable(source.parent.resolve() / source.name),
        signature=signature_of(source),
    )
    try:
        with permission_to_write() as scratch:
            clip = _store(source, source if moved_as else scratch / "original", camera, arrival, on_read)
            for name, value in facts.items():
                setattr(clip, name, value)
            with transaction.atomic():
                _record(clip, arrival, urgent)
                on_record()
    except BadFootage as error:
        arrival.outcome, arrival.reason = Arrival.Outcome.REFUSED, str(error)
        arrival.save()
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Outage("The disk is full.") from error
        raise
    return arrival


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise BadFootage(f"The file is {size / 1e9:.0f} GB. The limit is {MAX_BYTES / 1e9:.0f} GB.")


def _store(
    source: Path, copy: Path, camera: Camera, arrival: Arrival, on_read: Callable[[int], None]
) -> Clip:
    status, name = source.stat(), Path(arrival.source)
    if not stat.S_ISREG(status.st_mode):
        raise BadFootage("This is not an ordinary file.")
    check_size(status.st_size)

    if copy != source:
        space.require_room(status.st_size)
    sha256 = hash_of(source) if copy == source else _copy(source, copy, on_read)
    if signature_of(source) != arrival.signature:
        raise StillChanging("The file is still being written.")
    if copy.stat().st_size != status.st_size:
        raise OSError(errno.EIO, "Only a part of it could be read")
    known = _known_and_spared(sha256)
    key = known.original_key if known else f"originals/{sha256[:2]}/{sha256}{name.suffix.lower()}"
    # A duplicate mends a stored original that has gone missing or bad.
    if not (known and store.sha256(key) == sha256):
        root.adopt()
        store.put(key, copy)
        if store.sha256(key) != sha256:
            raise Outage("The stored copy differs from the file. The media disk may be failing.")

    clip = Clip(area=camera.area, camera=camera, name=name.name, sha256=sha256)
    clip.size, clip.original_key, clip.time_source = status.st_size, key, TimeSource.FILE
    clip.file_time, clip.sort_name = datetime.fromtimestamp(status.st_mtime, UTC), sort_name(arrival.source)
    clip.camera_time = clip.file_time.isoformat(timespec="seconds")
    if named := from_camera("", clip.name):  # known even if the file turns out to be unreadable
        clip.camera_time, clip.time_source = named[0].isoformat(), named[1]
    return clip


@transaction.atomic
def _known_and_spared(sha256: str) -> Clip | None:
    """No retention rule may delete its original between our finding it whole and the card being wiped."""
    same = Clip.objects.filter(sha256=sha256)
    until = timezone.now() + SPARED_FOR
    same.exclude(spared_until__gt=until).update(spared_until=until)
    if (known := same.first()) and known.is_being_deleted:
        raise Outage("A retention rule is deleting an earlier copy of this file. Try again in a moment.")
    return known


def _record(clip: Clip, arrival: Arrival, urgent: bool) -> None:
    if known := Clip.objects.filter(sha256=clip.sha256).first():
        arrival.clip, arrival.outcome = known, Arrival.Outcome.DUPLICATE
        arrival.reason = f"The same bytes as {known.name} (clip {known.pk})."
        # Locked, or the rule that deleted it would do so again, perhaps just after its card was wiped.
        restored = Clip.objects.filter(pk=known.pk).exclude(original_deleted_at=None)
        if restored.update(original_deleted_at=None, locked_at=timezone.now()):
            arrival.reason += " Its deleted original is back, and is now locked."
    else:
        clip.set_recorded_at()
        clip.save()
        dispatch.start(clip, urgent=urgent)
        adjoining_people.withdraw_adjoining(clip)
        arrival.clip, arrival.outcome = clip, Arrival.Outcome.TAKEN
    arrival.save()


def _copy(source: Path, destination: Path, on_read: Callable[[int], None]) -> str:
    digest = hashlib.sha256()
    with source.open("rb") as reading, destination.open("wb") as writing:
        while chunk := reading.read(CHUNK_BYTES):
            digest.update(chunk)
            writing.write(chunk)
            on_read(len(chunk))
    return digest.hexdigest()
