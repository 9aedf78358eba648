"""Reads the database each second, tells the feeder and senders what to do, and records what they did."""

from collections.abc import Callable
from datetime import datetime

from django.utils import timezone

from clips.coordination.clock import REAL_TIME, Clock
from clips.models import Clip
from streaming.models import REPORT_EVERY, Airing, Channel, Destination, StreamSession
from streaming.playout.feeder import Feeder
from streaming.playout.outage_playlist import OutagePlaylist
from streaming.playout.outlets import Outlets, note_environment
from streaming.playout.picker import LOOK_AHEAD_S, Picker
from streaming.playout.playback import CardPlayback, ClipPlayback, Outcome, Playback
from streaming.playout.sender import Session
from streaming.programme.running_order import for_the_channel
from streaming.standby import loop
from streaming.standby.maker import StandbyMaker

SILENT_FOR_S = 10
# A sender that lags or stalls has been dropped by this long after a clip's end.
UNSENT_FOR_S = 20


class Director:
    def __init__(self, wake: Callable[[], None], clock: Clock = REAL_TIME) -> None:
        self._wake, self._clock = wake, clock
        self._outlets = Outlets(wake)
        self._feeder: Feeder | None = None
        self._standby_maker, self._outage_playlist = StandbyMaker(wake), OutagePlaylist()
        self._next: Playback | None = None
        self._begun: list[Playback] = []
        self._unsent_until: dict[Playback, float] = {}
        self._picker = Picker(clock)
        self._silence_counts_from = self._clock.now()
        self._latest_skip: datetime | None = None
        self.is_idle = False

    @staticmethod
    def take_over() -> None:
        """Close what the last worker left open. Its clips were not marked as aired, so they play again."""
        Airing.objects.filter(outcome=Outcome.PLAYING).update(outcome=Outcome.CUT_OFF)
        open_sessions = StreamSession.objects.filter(ended_at=None)
        open_sessions.update(
            ended_at=Channel.load().reported_at or timezone.now(), end_reason="The worker stopped."
        )
        Destination.objects.update(state=Destination.State.IDLE, detail="")
        note_environment()

    def step(self) -> None:
        channel = Channel.load()
        self.is_idle = not channel.has_an_audience()
        if self.is_idle:
            self._silence_counts_from = self._clock.now()
            self.shut_down(
                "It rests, as nobody is watching." if channel.switched_on else "The channel was stopped."
            )
        elif self._feeder and not self._feeder.is_running:
            self.shut_down("The feeder failed.")
        if self._feeder:
            self._outlets.match_settings(self._feeder)
        # Listed first, so that a session that ends during this step is kept until the next.
        ended = [session for session in self._outlets.sessions if session.end_reason]
        self._follow(channel)
        if self._feeder:
            self._choose_next(channel, self._feeder)
        self._record(channel, ended)
        # The old profile stays on air until the new one's standby loop has been made.
        have = self._feeder.standby if self._feeder else None
        if not self.is_idle and (standby := self._standby_maker.newly_made(channel, have)):
            self._use(standby)
        if self._feeder and self._outlets.senders:
            self._picker.plan_reruns(channel, self._feeder.standby.headers.hex(), self._begun)
            self._outage_playlist.refresh(channel, self._feeder.standby.headers.hex())

    @property
    def is_sending(self) -> bool:
        """Any thread may ask."""
        feeder = self._feeder
        return bool(feeder and self._clock.now() - feeder.sent_at < SILENT_FOR_S)

    def reconnect(self, destination_id: int, reason: str) -> None:
        self._outlets.reconnect(destination_id, reason)

    def has_fallen_silent(self) -> bool:
        """It should be sending frames, and for some time it has not, whatever the cause."""
        # The first loop can take a minute to encode.
        if not self._feeder and (self.is_idle or self._standby_maker.is_busy):
            self._silence_counts_from = self._clock.now()
        sent_at = self._feeder.sent_at if self._feeder else 0
        return self._clock.now() - max(sent_at, self._silence_counts_from) > SILENT_FOR_S

    def step_without_database(self) -> None:
        """Plays on from the outage playlist. What airs is recorded when the database is back."""
        if not (feeder := self._feeder):
            return
        self._outlets.collect()
        self._note_if_begun()
        for playback in self._begun:
            playback.judge(self._outlets.sessions)
        on_air, is_safe = self._on_air, self._outage_playlist.is_still_safe()
        if not (is_safe and self._outlets.any_is_showing) or (on_air and not self._is_ending(on_air, feeder)):
            self._set_next(None, feeder)
        elif self._next and not self._next.reader.closed.is_set():
            feeder.offer(self._next.reader)
        elif copy := self._outage_playlist.take(
            [playback.clip_id for playback in self._begun if isinstance(playback, ClipPlayback)]
        ):
            self._set_next(ClipPlayback.of(copy, feeder.profile, self._clock, is_preview=False), feeder)

    @staticmethod
    def _is_ending(playback: Playback, feeder: Feeder) -> bool:
        return playback.reader.remaining <= LOOK_AHEAD_S * feeder.profile.rate

    def shut_down(self, reason: str) -> None:
        feeder, self._feeder = self._feeder, None
        try:
            if feeder:
                self._silence_counts_from = max(self._silence_counts_from, feeder.sent_at)
                feeder.stop()
                self._set_next(None, feeder)
        finally:
            self._outlets.stop(reason)  # whatever else fails, or the next playout would publish beside them
        for playback in self._begun:
            playback.judge(self._outlets.sessions)
            playback.end(Outcome.CUT_OFF)

    @property
    def _on_air(self) -> Playback | None:
        return next((playback for playback in self._begun if playback.is_on_air), None)

    def _use(self, standby: loop.Standby) -> None:
        Channel.change(headers=standby.headers.hex())
        if self._feeder and (self._feeder.profile, self._feeder.standby.headers) == (
            standby.profile,
            standby.headers,
        ):
            self._feeder.standby = standby
        else:
            self.shut_down("The channel's settings were changed.")
            self._feeder, self._silence_counts_from = (
                Feeder(standby, self._wake, self._clock),
                self._clock.now(),
            )
            self._feeder.start()
            self._outlets.match_settings(self._feeder)

    def _follow(self, channel: Channel) -> None:
        # A Skip is known by its time having changed, since the clock may have been set back.
        is_asked = channel.skip_requested_at != self._latest_skip
        if (
            is_asked
            and isinstance(skipped := self._on_air, ClipPlayback)
            and skipped.clip_id == channel.skip_clip_id
        ):
            skipped.end(Outcome.SKIPPED)
        self._latest_skip = channel.skip_requested_at
        self._note_if_begun()
        self._stop_what_is_withdrawn()
        if (on_air := self._on_air) and on_air.is_preview and self._outlets.senders:
            on_air.end(Outcome.CUT_OFF)
        for playback in self._begun:
            playback.judge(self._outlets.sessions)

    def _stop_what_is_withdrawn(self) -> None:
        """Also what has just ended, which a sender that lags may have yet to send."""
        now = self._clock.now()
        self._unsent_until = {
            playback: until for playback, until in self._unsent_until.items() if until > now
        }
        self._unsent_until |= dict.fromkeys(self._begun, now + UNSENT_FOR_S)
        clip_ids = [pk for playback in self._unsent_until for pk in playback.needs]
        allowed = (
            dict(for_the_channel().filter(pk__in=clip_ids).values_list("pk", "revision")) if clip_ids else {}
        )
        for playback in [
            playback for playback in self._unsent_until if not playback.needs.items() <= allowed.items()
        ]:
            own_id = playback.clip_id if isinstance(playback, ClipPlayback) else 0
            is_pulled = Clip.objects.filter(pk=own_id, pulled_at__isnull=False).exists()
            playback.end(Outcome.PULLED if is_pulled else Outcome.CUT_OFF)
            self._outlets.drop_unsent(playback.reader.end_s)
            del self._unsent_until[playback]

    def _choose_next(self, channel: Channel, feeder: Feeder) -> None:
        on_air, rate = self._on_air, feeder.profile.rate
        is_preview = not self._outlets.senders
        if (on_air and not self._is_ending(on_air, feeder)) or not (
            is_preview or self._outlets.any_is_showing
        ):
            self._set_next(None, feeder)
            return

        headers = feeder.standby.headers.hex()
        playback = self._picker.pick(
            channel, feeder.profile, headers, self._begun, self._next, is_preview=is_preview
        )
        self._set_next(playback, feeder)
        # An old connection is renewed between clips, once all that it carried has been confirmed.
        if due := self._outlets.due_for_restart(playback.reader.count / rate if playback else 0):
            feeder.offer(None)
            self._note_if_begun()
            for sender in () if any(playback.outcome is None for playback in self._begun) else due:
                sender.reconnect("Renewed before the platforms' 48-hour limit.")

    def _set_next(self, playback: Playback | None, feeder: Feeder) -> None:
        if playback is not self._next:
            feeder.offer(None)
            # The feeder may have begun the old one while we chose, and then our choice is out of date.
            if self._note_if_begun() and playback:
                playback.end(Outcome.CUT_OFF)
                return
            if self._next:
                self._next.end(Outcome.CUT_OFF)
        self._next = playback
        feeder.offer(playback.reader if playback else None)

    def _note_if_begun(self) -> bool:
        playback = self._next
        if playback is None or (playback.reader.start_s is None and not playback.reader.is_broken):
            return False
        if playback.reader.start_s is None:
            playback.end(Outcome.CUT_OFF)
        else:
            playback.started_at = timezone.now()
            self._picker.note_begun(playback)
        self._begun.append(playback)
        self._next = None
        return True

    def _record(self, channel: Channel, ended: list[Session]) -> None:
        for playback in list(self._begun):
            playback.record(self._outlets)
            if playback.outcome:
                self._begun.remove(playback)
        is_due = not channel.reported_at or abs(timezone.now() - channel.reported_at) > REPORT_EVERY
        self._outlets.record(ended, with_bytes=is_due)
        on_air = self._on_air
        state = {
            "now_playing_id": on_air.clip_id if isinstance(on_air, ClipPlayback) else None,
            "card_showing": on_air.card.title if isinstance(on_air, CardPlayback) else "",
            "last_played_id": self._picker.last_clip_id,
        }
        if is_due or any(getattr(channel, name) != value for name, value in state.items()):
            Channel.change(**state, reported_at=timezone.now())
