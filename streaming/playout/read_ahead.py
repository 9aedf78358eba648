"""Chooses the clips that the channel holds ready for an outage, and fetches their files."""

from contextlib import suppress

from clips.storage import store
from streaming.models import BroadcastCopy, Channel
from streaming.programme.running_order import Programme, next_hour
from streaming.standby import loop

AHEAD_S, MOST_CLIPS = 20 * 60, 200


def coming(channel: Channel, headers: str) -> list[BroadcastCopy]:
    ids = next_hour(channel)[:MOST_CLIPS]
    playable = Programme(channel.recipe, headers).playable.filter(pk__in=ids)
    copies = BroadcastCopy.objects.filter(clip__in=playable).select_related("clip")
    by_clip = {
        broadcast_copy.clip_id: broadcast_copy
        for broadcast_copy in copies.defer("clip__edit_list_json", "clip__media_json")
    }
    chosen, frames = [], 0
    for copy in (by_clip[pk] for pk in ids if pk in by_clip and frames < AHEAD_S * channel.frame_rate):
        chosen.append(copy)
        frames += copy.frames
    return chosen


def fetch_files() -> None:
    """Fills this machine's cache. A standby worker does so too, to be ready to take over."""
    channel = Channel.load()
    copies = coming(channel, channel.headers) if channel.switched_on else []
    for key in (
        *loop.keys_of(channel),
        *(key for copy in copies for key in copy.keys),
    ):
        with suppress(FileNotFoundError), store.local_copy(key):
            pass
