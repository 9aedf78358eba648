"""Which mounts are cards."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from django.conf import settings

from clips import folders
from clips.errors import Outage
from clips.models import Area
from clips.storage import root

EJECT_TIMEOUT_S = 120


@dataclass(frozen=True)
class Mount:
    path: Path
    device: str
    file_system: str = field(default="", compare=False)
    options: str = field(default="", compare=False)  # which change if a failing card is made read-only


def cards(also_ours: Iterable[Path] = ()) -> list[Mount]:
    """Directly under a mount root, on a removable disk that holds nothing of the system's or of ours."""
    mounts = mounted()
    roots = [folder.resolve() for folder in settings.CARD_ROOTS]
    candidates = [mount for mount in mounts if mount.path.parent in roots]
    if not candidates:
        return []
    our_folders = (folders.ours() | Area.objects.inboxes()).values()
    ours = [path.resolve() for path in (settings.HOME, *our_folders, *also_ours)]

    def is_in_use(mount: Mount) -> bool:
        holds_ours = any(path.is_relative_to(mount.path) for path in ours)
        # Unlike `Path.exists`, this never raises.
        return mount not in candidates or holds_ours or os.path.exists(mount.path / root.MARKER)  # noqa: PTH110

    busy = {disk for mount in filter(is_in_use, mounts) for disk in _disks_behind(mount.device)}
    return [
        mount
        for mount in candidates
        if (disks := set(_disks_behind(mount.device))) and not disks & busy and all(map(_is_removable, disks))
    ]


def mounted() -> list[Mount]:
    partitions = psutil.disk_partitions(all=True)
    return [Mount(Path(part.mountpoint), part.device, part.fstype, part.opts) for part in partitions]


def eject(mount: Mount) -> None:
    """It is only unmounted. Powering it off would take the card reader with it, until that is replugged."""
    command = ["udisksctl", "unmount", "--no-user-interaction", "--block-device", mount.device]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=EJECT_TIMEOUT_S
        )
    except FileNotFoundError:
        raise Outage("udisksctl is not installed.") from None
    except subprocess.TimeoutExpired:
        raise Outage("udisksctl did not answer.") from None
    if done.returncode:
        raise Outage(done.stderr.strip())


def _disks_behind(device: str) -> Iterator[Path]:
    """The physical disks that a device lies on, through partitions, encryption and volume groups."""
    entry = settings.SYS_BLOCK / Path(device).resolve().name
    if not (device.startswith("/dev/") and entry.exists()):
        return
    entry = entry.resolve()
    if parts := list(entry.glob("slaves/*")):
        for part in parts:
            yield from _disks_behind(f"/dev/{part.name}")
    else:
        yield entry.parent if (entry / "partition").exists() else entry


def _is_removable(disk: Path) -> bool:
    # A built-in SD slot reports that it is not.
    return disk.name.startswith("mmcblk") or (disk / "removable").read_text().strip() == "1"
