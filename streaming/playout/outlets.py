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

State = Destination.State
ENVIRONMENT_NAME = "WILDLIFE_RTMP_URL"
# Twitch ends a broadcast at 48 hours.
LONGEST_SESSION = timedelta(hours=47)
LAGGING_S = 2.5


def note_environment() -> None:
    """The destination in the environment gets a row like any other, but its address is not stored."""
    if settings.RTMP_URL:
        Destination.objects.get_or_create(from_environment=True, defaults={"name": ENVIRONMENT_NAME})
    elif settings.STORAGE:  # it is another machine that has it
        detail = f"{ENVIRONMENT_NAME} is not set on {settings.MACHINE}."
        Destination.objects.filter(from_environment=True).update(state=State.DOWN, detail=detail)
    else:
        Destination.objects.filter(from_environment=True).delete()


class Outlets:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.senders: dict[int, Sender] = {}  # by their destination's id
        # The senders add to these. Each stays until it has ended and been recorded.
        self.sessions: list[Session] = []
        self._on_change = on_change
        self._destinations: dict[int, Destination] = {}
        self._preview: Sender | None = None
        self._recorded_states: dict[int, tuple[Destination.State, str]] = {}

    @property
    def any_is_showing(self) -> bool:
        """As far as we know, viewers can see what is sent."""
        senders = self.senders.items()
        return any(sender.is_sending and not self._destinations[pk].is_dark for pk, sender in senders)

    def match_settings(self, feeder: Feeder) -> None:
        enabled = [] if settings.DEMO else list(Destination.objects.filter(enabled=True))
        wanted = {destination.pk: destination for destination in enabled if destination.secret_url}
        for pk in list(self.senders):
            if pk not in wanted or wanted[pk].secret_url != self._destinations[pk].secret_url:
                self.senders.pop(pk).stop("The destination was changed.")
            elif not self.senders[pk].is_alive():
                self.senders.pop(pk).stop("Its sender failed.")
        self._destinations = wanted
        for pk in wanted.keys() - self.senders.keys():
            self.senders[pk] = self._start_sender(wanted[pk], feeder)
        if not (self._preview and self._preview.is_alive()):
            self._preview = preview.start(feeder.opening_tags)
        feeder.outlets = [*self.senders.values(), self._preview]

    def _start_sender(self, destination: Destination, feeder: Feeder) -> Sender:
        def on_connected(session: Session) -> None:
            session.destination_id = destination.pk
            self.sessions.append(session)

        name, tags = destination.name, feeder.opening_tags
        command = partial(live.to_rtmp, destination.secret_url, feeder.profile.rate, settings.STREAM_OFFSET_S)
        return Sender(name, command, settings.HOME, tags, self._on_change, on_connected)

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
                sender.reconnect("It was behind, and had yet to send a clip that was taken down.")
        if self._preview:
            self._preview.reconnect("A clip was taken down.")

    def stop(self, reason: str) -> None:
        for pk in list(self.senders):
            self.senders.pop(pk).stop(reason)
        if self._preview:
            self._preview.stop(reason)
            self._preview = None
            preview.clear()

    def record(self, ended: list[Session], *, with_bytes: bool) -> None:
        for session in list(self.sessions):
            destination = Destination.objects.filter(pk=session.destination_id)
            if not session.row_id:
                to = destination.first()  # it may have been deleted
                session.row_id = StreamSession.objects.create(
                    destination=to, destination_name=str(to or ""), started_at=session.started_at
                ).pk
            row, sent = StreamSession.objects.filter(pk=session.row_id), session.link.delivered_bytes
            if session in ended:
                row.update(ended_at=timezone.now(), end_reason=session.end_reason, bytes_sent=sent)
                self.sessions.remove(session)
            elif with_bytes:
                row.update(bytes_sent=sent)
                destination.update(kbps=session.link.kbps)
        for pk in self._recorded_states.keys() | self.senders.keys():
            state, detail = self.senders[pk].status if pk in self.senders else (State.IDLE, "")
            if self._recorded_states.get(pk) != (state, detail):
                Destination.objects.filter(pk=pk).update(state=state, detail=detail)
                self._recorded_states[pk] = state, detail
