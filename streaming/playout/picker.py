"""Picks what the director offers next: the running order's first clip, or a card."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from clips.coordination.clock import Clock
from clips.media.broadcast import Profile
from streaming.info_cards.queries import next_card
from streaming.models import AirRequest, BroadcastCopy, Channel
from streaming.playout.playback import CardPlayback, ClipPlayback, Outcome, Playback
from streaming.programme.running_order import Entry, Programme, has_a_good_bed

CARD_EVERY_S = 180
# What follows is picked this long before what is on air ends.
LOOK_AHEAD_S = 4


class Picker:
    def __init__(self, clock: Clock) -> None:
        self.last_clip_id = 0
        self._clock, self._card_at = clock, clock.now()

    def note_begun(self, playback: Playback) -> None:
        if playback.clip_id:
            self.last_clip_id = playback.clip_id
        else:
            self._card_at = self._clock.now()

    def pick(
        self, channel: Channel, profile: Profile, headers: str, begun: Sequence[Playback], *, is_preview: bool
    ) -> Playback | None:
        programme = Programme(channel.recipe, headers)
        if is_preview:
            entry = next(programme.coming_in_the_preview(self.last_clip_id), None)
        else:
            entry = next(programme.coming(busy_clip_ids(begun), with_reruns=channel.reruns), None)
        soon = timezone.now() + timedelta(seconds=LOOK_AHEAD_S)
        if entry and entry.planned and entry.planned.not_before > soon:
            entry = None

        if entry:
            follows_a_clip = any(playback.clip_id and playback.is_on_air for playback in begun)
            is_due = self._clock.now() - self._card_at > CARD_EVERY_S
            wants_a_card = follows_a_clip and is_due and entry.kind != "requested"
        else:  # cards fill the time between reruns
            wants_a_card = channel.reruns and not is_preview
        if channel.shows_cards and wants_a_card:
            busy = [playback.card.pk for playback in begun if playback.card]
            if card := next_card(channel.recipe, headers, busy):
                return CardPlayback(card, profile)
        return _playback_of(entry, channel, profile) if entry else None


def _playback_of(entry: Entry, channel: Channel, profile: Profile) -> Playback | None:
    copies = BroadcastCopy.with_clips().filter(clip=entry.clip_id, frames__gt=0)
    if not (copy := copies.first()):
        return None
    with_bed = bool(copy.bed_sound_key) and copies.filter(has_a_good_bed(channel), pk=copy.pk).exists()
    playback = ClipPlayback(copy, profile, entry.planned, with_bed)
    playback.request_id = AirRequest.objects.filter(clip=entry.clip_id).values_list("pk", flat=True).first()
    return playback


def busy_clip_ids(begun: Sequence[Playback]) -> list[int]:
    """A clip that was cut off may be chosen again. The others are done, though not yet recorded as aired."""
    return [
        playback.clip_id
        for playback in begun
        if playback.clip_id and (playback.outcome != Outcome.CUT_OFF or playback.reader.is_broken)
    ]
