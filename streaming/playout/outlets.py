"""Keeps a sender running for each destination and for the preview, and records their sessions."""

import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.utils import timezone

from clips.media import live
from streaming.models import Destination, StreamSession
from streaming.playout import preview
from streaming.playout.feeder import Feeder
from streaming.playout.sender import Sender, Session

ENVIRONMENT_NAME = "WILDLIFE_RTMP_URL"
# Twitch ends a broadcast at 48 hours.
LONGEST_SESSION = timedelta(hours=47)
LAGGING_S = 2.5


def note_environment() -> None:
    """The destination in the environment gets a row like any other, but its address is not stored."""
    if settings.RTMP_URL:
        Destination.objects.get_or_create(from_environment=True, defaults={"name": ENVIRONMENT_NAME})
    elif settings.STORAGE:  # it is another machine that has it
        for pk in Destination.objects.filter(from_environment=True).values_list("pk", flat=True):
            _record_state(pk, Destination.State.DOWN, f"{ENVIRONMENT_NAME} is not set on {settings.MACHINE}.")
    else:
        Destination.objects.filter(from_environment=True).delete()


class Outlets:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.senders: dict[int, Sender] = {}
        # Each with its destination's id, until it has ended and been recorded.
        self.sessions: dict[Session, int] = {}
        self._on_change = on_change
        self._urls: dict[int, str] = {}
        self._dark: set[int] = set()
        self._preview: Sender | None = None
        self._rows: dict[Session, int] = {}
        self._states: dict[int, tuple[Destination.State, str]] = {}

    @property
    def any_is_showing(self) -> bool:
        """As far as we know, viewers can see what is sent."""
        return any(sender.is_sending for pk, sender in self.senders.items() if pk not in self._dark)

    def match_settings(self, feeder: Feeder) -> None:
        wanted = (
            {}
            if settings.DEMO
            else {
                destination.pk: destination
                for destination in Destination.objects.filter(enabled=True)
                if destination.secret_url
            }
        )
        self._dark = {pk for pk, destination in wanted.items() if destination.is_dark}
        for pk in list(self.senders):
            if pk not in wanted or wanted[pk].secret_url != self._urls[pk]:
                self._stop(pk, "The destination was changed.")
            elif not self.senders[pk].is_running:
                self._stop(pk, "Its sender failed.")
        for pk in wanted.keys() - self.senders.keys():
            self._urls[pk] = wanted[pk].secret_url
            command = partial(live.to_rtmp, self._urls[pk], feeder.profile.rate, settings.STREAM_OFFSET_S)
            self.senders[pk] = Sender(
                wanted[pk].name, command, settings.HOME, feeder.opening_tags, self._on_change
            )
        if not (self._preview and self._preview.is_running):
            self._preview = preview.start(feeder.opening_tags)
        feeder.outlets = [*self.senders.values(), self._preview]
        self.collect()

    def collect(self) -> None:
        for pk in self.senders:
            self._collect(pk)

    def due_for_restart(self, within_s: float) -> list[Sender]:
        oldest = time.monotonic() - LONGEST_SESSION.total_seconds() + within_s
        senders = filter(None, [*self.senders.values(), self._preview])
        return [
            sender
            for sender in senders
            if sender.is_sending and sender.session and sender.session.began < oldest
        ]

    def reconnect(self, destination_id: int, reason: str) -> None:
        """Any thread may call it."""
        if (sender := self.senders.get(destination_id)) and sender.is_sending:
            sender.reconnect(reason)

    def drop_unsent(self, end_s: float | None) -> None:
        """Drops what the senders have yet to send of a clip. `end_s` is in stream time, if it has ended."""
        for sender in self.senders.values():
            session = sender.session
            is_past_it = session and end_s is not None and session.delivered_until_s >= end_s
            if sender.behind_s > LAGGING_S and not is_past_it:
                sender.reconnect("It was behind, with a pulled clip still to send.")
        if self._preview:
            self._preview.reconnect("A clip was pulled.")

    def stop(self, reason: str) -> None:
        for pk in list(self.senders):
            self._stop(pk, reason)
        if self._preview:
            self._preview.stop(reason)
            self._preview = None
            preview.clear()

    def row_of(self, session: Session) -> int:
        if session not in self._rows:
            destination = Destination.objects.filter(pk=self.sessions[session]).first()
            self._rows[session] = StreamSession.objects.create(
                destination=destination,
                destination_name=str(destination or ""),
                started_at=session.started_at,
            ).pk
        return self._rows[session]

    def record(self, ended: list[Session], *, with_bytes: bool) -> None:
        for session in list(self.sessions):
            row = StreamSession.objects.filter(pk=self.row_of(session))
            if session in ended:
                row.update(
                    ended_at=timezone.now(),
                    end_reason=session.end_reason,
                    bytes_sent=session.link.delivered_bytes,
                )
                del self.sessions[session], self._rows[session]
            elif with_bytes:
                row.update(bytes_sent=session.link.delivered_bytes)
                Destination.objects.filter(pk=self.sessions[session]).update(kbps=session.link.kbps)
        states = dict.fromkeys(self._states, (Destination.State.IDLE, "")) | {
            pk: sender.status for pk, sender in self.senders.items()
        }
        for pk, (state, detail) in states.items():
            if self._states.get(pk) != (state, detail):
                _record_state(pk, state, detail)
                self._states[pk] = state, detail

    def _stop(self, pk: int, reason: str) -> None:
        self.senders[pk].stop(reason)
        self._collect(pk)
        del self.senders[pk], self._urls[pk]

    def _collect(self, pk: int) -> None:
        while self.senders[pk].connected:
            self.sessions[self.senders[pk].connected.popleft()] = pk


def _record_state(destination_id: int, state: Destination.State, detail: str) -> None:
    Destination.objects.filter(pk=destination_id).update(state=state, detail=detail)
