"""The one way in: copy, flush, verify by hash, and commit. Only then may a caller remove the source."""

import errno
import hashlib
import os
import stat
from datetime import UTC, datetime
from pathlib import Path

from django.db import transaction

from clips import neighbours, pipeline
from clips.errors import BadFootage, Outage
from clips.models import Arrival, Camera, Clip
from clips.sources.files import printable
from clips.sources.recording_time import TimeSource, from_camera
from clips.storage import store
from clips.storage.writing import permission_to_write

MAX_BYTES = 128 * 10**9
CHUNK_BYTES = 1 << 20


class StillChanging(Exception):
    """The file changed while it was being copied."""


def signature_of(source: Path) -> str:
    status = source.stat()
    facts = (source.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def take(source: Path, camera: Camera, *, urgent: bool = False, uploaded_as: str = "") -> Arrival:
    """Store a file and start its pipeline. An upload is already our own copy, so it is moved."""
    arrival = Arrival(
        area=camera.area, source=uploaded_as or printable(source), signature=signature_of(source)
    )
    try:
        with permission_to_write() as scratch:
            copy = source if uploaded_as else scratch / "original"
            _record(_store(source, copy, camera, arrival), arrival, urgent)
    except BadFootage as error:
        arrival.outcome, arrival.reason = Arrival.Outcome.REFUSED, str(error)
        arrival.save()
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Outage("The disk is full.") from error
        raise
    return arrival


def is_intact(clip: Clip) -> bool:
    return _stored_hash(clip.original_key) == clip.sha256


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise BadFootage(f"The file is {size / 1e9:.0f} GB. The limit is {MAX_BYTES / 1e9:.0f} GB.")


def _store(source: Path, copy: Path, camera: Camera, arrival: Arrival) -> Clip:
    status, name = source.stat(), Path(arrival.source)
    if not stat.S_ISREG(status.st_mode):
        raise BadFootage("This is not an ordinary file.")
    check_size(status.st_size)

    sha256 = _hash(source) if copy == source else _copy(source, copy)
    if signature_of(source) != arrival.signature:
        raise StillChanging("The file is still being written.")
    known = Clip.objects.filter(sha256=sha256).first()
    key = known.original_key if known else f"originals/{sha256[:2]}/{sha256}{name.suffix.lower()}"
    # A duplicate mends a stored original that has gone missing or bad.
    if not (known and _stored_hash(key) == sha256):
        store.put(key, copy)
        if _stored_hash(key) != sha256:
            raise Outage("The stored copy differs from the file. The media disk may be failing.")

    clip = Clip(area=camera.area, camera=camera, name=name.name, sha256=sha256)
    clip.size, clip.original_key, clip.time_source = status.st_size, key, TimeSource.FILE
    clip.camera_time = datetime.fromtimestamp(int(status.st_mtime), UTC).isoformat()
    if named := from_camera("", clip.name):  # known even if the file turns out to be unreadable
        clip.camera_time, clip.time_source = named[0].isoformat(), named[1]
    return clip


@transaction.atomic
def _record(clip: Clip, arrival: Arrival, urgent: bool) -> None:
    if known := Clip.objects.filter(sha256=clip.sha256).first():
        arrival.clip, arrival.outcome = known, Arrival.Outcome.DUPLICATE
        arrival.reason = f"The same bytes as {known.name} (clip {known.pk})."
    else:
        clip.set_recorded_at()
        clip.save()
        pipeline.start(clip, urgent=urgent)
        neighbours.take_back_around(clip)
        arrival.clip, arrival.outcome = clip, Arrival.Outcome.TAKEN
    arrival.save()


def _copy(source: Path, destination: Path) -> str:
    digest = hashlib.sha256()
    with source.open("rb") as reading, destination.open("wb") as writing:
        while chunk := reading.read(CHUNK_BYTES):
            digest.update(chunk)
            writing.write(chunk)
    return digest.hexdigest()


def _stored_hash(key: str) -> str | None:
    if not store.exists(key):
        return None
    with store.local_copy(key) as path:
        return _hash(path)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        if hasattr(os, "posix_fadvise"):  # read the disk, not the page cache
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return hashlib.file_digest(file, "sha256").hexdigest()
