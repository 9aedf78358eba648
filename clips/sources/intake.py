"""The one way in: copy, flush, verify by hash, and commit. Only then may a caller remove the source."""

import errno
import hashlib
import os
import re
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from clips.corrections import superseding
from clips.corrections.safeguards import apply as apply_safeguards
from clips.dates import reading
from clips.detection import adjoining_people
from clips.errors import BadFootage, Outage
from clips.fingerprints import fingerprint
from clips.grouping import bursts
from clips.json_values import to_json
from clips.media import devices, photos
from clips.media.exif import Exif
from clips.media.recording_time import TimeSource
from clips.models import Area, Arrival, Camera, Clip, Photo
from clips.models.footage import TimeDoubt
from clips.models.stages import Priority
from clips.pipeline import dispatch
from clips.publishing import safeguards
from clips.sources import file_times
from clips.sources.file_times import FileTime
from clips.sources.files import printable, sort_name
from clips.storage import faults, originals, root, space, store
from clips.storage.backend import hash_of
from clips.storage.writing import permission_to_write

MAX_BYTES = 128 * 10**9
CHUNK_BYTES = 1 << 20
# So many files of each import go ahead of any backlog, since someone is waiting to see a first result.
FEW_FILES = 10
SPARED_FOR = timedelta(days=1)


class StillChanging(Exception):
    """The file changed while it was being copied."""


