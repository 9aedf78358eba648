"""Broadcast copies: the stage that makes one, a minute at a time, and the task that remakes old ones."""

import hashlib
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import F

from clips.audio.mixer import excerpt
from clips.media import broadcast
from clips.media.broadcast import Profile
from clips.media.pcm import Pcm, decode_published
from clips.models import Clip, Output, StageRun
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.pipeline.runner import Work
from clips.publishing import policy
from clips.storage import space, store
from streaming.broadcast.loudness import gain_db
from streaming.models import BroadcastCopy, Channel
from streaming.programme.running_order import next_hour

FADE_S = 0.5
PART_S = 60
REMADE_AT_ONCE = 4
EVICTED_AT_ONCE = 1000


def make_copy(work: Work) -> None:
    clip, channel = work.clip, Channel.load()
    # Made for a held or pulled clip too. A copy is only a cache, and the channel asks the policy as it plays.
    keys = dict(clip.outputs.filter(revision=clip.revision).values_list("kind", "key"))
    if not (channel.switched_on and clip.edit_list and Output.Kind.VIDEO in keys):
        with work.finishing():
            discard(clip)
        return

    srt = store.read(keys[Output.Kind.SRT]).decode() if channel.burn_captions else ""
    source = hashlib.sha256(f"{keys[Output.Kind.VIDEO]}\n{srt}".encode()).hexdigest()
    copy = _resumed_or_new(clip, channel, source)
    if copy.frames:
        with work.finishing():
            return

    profile, folder = channel.profile, store.folder_for("broadcast", clip.pk)
    total = profile.frames_in(clip.edit_list.timeline.cut_duration_s)
    frames = range(total)[len(copy.picture_keys) * PART_S * profile.rate :][: PART_S * profile.rate]
    part, fade_s = work.scratch / "part.mp4", min(FADE_S, total / profile.rate / 3)
    with store.local_copy(keys[Output.Kind.VIDEO]) as video:
        broadcast.encode_part(video, srt, profile, frames, (fade_s, total / profile.rate), part)
        if frames.stop == total:
            copy.frames, copy.sound_key = total, f"{folder}/{work.stage_run.lease}.pcm"
            store.put(copy.sound_key, even_sound(video, profile, total, fade_s, work.scratch).path)
    copy.headers = broadcast.read_headers(part).hex()
    copy.picture_keys.append(f"{folder}/{work.stage_run.lease}.mp4")
    store.put(copy.picture_keys[-1], part)
    work.report(frames.stop / total)
    with work.finishing() if copy.frames else work.pausing(frames.stop):
        copy.save()
        Channel.objects.filter(
            height=channel.height, frame_rate=channel.frame_rate, video_kbps=channel.video_kbps
        ).update(headers=copy.headers)


def even_sound(video: Path, profile: Profile, frames: int, fade_s: float, scratch: Path) -> Pcm:
    """Exactly as long as the picture, so that nothing can drift."""
    own = decode_published(video, scratch / "own.pcm")
    samples = range(frames * profile.samples_per_frame)
    return excerpt(own, samples, fade_s, scratch / "even.pcm", gain_db(own))


@transaction.atomic
def discard(clip: Clip | int) -> None:
    for copy in BroadcastCopy.objects.filter(clip=clip):
        store.delete_on_commit(copy.keys)
        Clip.objects.filter(pk=copy.clip_id).update(tidied_run=0)
        copy.delete()


def remake_outdated() -> None:
    """Remake the copies that the channel's settings have outdated: new clips first, a few at a time."""
    channel = Channel.load()
    room = (
        REMADE_AT_ONCE
        - StageRun.objects.unfinished()
        .filter(stage=Stage.BROADCAST, clip__outputs__kind=Output.Kind.VIDEO)
        .count()
    )
    if room <= 0 or not channel.switched_on:
        return
    # One with no frames has failed, and waits for an operator.
    settled = BroadcastCopy.objects.filter(recipe=channel.recipe)
    settled = (
        settled.filter(headers=channel.headers) | settled.filter(frames=0) if channel.headers else settled
    )
    outdated = policy.publishable().filter(status=Clip.Status.READY).exclude(broadcast_copy__in=settled)
    if not settings.STORAGE and space.measure().is_tight:
        outdated = outdated.filter(pk__in=next_hour(channel))
    for clip in outdated.order_by(F("aired_at").asc(nulls_first=True), "pk")[:room]:
        dispatch.start(clip, [Stage.BROADCAST])


def evict(size: int) -> int:
    """Frees up to about so many bytes, from the copies that will be needed last. Returns how many."""
    spare = BroadcastCopy.objects.filter(frames__gt=0).exclude(clip__in=next_hour(Channel.load()))
    freed = 0
    for copy in spare.order_by(F("clip__aired_at").desc(nulls_last=True), "-clip_id")[:EVICTED_AT_ONCE]:
        if freed >= size:
            break
        freed += sum(store.size(key) or 0 for key in copy.keys)
        discard(copy.clip_id)
    return freed


def _resumed_or_new(clip: Clip, channel: Channel, source: str) -> BroadcastCopy:
    made_from = {"clip": clip, "recipe": channel.recipe, "source": source, "revision": clip.revision}
    copy = BroadcastCopy.objects.filter(**made_from).first()
    if (
        copy
        and (copy.headers == channel.headers or not channel.headers)
        and all(map(store.exists, copy.keys))
    ):
        return copy
    with transaction.atomic():
        discard(clip)
        return BroadcastCopy.objects.create(**made_from)
