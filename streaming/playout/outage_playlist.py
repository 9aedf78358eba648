"""The clips to play while the database is down, when nobody can change what may be published."""

import time
from collections.abc import Sequence

from clips.coordination import activity
from streaming.models import BroadcastCopy, Channel
from streaming.playout.read_ahead import coming
from streaming.programme.running_order import Programme

CHOSEN_EVERY_S = 5


class OutagePlaylist:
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
                playable.filter(pk__in=[copy.clip_id for copy in self._copies]).values_list(
                    "broadcast_copy", flat=True
                )
            )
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

    def take(self, begun: Sequence[int]) -> BroadcastCopy | None:
        """One that has yet to play; or, with reruns, the one that played longest ago."""
        latest = {clip_id: place for place, clip_id in enumerate(begun)}
        choices = [
            broadcast_copy
            for broadcast_copy in self._copies
            if self._reruns or broadcast_copy.clip_id not in latest
        ]
        if copy := min(
            choices, key=lambda broadcast_copy: latest.get(broadcast_copy.clip_id, -1), default=None
        ):
            self._copies.remove(copy)
            self._copies += [copy] * self._reruns
        return copy
