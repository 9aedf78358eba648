"""The clips that the channel holds ready, to play while the database or the storage is down."""

import time
from collections.abc import Sequence
from contextlib import suppress

from clips.coordination import activity
from clips.storage import store
from streaming.models import BroadcastCopy, Channel
from streaming.programme.running_order import Programme, next_hour
from streaming.standby import loop

CHOSEN_EVERY_S = 5
AHEAD_S, MOST_CLIPS = 20 * 60, 200


class OutagePlaylist:
    """It may be played only while nobody has the database, as then nobody can pull a clip."""

    def __init__(self) -> None:
        self._copies: list[BroadcastCopy] = []
        self._chosen_at = 0.0
        self._reruns = self._is_in_outage = False
        self._counts: activity.Counts | None = None

    def refresh(self, channel: Channel, headers: str) -> None:
        before = activity.read()
        if time.monotonic() - self._chosen_at > CHOSEN_EVERY_S:
            self._copies, self._chosen_at = _coming(channel, headers), time.monotonic()
        elif self._copies:
            clips = Programme(channel.recipe, headers).playable
            clips = clips.filter(pk__in=[copy.clip_id for copy in self._copies])
            clips = clips if channel.reruns else clips.filter(aired_at=None)
            allowed = set(clips.values_list("broadcast_copy", flat=True))
            self._copies = [copy for copy in self._copies if copy.pk in allowed]
        self._counts, self._reruns, self._is_in_outage = before, channel.reruns, False

    def is_still_safe(self) -> bool:
        now = activity.read()
        if now and self._counts and not self._is_in_outage:
            # Recovery runs count only from here on, as earlier ones may have come before the outage.
            self._counts, self._is_in_outage = self._counts._replace(recovery_runs=now.recovery_runs), True
        if not (now and self._counts and now.is_unchanged_since(self._counts)):
            self._counts = None
        return self._counts is not None

    def take(self, begun_clip_ids: Sequence[int | None]) -> BroadcastCopy | None:
        """One that has yet to play; or, with reruns, the one that played longest ago."""
        latest = {clip_id: place for place, clip_id in enumerate(begun_clip_ids)}
        choices = [copy for copy in self._copies if self._reruns or copy.clip_id not in latest]
        if chosen := min(choices, key=lambda copy: latest.get(copy.clip_id, -1), default=None):
            self._copies.remove(chosen)
            self._copies += [chosen] * self._reruns
        return chosen


def fetch_files() -> None:
    """Fills this machine's cache. A waiting worker does so too, to be ready to take over."""
    channel = Channel.load()
    copies = _coming(channel, channel.headers) if channel.switched_on else []
    for key in (*loop.keys_of(channel), *(key for copy in copies for key in copy.keys)):
        with suppress(FileNotFoundError), store.local_copy(key):
            pass


def _coming(channel: Channel, headers: str) -> list[BroadcastCopy]:
    ids = next_hour(channel)[:MOST_CLIPS]
    playable = Programme(channel.recipe, headers).playable.filter(pk__in=ids)
    copies = BroadcastCopy.with_clips().filter(clip__in=playable)
    chosen, frames = [], 0
    for copy in sorted(copies, key=lambda copy: ids.index(copy.clip_id)):
        if frames < AHEAD_S * channel.frame_rate:
            chosen.append(copy)
            frames += copy.frames
    return chosen
