"""Takes the footage out of a zip file, a member at a time. A member's name is never used as a path."""

import os
import shutil
import zipfile
import zlib
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZipFile, ZipInfo

from clips.errors import BadFootage
from clips.models import Area, Arrival, Camera
from clips.sizes import in_units
from clips.sources import intake, kinds
from clips.sources.camera_folders import camera_for, is_a_site, name_in
from clips.sources.file_times import FileTime
from clips.sources.files import LITTER_FILE, is_litter
from clips.sources.kinds import Kind, NotTaken
from clips.storage import faults, space
from clips.storage.backend import hash_of
from clips.storage.scratch import scratch_folder

Outcome = Arrival.Outcome
MOST_FILES = 20_000
# Footage hardly shrinks, so one that unpacks to more than this many times its size holds something else.
MOST_GROWTH, ANY_GROWTH_UP_TO_BYTES = 20, 100 * 10**6
# Python unpacks the other methods with no limit on memory.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError, NotImplementedError)
SAYS_UTF8 = 0x800
IN_A_BIN = NotTaken(Outcome.SKIPPED, "It lies in a hidden folder or a bin.")


def take(source: Path, arrival: Arrival, camera: Camera, **options: Any) -> Arrival:
    """The zip file counts as stored only if every file in it is, since it may then be deleted."""
    signature, arrival.signature = arrival.signature, ""  # so that it is tried again after a crash
    arrival.outcome, arrival.reason = Outcome.REFUSED, "It has not been unpacked to its end."
    arrival.save()
    try:
        with ZipFile(source) as archive:
            _take_members(archive, source.stat().st_size, arrival, camera, **options)
        arrival.sha256, arrival.size = hash_of(source), source.stat().st_size
        if intake.signature_of(source) != signature:
            raise intake.StillChanging("The file is still being written.")
        arrival.outcome, arrival.reason = _summary(arrival)
    except BadFootage as error:
        arrival.reason = str(error)
    except DAMAGE:
        arrival.reason = kinds.DAMAGED_ZIP.reason
    except Exception:
        if not arrival.members.exists():  # it will be offered again
            arrival.delete()
        raise
    arrival.signature = signature
    arrival.save()
    return arrival


def _members(archive: ZipFile, size: int) -> dict[ZipInfo, PurePosixPath]:
    if (count := len(archive.infolist())) > MOST_FILES:
        raise BadFootage(f"The zip file holds {count:,} files. The limit is {MOST_FILES:,}.")
    limit = min(intake.MAX_BYTES, max(ANY_GROWTH_UP_TO_BYTES, MOST_GROWTH * size))
    if (total := sum(info.file_size for info in archive.infolist())) > limit:
        raise BadFootage(
            f"The zip file unpacks to {in_units(total)}. The limit for one of its size is {in_units(limit)}."
        )
    files = (info for info in archive.infolist() if not info.is_dir())
    names = {info: _name_of(info) for info in sorted(files, key=lambda info: info.filename)}
    return {info: name for info, name in names.items() if name.parts and not LITTER_FILE.fullmatch(name.name)}


def _name_of(member: ZipInfo) -> PurePosixPath:
    name = member.filename
    # Linux's and macOS's programs write UTF-8 without saying so, and Python then reads it as DOS's code.
    if not member.flag_bits & SAYS_UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return PurePosixPath(*(part[-255:] for part in name.replace("\\", "/").split("/") if part.strip(".")))


def _wrapper(names: set[PurePosixPath], arrival: Arrival) -> str:
    """A folder around everything that names no camera or site: it has cameras in it, or the zip's name."""
    tops = {name.parts[0] for name in names}
    if len(tops) != 1 or any(len(name.parts) == 1 for name in names):
        return ""
    (top,) = tops
    within = {name_in(name.relative_to(top)) for name in names}
    if arrival.area.find_camera(top) or any(is_a_site(arrival.area, top, inner) for inner in within):
        return ""
    return top if any(within) or top == PurePosixPath(arrival.source).stem else ""


def _take_members(archive: ZipFile, size: int, zip_file: Arrival, outer: Camera, **options: Any) -> None:
    members, area, import_id = _members(archive, size), outer.area, zip_file.import_id
    sizes = {name: member.file_size for member, name in members.items() if not is_litter(name)}
    wrapper = _wrapper(set(sizes), zip_file)
    options |= {"import_id": import_id, "zip_file": zip_file}
    for member, name in members.items():
        space.require_room(member.file_size)
        with faults.as_outages(reads_other_drives=True), scratch_folder() as scratch:
            file, known_as = scratch / "member", f"{zip_file.source}/{name}"
            left = _unpack(archive, member, file) if name in sizes else IN_A_BIN
            kind = left or kinds.judge(file, name, partial(_sibling_size, name, sizes))
            if kind == Kind.ZIP:
                kind = NotTaken(Outcome.UNSUPPORTED, "A zip file within a zip file is not opened.")
            if isinstance(kind, NotTaken):
                zip_file.members.create(area=area, source=known_as, import_id=import_id, **kind._asdict())
                continue
            # Its folders name cameras only if nothing else has said which camera it is from.
            path = name.relative_to(wrapper if outer.name == Camera.DEFAULT_NAME else name.parent)
            camera = camera_for(path, area, file, import_id, outer)
            intake.take(file, camera, moved_as=known_as, file_time=_date(file, member, area), **options)


def _sibling_size(name: PurePosixPath, sizes: dict[PurePosixPath, int], other: str) -> int:
    return sizes.get(name.with_name(other), 0)


def _date(file: Path, member: ZipInfo, area: Area) -> FileTime | None:
    """A zip file holds wall times, which are often those of the export."""
    with suppress(ValueError):
        moment = datetime(*member.date_time, tzinfo=area.zone)
        os.utime(file, (moment.timestamp(), moment.timestamp()))
        return FileTime(moment.replace(tzinfo=None), may_be_of_copying=True)
    return None


def _unpack(archive: ZipFile, member: ZipInfo, file: Path) -> NotTaken | None:
    if member.flag_bits & 1:
        return NotTaken(Outcome.REFUSED, "It needs a password. Unpack the zip file yourself.")
    if member.compress_type not in METHODS:
        return NotTaken(Outcome.REFUSED, "It is packed in an unusual way. Unpack the zip file yourself.")
    try:
        with archive.open(member) as packed, file.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    except DAMAGE:
        return NotTaken(Outcome.REFUSED, "It is damaged within the zip file.")
    return None


def _summary(zip_file: Arrival) -> tuple[Outcome, str]:
    outcomes = list(zip_file.members.values_list("outcome", flat=True))
    stored = sum(outcome in Arrival.STORED for outcome in outcomes)
    reason = f"Files in it: {len(outcomes):,}. Stored: {stored:,}."
    if outcomes and stored == len(outcomes):
        return Outcome.TAKEN if Outcome.TAKEN in outcomes else Outcome.DUPLICATE, reason
    lacks_footage = Outcome.REFUSED in outcomes or Outcome.UNSUPPORTED in outcomes
    return Outcome.REFUSED if lacks_footage else Outcome.SKIPPED, reason
