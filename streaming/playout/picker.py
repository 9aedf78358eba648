"""Picks what the director offers next: the running order's first clip, or a card."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from clips.coordination.clock import Clock
from clips.media.broadcast import Profile
from streaming.info_cards.queries import next_card
from streaming.models import BroadcastCopy, Channel
from streaming.playout.playback import CardPlayback, ClipPlayback, Outcome, Playback
from streaming.programme.reruns import Planner
from streaming.programme.running_order import Entry, Programme, has_a_good_bed

CARD_EVERY_S = 180
# What follows is picked this long before what is on air ends.
LOOK_AHEAD_S = 4


class Picker:
    def __init__(self, clock: Clock) -> None:
        self.last_clip_id = 0
        self._clock, self._planner, self._card_at = clock, Planner(), clock.now()

    def note_begun(self, playback: Playback) -> None:
        if isinstance(playback, ClipPlayback):
            self.last_clip_id = playback.clip_id
        else:
            self._card_at = self._clock.now()

    def plan_reruns(self, channel: Channel, headers: str, begun: Sequence[Playback]) -> None:
        if channel.reruns and self._planner.is_due:
            self._planner.plan(
                channel, Programme(channel.recipe, headers).archive, _busy(begun), timezone.now()
            )

    def pick(
        self,
        channel: Channel,
        profile: Profile,
        headers: str,
        begun: Sequence[Playback],
        offered: Playback | None,
        *,
        is_preview: bool,
    ) -> Playback | None:
        """`offered` itself, if that is still the right one."""
        programme = Programme(channel.recipe, headers)
        coming = (
            programme.coming_in_the_preview(self.last_clip_id)
            if is_preview
            else programme.coming(_busy(begun), with_reruns=channel.reruns)
        )
        entry = next(coming, None)
        if (
            entry
            and entry.planned
            and entry.planned.not_before > timezone.now() + timedelta(seconds=LOOK_AHEAD_S)
        ):
            entry = None
        offered = (
            offered
            if offered and offered.is_preview == is_preview and not offered.reader.closed.is_set()
            else None
        )

        is_between_clips = any(
            isinstance(playback, ClipPlayback) and playback.is_on_air for playback in begun
        )
        is_time_for_a_card = is_between_clips and self._clock.now() - self._card_at > CARD_EVERY_S
        fills_time = channel.reruns and not is_preview
        if channel.shows_cards and (
            is_time_for_a_card and entry.kind != "requested" if entry else fills_time
        ):
            busy = [playback.card.pk for playback in begun if isinstance(playback, CardPlayback)]
            if card := next_card(channel.recipe, headers, busy):
                is_same = isinstance(offered, CardPlayback) and offered.card == card
                return (
                    offered if is_same else CardPlayback.of(card, profile, self._clock, is_preview=is_preview)
                )
        return self._clip(entry, channel, profile, offered, is_preview) if entry else None

    def _clip(
        self, entry: Entry, channel: Channel, profile: Profile, offered: Playback | None, is_preview: bool
    ) -> Playback | None:
        copy = (
            BroadcastCopy.objects.select_related("clip")
            .defer("clip__edit_list_json", "clip__media_json")
            .filter(clip=entry.clip_id, frames__gt=0)
            .first()
        )
        if not copy:
            return None
        with_bed = (
            bool(copy.bed_sound_key)
            and BroadcastCopy.objects.filter(has_a_good_bed(channel), pk=copy.pk).exists()
        )
        wanted = copy.pk, ClipPlayback.part_of(copy, profile, entry.planned), with_bed
        if not (
            isinstance(offered, ClipPlayback) and (offered.copy_id, offered.part, offered.with_bed) == wanted
        ):
            offered = ClipPlayback.of(
                copy, profile, self._clock, is_preview=is_preview, planned=entry.planned, with_bed=with_bed
            )
        offered.note_request()
        return offered


def _busy(begun: Sequence[Playback]) -> list[int]:
    """A clip that was cut off may be chosen again. The others are done, though not yet recorded as aired."""
    clips = (playback for playback in begun if isinstance(playback, ClipPlayback))
    return [
        playback.clip_id
        for playback in clips
        if playback.outcome != Outcome.CUT_OFF or playback.reader.is_broken
    ]
