"""How much room the media disk has, and the floor below which no footage is taken in."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.utils import timezone
from redis import RedisError

from clips.errors import Outage
from clips.models import DiskSettings, SpaceReading
from clips.storage import discard_cache, root

READ_EVERY, JUDGED_OVER = timedelta(hours=1), timedelta(days=14)
DAY = timedelta(days=1)
WAITING_SIZE = f"size-waiting-for-room:{settings.MACHINE}"


class NoRoom(Outage):
    pass


@dataclass(frozen=True)
class Space:
    total: int
    free: int
    floor: int
    waiting: int  # the size of a file that has just been turned away

    @property
    def shortfall(self) -> int:
        return max(0, self.floor + self.waiting - self.free)

    @property
    def spare(self) -> int:
        """What a cache may take, and stay well clear of the floor. It is negative when some must go."""
        return self.free - 3 * self.floor - self.waiting

    @property
    def is_tight(self) -> bool:
        """While this holds, caches are not refilled, or they would be made and deleted without end."""
        return self.free < 2 * self.floor + self.waiting


def measure() -> Space:
    """Raises Outage if the drive is not mounted."""
    disk, waiting = shutil.disk_usage(root.mounted()), 0
    chosen_gb = DiskSettings.load().floor_gb
    floor = chosen_gb * 1e9 if chosen_gb else root.usual_floor(disk.total)
    with suppress(RedisError):
        waiting = cache.get(WAITING_SIZE, 0)
    return Space(disk.total, disk.free, round(floor), waiting)


def set_floor(floor_gb: float | None) -> None:
    if floor_gb and floor_gb * 1e9 >= measure().total:
        raise ValidationError("That is more than the whole disk, so nothing could ever be taken in.")
    DiskSettings.change(floor_gb=floor_gb)


def require_room(size: int = 0) -> None:
    space = measure()
    lacking = space.floor + size - space.free
    if lacking > 0 and not settings.STORAGE and lacking <= discard_cache.size():
        lacking -= discard_cache.free(lacking)
    if lacking > 0:
        if space.waiting <= size < space.total - space.floor and size:  # not for one that can never fit
            with suppress(RedisError):
                cache.set(WAITING_SIZE, size, 2 * settings.INTAKE_RETRY_S)
        raise NoRoom("There is too little free disk space, so new footage waits until there is room.")


def note_reading() -> None:
    now = timezone.now()
    if not SpaceReading.objects.filter(read_at__range=(now - READ_EVERY, now)).exists():
        SpaceReading.objects.exclude(read_at__range=(now - JUDGED_OVER, now)).delete()
        SpaceReading.objects.create(free_bytes=measure().free + discard_cache.size())


def days_left(space: Space) -> float | None:
    """The days until free space reaches the floor. Discards count as free, since they give way."""
    if settings.STORAGE:  # this disk then holds only a cache and working files
        return None
    readings = list(SpaceReading.objects.values_list("read_at", "free_bytes"))
    free = space.free + discard_cache.size()
    changes = [after - before for before, after in pairwise([*(level for _, level in readings), free])]
    # Room that is made again and again, as by a retention rule, is part of the trend. One clear-out is not.
    filled = max([0, *changes]) - sum(changes)
    if filled <= 0:
        return None
    # One card in the first hour is not one card every hour.
    days = max(DAY, timezone.now() - readings[0][0]) / DAY
    return max(0, free - space.floor) / (filled / days)