def signature_of(source: Path) -> str:
    status = source.stat()
    facts = (source.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return fingerprint(facts)


def take(
    source: Path,
    camera: Camera,
    *,
    urgent: bool = False,
    moved_as: str = "",
    import_id: str = "",
    zip_file: Arrival | None = None,
    file_time: FileTime | None = None,
    on_read: Callable[[int], None] = lambda size: None,
    facts: Mapping[str, Any] | None = None,
    on_record: Callable[[], object] = lambda: None,
) -> Arrival:
    """Store a video or photo, and start its pipeline.

    With `moved_as`, `source` is a scratch file: it is moved, not copied, and recorded under that name.
    `facts` are fields of the clip that its source knows, and `on_record` runs in the same transaction.
    """
    arrival = arrival_of(source, camera.area, moved_as, import_id, zip_file)
    try:
        with faults.as_outages(reads_other_drives=True), permission_to_write() as scratch:
            copy = source if moved_as else scratch / "original"
            status = _copy_in(source, copy, arrival, on_read)
            file_time = file_time or file_times.of(source, is_photo=photos.is_photo(copy))
            clip, photo = _describe(copy, arrival, camera, status, file_time)
            _store(copy, arrival)
            for name, value in (facts or {}).items():
                setattr(clip, name, value)
            decided = safeguards.read(arrival.sha256)  # by an operator, before a restore forgot the file
            with transaction.atomic():
                _record(clip, photo, arrival, Priority.URGENT if urgent else _priority_of(import_id))
                if decided and arrival.outcome == Arrival.Outcome.TAKEN:
                    apply_safeguards(decided)
                on_record()
    except BadFootage as error:
        arrival.outcome, arrival.reason, arrival.key = Arrival.Outcome.REFUSED, str(error), ""
        arrival.save()
    return arrival


def arrival_of(
    source: Path, area: Area, moved_as: str, import_id: str, zip_file: Arrival | None = None
) -> Arrival:
    """Unsaved, and with no outcome yet."""
    return Arrival(
        area=area,
        source=moved_as or printable(source.parent.resolve() / source.name),
        signature=signature_of(source),
        import_id=import_id,
        zip_file=zip_file,
    )


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise BadFootage(f"The file is {size / 1e9:.0f} GB. The limit is {MAX_BYTES / 1e9:.0f} GB.")


def _copy_in(source: Path, copy: Path, arrival: Arrival, on_read: Callable[[int], None]) -> os.stat_result:
    status = source.stat()
    if not stat.S_ISREG(status.st_mode):
        raise BadFootage("This is not an ordinary file.")
    check_size(status.st_size)
    if photos.is_photo(source):
        photos.check_limits(source)
    if copy != source:
        space.require_room(status.st_size)
    arrival.sha256 = hash_of(source) if copy == source else _copy(source, copy, on_read)
    if signature_of(source) != arrival.signature:
        raise StillChanging("The file is still being written.")
    if copy.stat().st_size != status.st_size:
        raise OSError(errno.EIO, "Only a part of it could be read")
    arrival.size = status.st_size
    return status


def _describe(
    copy: Path, arrival: Arrival, camera: Camera, status: os.stat_result, file_time: FileTime
) -> tuple[Clip, Photo | None]:
    """The clip that it would be by itself. A photo that cannot be decoded fails as a clip of its own."""
    name, order = Path(arrival.source).name, sort_name(arrival.source)
    clip = Clip(area=camera.area, camera=camera, name=name, sha256=arrival.sha256, size=arrival.size)
    clip.file_time, clip.sort_name = datetime.fromtimestamp(status.st_mtime, UTC), order
    clip.camera_time, clip.time_source = file_time.moment.isoformat(), TimeSource.FILE
    clip.time_doubt = TimeDoubt.COPIED if file_time.may_be_of_copying else ""
    clip.clock_offset, clip.clock_right_at = camera.clock_offset, camera.clock_right_at
    # These are known even if the file turns out to be unreadable.
    clip.device_json = to_json(device := devices.of(copy))
    tags = photos.exif_of(copy) if device.is_photo else Exif()
    reading.take_from_camera(clip, arrival.source, tags.created)
    with suppress(BadFootage):
        if device.is_photo:
            photo = Photo(
                name=name, sort_name=order, sha256=clip.sha256, size=clip.size, is_timed=tags.is_timed
            )
            (photo.width, photo.height), photo.picture_hash = photos.check(copy)
            clip.beginning = ""  # only videos are compared by it
            return clip, photo
    return clip, None


@faults.as_outages()
def _store(copy: Path, arrival: Arrival) -> None:
    sha256, known_key = arrival.sha256, _known_and_spared(arrival.sha256)
    arrival.key = known_key or f"originals/{sha256[:2]}/{sha256}{_suffix(arrival.source)}"
    # A duplicate mends a stored original that has gone missing or bad.
    if not (known_key and store.sha256(known_key) == sha256):
        root.adopt()
        store.put(arrival.key, copy)
        if store.sha256(arrival.key) != sha256:
            raise Outage("The stored copy differs from the file. The media disk may be failing.")


def _suffix(name: str) -> str:
    """A file is taken for its content, so its name may end in anything."""
    suffix = Path(name).suffix.lower()
    return suffix if re.fullmatch(r"\.[a-z0-9]{1,5}", suffix) else ""


@transaction.atomic
def _known_and_spared(sha256: str) -> str:
    """The key of an earlier copy, if any. It is spared from retention, as its card may now be wiped."""
    clip, photo = originals.find(sha256)
    if clip is None:
        return ""
    until = timezone.now() + SPARED_FOR
    clip.as_queryset().exclude(spared_until__gt=until).update(spared_until=until)
    if clip.is_being_deleted:
        raise Outage("A retention rule is deleting an earlier copy of this file. Try again in a moment.")
    return photo.key if photo else clip.original_key


def _priority_of(import_id: str) -> Priority:
    """A file that is part of no import, such as a live camera's visit, comes by itself."""
    earlier = Arrival.objects.filter(import_id=import_id, outcome=Arrival.Outcome.TAKEN).order_by()
    return Priority.BACKLOG if import_id and earlier[:FEW_FILES].count() == FEW_FILES else Priority.FRESH


def _record(clip: Clip, photo: Photo | None, arrival: Arrival, priority: Priority) -> None:
    known, known_photo = originals.find(arrival.sha256)
    if known:
        arrival.clip, arrival.outcome = known, Arrival.Outcome.DUPLICATE
        arrival.reason = f"The same bytes as {known_photo or known} (clip {known.pk})."
        if _bring_back(known, known_photo):
            arrival.reason += " Its deleted original is back, and is now locked."
    else:
        clip.original_key = arrival.key
        if photo:
            photo.key = arrival.key
        arrival.clip, arrival.outcome = _add(clip, photo, priority), Arrival.Outcome.TAKEN
    arrival.save()


def _add(clip: Clip, photo: Photo | None, priority: Priority) -> Clip:
    clip.set_recorded_at()
    first_copy = None
    # Any other time may yet be replaced by the one that is printed on it.
    if photo and clip.time_source != TimeSource.FILE and not clip.time_doubt:
        first_copy = superseding.first_copy_of(photo, clip)
        if not first_copy and (burst := bursts.burst_for(clip, photo)):
            bursts.join(burst, clip, photo, priority)
            return burst
    clip.save()
    if photo:
        bursts.begin(clip, photo)
    if first_copy:
        superseding.supersede(clip, first_copy)
        return clip
    if photo:
        dispatch.start_burst(clip, priority)
    else:
        dispatch.start(clip, priority=priority)
    adjoining_people.withdraw_adjoining(clip)
    return clip


def _bring_back(clip: Clip, photo: Photo | None) -> bool:
    """It is locked, or the rule that deleted it would do so again, perhaps just after its card was wiped."""
    if not clip.original_deleted_at:
        return False
    if photo:
        Photo.objects.filter(pk=photo.pk).update(is_deleted=False)
    is_whole = not clip.photo_files.filter(is_deleted=True).exists()
    clip.as_queryset().update(
        original_deleted_at=None if is_whole else clip.original_deleted_at, locked_at=timezone.now()
    )
    return True


def _copy(source: Path, destination: Path, on_read: Callable[[int], None]) -> str:
    digest = hashlib.sha256()
    with source.open("rb") as reading, destination.open("wb") as writing:
        while chunk := reading.read(CHUNK_BYTES):
            digest.update(chunk)
            writing.write(chunk)
            on_read(len(chunk))
    return digest.hexdigest()
