"""Copies the media to a backup and back. The copy has the same layout, so it shows what is withdrawn."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from clips.errors import in_words
from clips.models import Clip
from clips.models.footage import TIME_TO_UNDO
from clips.storage import faults, originals, space, store
from clips.storage.backend import Stored, flush, hash_of
from clips.storage.scratch import scratch_folder
from wildlife_site.ops.disk import audit, clock_jumps
from wildlife_site.ops.disk.audit import Expected

# Broadcast copies are large, and are made again.
FOLDERS = [folder for folder in store.FOLDERS if folder != "broadcast"]
PLACES = [*FOLDERS, *map(store.private_key, store.PUBLIC_FOLDERS), store.SAFEGUARDS]
# No row names the files in these.
WHOLE_FOLDERS = ("standby/", "filler/", f"{store.SAFEGUARDS}/")
DRAFT = "copying"


@dataclass
class Outcome:
    copied: int = 0
    failures: list[str] = field(default_factory=list)


def copy_out(copy: Path) -> Outcome:
    """Only what is new. It carries on after a file that is damaged, and never copies that over a good one."""
    expected, outcome = _expected(), Outcome()
    copy.mkdir(exist_ok=True)
    for file in _stored():
        if (record := _record_of(file.key, expected)) and not _is_up_to_date(copy / file.key, file):
            try:
                _copy_out(file, record, copy)
                outcome.copied += 1
            except FileNotFoundError:
                store.check()  # otherwise it has just been deleted or moved
            except OSError as error:
                if error.errno in faults.FULL:
                    raise
                outcome.failures.append(f"{file.key}: {in_words(error)}")
    return outcome


def remove_outdated(copy: Path) -> None:
    """A file that has gone missing keeps its copy. An original's goes only a week after a rule deleted it."""
    stored, expected = {file.key for file in _stored()}, _expected()
    deleted = Clip.objects.filter(original_deleted_at__lt=timezone.now() - TIME_TO_UNDO)
    deleted = deleted.none() if clock_jumps.deletions_wait_until() else deleted
    deleted_originals = {original.key for original in originals.among(deleted, deleted=True)}
    places = set(_places_in(copy))
    for place in places - stored:
        key = _key_of(place)
        has_moved = bool({key, store.private_key(key)} & stored & places)
        if key in deleted_originals if key.startswith("originals/") else has_moved or key not in expected:
            (copy / place).unlink()


def copy_in(copy: Path) -> Outcome:
    """Copies back the files that the records name and the media lacks."""
    expected, outcome = _expected(), Outcome()
    pulled = set(Clip.objects.exclude(pulled_at=None).values_list("pk", flat=True))
    # A file that is in both places was being withdrawn, so the private one is taken.
    for place in sorted(_places_in(copy), key=lambda place: place == _key_of(place)):
        file = _record_of(place, expected)
        if file is None or ((size := store.size(file.key)) is not None and file.size in (None, size)):
            continue
        space.require_room((copy / place).stat().st_size)
        with scratch_folder() as scratch:
            try:
                _copy_and_verify(copy / place, scratch / DRAFT, file)
            except OSError as error:
                outcome.failures.append(f"{place}: {in_words(error)}")
                continue
            destination = store.private_key(file.key) if file.clip_id in pulled else place
            store.backend().put(destination, scratch / DRAFT)
        outcome.copied += 1
    return outcome


def count_unknown_originals(copy: Path) -> int:
    return len({place for place in _places_in(copy) if place.startswith("originals/")} - originals.all_keys())


def is_on_the_medias_disk(folder: Path) -> bool:
    with suppress(OSError):
        return not settings.STORAGE and folder.stat().st_dev == settings.MEDIA_ROOT.stat().st_dev
    return False


def _copy_out(file: Stored, record: Expected, copy: Path) -> None:
    if is_on_the_medias_disk(copy):
        disk = space.measure()
        if disk.free - file.size < 2 * disk.floor:
            raise OSError(errno.ENOSPC, "It is on the media's own disk, which has no room for it")
    try:
        with store.backend().local_copy(file.key) as source:
            _copy_and_verify(source, copy / DRAFT, record)
        (copy / file.key).parent.mkdir(parents=True, exist_ok=True)
        (copy / DRAFT).replace(copy / file.key)
    finally:
        (copy / DRAFT).unlink(missing_ok=True)


def _copy_and_verify(source: Path, destination: Path, record: Expected) -> None:
    shutil.copyfile(source, destination)
    flush(destination)
    if record.sha256 and hash_of(destination) != record.sha256:
        raise OSError(errno.EIO, "It is damaged")


def _is_up_to_date(path: Path, file: Stored) -> bool:
    if not path.exists() or path.stat().st_size != file.size:
        return False
    # An original never changes. A highlight is made again under the same name.
    return file.key.startswith("originals/") or path.stat().st_mtime >= file.stored_at


def _expected() -> dict[str, Expected]:
    return {file.key: file for file in audit.everything()}


def _record_of(place: str, expected: dict[str, Expected]) -> Expected | None:
    return Expected(place, None) if place.startswith(WHOLE_FOLDERS) else expected.get(_key_of(place))


def _stored() -> Iterator[Stored]:
    return (file for place in PLACES for file in store.backend().listing(place))


def _places_in(copy: Path) -> Iterator[str]:
    paths = (path for place in PLACES for path in (copy / place).rglob("*"))
    return (str(path.relative_to(copy)) for path in paths if path.is_file())


def _key_of(place: str) -> str:
    return place.removeprefix(f"{store.PRIVATE}/")
