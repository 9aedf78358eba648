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
from clips.storage.scratch import scratch_folder

MAX_BYTES = 128 * 10**9
CHUNK_BYTES = 1 << 20


class StillChanging(Exception):
    """The file changed while it was being copied."""


def signature_of(source: Path) -> str:
    status = source.stat()
    facts = (source.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def take(source: Path, camera: Camera, *, urgent: bool = False) -> Arrival:
    """Store a file and start its pipeline."""
    arrival = Arrival(area=camera.area, source=printable(source), signature=signature_of(source))
    try:
        _record(_store(source, camera, arrival), arrival, urgent)
    except BadFootage as error:
        arrival.outcome, arrival.reason = Arrival.Outcome.REFUSED, str(error)
        arrival.save()
        return arrival
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Outage("The disk is full.") from error
        raise
    return arrival


def _store(source: Path, camera: Camera, arrival: Arrival) -> Clip:
    status = source.stat()
    if not stat.S_ISREG(status.st_mode):
        raise BadFootage("This is not an ordinary file.")
    if status.st_size > MAX_BYTES:
        raise BadFootage(f"The file is {status.st_size / 1e9:.0f} GB. The limit is {MAX_BYTES / 1e9:.0f} GB.")

    with scratch_folder() as scratch:
        copy = scratch / "original"
        sha256 = _copy(source, copy)
        if signature_of(source) != arrival.signature:
            raise StillChanging("The file is still being written.")
        known = Clip.objects.filter(sha256=sha256).first()
        key = known.original_key if known else f"originals/{sha256[:2]}/{sha256}{source.suffix.lower()}"
        # A duplicate mends a stored original that has gone missing or bad.
        if not (known and _stored_hash(key) == sha256):
            store.put(key, copy)
            if _stored_hash(key) != sha256:
                raise Outage("The stored copy differs from the file. The media disk may be failing.")

    clip = Clip(area=camera.area, camera=camera, name=printable(source.name), sha256=sha256)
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
    with store.local_copy(key) as path, path.open("rb") as file:
        if hasattr(os, "posix_fadvise"):  # read the disk, not the page cache
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return hashlib.file_digest(file, "sha256").hexdigest()
