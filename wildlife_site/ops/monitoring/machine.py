"""How busy this machine is."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache

import psutil
import pynvml

from clips.errors import Outage
from clips.sizes import in_units
from clips.storage import space

# The last two of the processor's total and idle seconds.
_readings = deque([(0.0, 0.0)], maxlen=2)


@dataclass(frozen=True)
class Gauge:
    name: str
    text: str
    percent: int = 0


def gauges() -> list[Gauge]:
    memory, cpu = psutil.virtual_memory(), _cpu_percent(int(time.monotonic() / 2))
    return [
        Gauge("CPU", f"{cpu}%", cpu),
        Gauge("Memory", _of(memory.total - memory.available, memory.total), round(memory.percent)),
        *_gpu(),
        _disk(),
    ]


def _disk() -> Gauge:
    try:
        disk = space.measure()
    except Outage:
        return Gauge("Disk", "not mounted", 100)
    days = space.days_left(disk)
    outlook = f", {days:.0f} day{'s' * (round(days) != 1)}" if days is not None and days < 1000 else ""
    return Gauge("Disk", f"{in_units(disk.free)} free{outlook}", round(100 - 100 * disk.free / disk.total))


@lru_cache(maxsize=1)
def _cpu_percent(period: int) -> int:
    """Since the last period in which anyone asked. psutil's `cpu_percent` would give each thread its own."""
    times = psutil.cpu_times()
    _readings.append((sum(times[:8]), times.idle + getattr(times, "iowait", 0)))
    total, idle = (now - before for before, now in zip(*_readings, strict=True))
    return round(100 * (1 - idle / total)) if total else 0


def _gpu() -> list[Gauge]:
    with suppress(pynvml.NVMLError):
        if card := _first_card():
            load = pynvml.nvmlDeviceGetUtilizationRates(card).gpu
            memory = pynvml.nvmlDeviceGetMemoryInfo(card)
            vram = Gauge("VRAM", _of(memory.used, memory.total), round(100 * memory.used / memory.total))
            return [Gauge("GPU", f"{load}%", load), vram]
    return [Gauge("GPU", "none")]


@cache
def _first_card() -> object:
    with suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
        return pynvml.nvmlDeviceGetHandleByIndex(0)
    return None


def _of(used: int, total: int) -> str:
    return f"{used / 2**30:.1f} of {total / 2**30:.0f} GB"
