"""What the channel reads ahead: the coming clips' rows, for when the database is away, and their files."""

import time
from collections.abc import Sequence
from contextlib import suppress

from clips.coordination import activity
from clips.storage import store
from streaming.models import BroadcastCopy, Channel
from streaming.programme.running_order import Programme, next_hour
from streaming.standby import loop

AHEAD_S, MOST_CLIPS, CHOSEN_EVERY_S = 20 * 60, 200, 5


def coming(channel: Channel, headers: str) -> list[BroadcastCopy]:
    ids = next_hour(channel)[:MOST_CLIPS]
    playable = Programme(channel.recipe, headers).playable.filter(pk__in=ids)
    copies = BroadcastCopy.objects.filter(clip__in=playable).select_related("clip")
    by_clip = {one.clip_id: one for one in copies.defer("clip__edit_list_json", "clip__media_json")}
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
        *(key for one in copies for key in one.keys),
    ):
        with suppress(FileNotFoundError), store.local_copy(key):
            pass


class OutagePlaylist:
    """The clips to play while the database is down, when nobody can change what may be published."""

    def __init__(self) -> None:
        self._copies: list[BroadcastCopy] = []
        self._chosen_at = 0.0
        self._reruns = self._is_in_outage = False
        self._counts: activity.Counts | None = None

    def refresh(self, channel: Channel, headers: str) -> None:
        before = activity.read()
        if time.monotonic() - self._chosen_at > CHOSEN_EVERY_S:
            self._copies, self._chosen_at = coming(channel, headers), time.monotonic()
        elif self._copies:
            playable = Programme(channel.recipe, headers).playable
            playable = playable if channel.reruns else playable.filter(aired_at=None)
            allowed = set(
                playable.filter(pk__in=[one.clip_id for one in self._copies]).values_list(
                    "broadcast_copy", flat=True
                )
            )
            self._copies = [one for one in self._copies if one.pk in allowed]
        self._counts, self._reruns, self._is_in_outage = before, channel.reruns, False

    def is_still_safe(self) -> bool:
        now = activity.read()
        if (
            now and self._counts and not self._is_in_outage
            # The recovery runs counted so far may have come before the outage.
        ):
            self._counts, self._is_in_outage = self._counts._replace(recovery_runs=now.recovery_runs), True
        if not (now and self._counts and now.is_unchanged_since(self._counts)):
            self._counts = None
        return self._counts is not None

    def take(self, begun: Sequence[int]) -> BroadcastCopy | None:
        """One that has yet to play; or, with reruns, the one that played longest ago."""
        latest = {clip_id: place for place, clip_id in enumerate(begun)}
        choices = [one for one in self._copies if self._reruns or one.clip_id not in latest]
        if copy := min(choices, key=lambda one: latest.get(one.clip_id, -1), default=None):
            self._copies.remove(copy)
            self._copies += [copy] * self._reruns
        return copy
