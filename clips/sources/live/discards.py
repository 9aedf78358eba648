"""Keeps a live camera's motion for a day, in case it shows an animal that the detector missed."""

import shutil
from datetime import datetime
from pathlib import Path

import numpy as np
from django.conf import settings

from clips.corrections.previews import STRIP_FRAME_PX, STRIP_FRAMES
from clips.errors import BadFootage
from clips.media import feeds, stills
from clips.media.probe import probe
from clips.models import Camera, Clip, Discard
from clips.sources.live import storing
from clips.storage import discard_cache, space, store
from clips.storage.scratch import scratch_folder
from clips.storage.writing import permission_to_write

# Of the disk, for all cameras together.
LARGEST_SHARE = 0.1


def keep(camera: Camera, files: list[tuple[Path, float]], began: datetime, leads: storing.Leads) -> None:
    """Each file comes with its length. It does nothing if older discards cannot make the room."""
    if not make_room(sum(path.stat().st_size for path, _ in files)):
        return
    key = f"{discard_cache.FOLDER}/{camera.pk}-{began.timestamp() + leads.before_s:.0f}.mkv"
    with permission_to_write() as scratch:
        feeds.join(files, joined := scratch / "discard.mkv")
        facts = {
            "camera": camera,
            "size": joined.stat().st_size,
            "recorded_at": began,
            "lead_in_s": leads.before_s,
            "length_s": max(0, sum(length_s for _, length_s in files) - sum(leads)),
            "lead_out_s": leads.after_s,
        }
        store.put(key, joined)
        Discard.objects.update_or_create(key=key, defaults=facts)


def make_room(size: int = 0) -> bool:
    """Deletes the oldest discards until one of this size fits their share of the disk. False if it cannot."""
    disk, used = space.measure(), discard_cache.size()
    limit = settings.CACHE_BYTES if settings.STORAGE else min(LARGEST_SHARE * disk.total, used + disk.spare)
    fits = size <= limit and disk.free - size > disk.floor
    discard_cache.free(round(used + size * fits - limit))
    return fits


def rescue(discard: Discard) -> Clip:
    """It becomes a clip like any visit, and takes the whole pipeline."""
    with scratch_folder() as scratch:
        try:
            with store.local_copy(discard.key) as stored:
                shutil.copyfile(stored, scratch / "visit.mkv")
        except FileNotFoundError:
            raise BadFootage("It has just been deleted, to make room or because it is a day old.") from None
        leads = storing.Leads(discard.lead_in_s, discard.lead_out_s)
        clip = storing.take(scratch / "visit.mkv", discard.camera, discard.recorded_at, leads, urgent=True)
    clip.as_queryset().spare()
    discard_cache.delete(discard)
    return clip


def strip(discard: Discard) -> bytes:
    """A JPEG of evenly spaced frames, side by side."""
    shares = ((number + 0.5) / STRIP_FRAMES for number in range(STRIP_FRAMES))
    with store.local_copy(discard.key) as path:
        media = probe(path)
        times_s = (min(discard.lead_in_s + share * discard.length_s, media.duration_s) for share in shares)
        frames = [stills.of_original(path, media, at_s, STRIP_FRAME_PX) for at_s in times_s]
    return stills.as_jpeg(np.hstack(frames))
