"""Hands a live camera's recording to the intake."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from clips.errors import BadFootage
from clips.media.recording_time import TimeSource
from clips.models import Camera, Clip
from clips.sources import intake


class Leads(NamedTuple):
    """The seconds at each end that are searched for people, and never published."""

    before_s: float
    after_s: float


def take(file: Path, camera: Camera, began: datetime, leads: Leads, **options: Any) -> Clip:
    """The file is moved, so it must be in a scratch folder."""
    named_for = (began + timedelta(seconds=leads.before_s)).astimezone(camera.area.zone)
    facts = {
        "camera_time": began.isoformat(timespec="milliseconds"),
        "time_source": TimeSource.LIVE,
        "time_doubt": "",
        "clock_offset": timedelta(),
        "file_time": None,
        "sort_name": "",
        "lead_in_s": leads.before_s,
        "lead_out_s": leads.after_s,
    }
    name = f"live-{named_for:%Y%m%d-%H%M%S}.mkv"
    arrival = intake.take(file, camera, moved_as=name, facts=facts, **options)
    if arrival.clip is None:
        raise BadFootage(arrival.reason)
    return arrival.clip
