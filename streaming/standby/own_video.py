"""The user's own standby video. It gets published, so it goes through the pipeline as a clip.

Once that has finished, the cut is kept as the standby video or is refused, and the clip is deleted.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from clips.editing import spans
from clips.editing.corrections import Action
from clips.editing.findings import SecondOpinion
from clips.editing.spans import Span
from clips.fingerprints import fingerprint
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen
from clips.media.probe import MAX_DURATION_S
from clips.media.recording_time import TimeSource
from clips.models import Area, Camera, Clip, Output, StageRun
from clips.models.footage import STANDBY_S
from clips.models.stages import Priority
from clips.pipeline import dispatch, evidence
from clips.storage import store
from clips.storage.scratch import scratch_folder
from streaming.models import Channel

UNCHECKED = "It has not yet been checked for people."
# The settings for people and voices are the site's. Music, traffic and a moving camera are welcome here.
OVERRIDES = {
    "unwanted_sounds": [],
    "cut_moving_vehicles": False,
    "cut_shake": False,
    "learn_stumps": False,
    "min_kept_s": 1,
    "replacement": "in_clip_only",
}


def path_of(standby_video: str) -> Path:
    return settings.HOME / Path(standby_video).expanduser()


def follow_setting() -> None:
    """Call it again and again, on the console's machine, where the file is."""
    channel, clip = Channel.load(), Clip.with_standby.filter(is_standby=True).first()
    signature = _signature(channel)
    if signature != channel.standby_offered and channel.standby_key:
        Channel.change(standby_key="")
    if clip and clip.sha256 == signature == channel.standby_offered:
        if clip.status != Clip.Status.PROCESSING:
            _use_or_refuse(clip)
            _delete(clip)
    elif clip:
        _delete(clip)
    elif signature != channel.standby_offered:
        _offer(path_of(channel.standby_video), signature)


def check_again() -> None:
    Channel.change(standby_offered="", standby_key="")


def _signature(channel: Channel) -> str:
    if not channel.standby_video:
        return ""
    listener = chosen(Kind.SOUND)  # a better one checks its sound again
    facts: list[object] = [channel.standby_video, listener and listener.edition]
    with suppress(OSError):
        status = path_of(channel.standby_video).stat()
        facts += [status.st_size, status.st_mtime_ns]
    return fingerprint(facts)


def _offer(path: Path, signature: str) -> None:
    for stem in ("standby/offered-", "standby/own-"):
        store.delete_starting(stem)
    key, note = f"standby/offered-{signature[:16]}", UNCHECKED if signature else ""
    if signature:
        with scratch_folder() as scratch:
            try:
                copy = shutil.copyfile(path, scratch / "original")
            except (FileNotFoundError, PermissionError, IsADirectoryError):
                note = "It is not used. The file is missing, or cannot be read."
            else:
                store.put(key, Path(copy))
    size = store.size(key) or 0
    with transaction.atomic():
        Channel.change(standby_offered=signature, standby_note=note)
        if note == UNCHECKED:
            dispatch.start(_new_clip(key, signature, size), priority=Priority.URGENT)


def _new_clip(key: str, signature: str, size: int) -> Clip:
    area = Area.with_standby.create(name=f"Standby {signature[:16]}", is_standby=True, overrides=OVERRIDES)
    clip = Clip.with_standby.create(
        is_standby=True,
        area=area,
        camera=Camera.objects.create(area=area),
        name="The standby video",
        sha256=signature,  # not the file's own, as the same video may be in the library too
        size=size,
        original_key=key,
        camera_time=timezone.now().isoformat(),
        time_source=TimeSource.FILE,
        recorded_at=timezone.now(),
    )
    clip.decisions.create(action=Action.KEEP, source_start_s=0, source_end_s=STANDBY_S)
    clip.decisions.create(action=Action.CUT, source_start_s=STANDBY_S, source_end_s=MAX_DURATION_S)
    return clip


def _use_or_refuse(clip: Clip) -> None:
    if reason := _reason_to_refuse(clip):
        Channel.change(standby_note=f"It is not used. {reason}")
        return
    key = f"standby/own-{clip.sha256[:16]}.mp4"
    if not store.exists(key):
        store.move(clip.outputs.get(kind=Output.Kind.VIDEO).key, key)
    Channel.change(standby_key=key, standby_note="")


def _reason_to_refuse(clip: Clip) -> str:
    edit_list = clip.edit_list
    if clip.status == Clip.Status.FAILED or not edit_list:
        return clip.reason
    if spans.clip_to(Span(0, STANDBY_S), edit_list.people):
        return f"It shows a person at {(edit_list.people_in_view or edit_list.people)[0].start:.0f} s."
    if clip.area.tuning().hold_apes and evidence.one(clip, SecondOpinion).unexpected_apes:
        return "It seems to show an ape, which may be a person."
    return "" if edit_list.kept else "Less than a second of it can be decoded."


def _delete(clip: Clip) -> None:
    """Not while a stage is running, which could write more files."""
    with transaction.atomic():
        clip.stage_runs.filter(state=StageRun.State.PENDING).update(state=StageRun.State.CANCELLED)
        if clip.stage_runs.unfinished().exists():
            return
    store.delete(clip.original_key)
    for kind in ("clips", "evidence"):
        store.delete_folder(store.folder_for(kind, clip.pk))
    with transaction.atomic():
        clip.delete()
        clip.area.delete()
