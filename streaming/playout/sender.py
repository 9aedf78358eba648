"""One outlet's own queue, thread and ffmpeg, so that a dead one disturbs no other."""

import logging
import os
import select
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.utils import timezone

from clips.media import runner
from clips.media.live import FLV_HEADER, Tag
from streaming.models import Destination
from streaming.playout.link import Link
from streaming.playout.sockets import drop_unsent_on_exit, unacknowledged_bytes

logger = logging.getLogger(__name__)
State = Destination.State

RETRY_S, STOP_WITHIN_S = 1.5, 10.0
MOST_BEHIND_S, PROOF_S = 12.0, 30.0
# ffmpeg's own words can hold the stream key, so they are only ever matched, never repeated.
CAUSES = {
    b"connection refused": "The connection was refused.",
    b"resolve hostname": "The host's name was not found.",
    b"unreachable": "The network is unreachable.",
    b"timed out": "The connection timed out.",
    b"certificate": "The server's certificate is not trusted.",
    b"already publishing": "Something else is already sending with this stream key.",
    b"broken pipe": "The receiver closed the connection.",
    b"reset by peer": "The receiver closed the connection.",
    b"server error": "The server refused the stream. Check the stream key.",
    b"input/output error": "The server refused the stream. Check the address and the stream key.",
    b"no space left": "The disk is full.",
}


class Fault(Exception):
    def __init__(self, state: Destination.State, detail: str) -> None:
        self.state, self.detail = state, detail


@dataclass(eq=False)
class Session:
    """One connection. Its times are in stream time, and those of its link count from `first_s`."""

    first_s: float
    link: Link
    started_at: datetime = field(default_factory=timezone.now)
    began: float = field(default_factory=time.monotonic)
    end_reason: str = ""
    destination_id: int = 0
    row_id: int = 0  # of its StreamSession, once the director has made that

    @property
    def delivered_until_s(self) -> float:
        return self.first_s + self.link.delivered_s

    @property
    def taken_until_s(self) -> float:
        return self.first_s + self.link.taken_s


class Sender(threading.Thread):
    """It starts at once, and connects again after every fault. The callbacks run in its own thread."""

    def __init__(
        self,
        name: str,
        command: Callable[[], Any],
        cwd: Path,
        opening_tags: Sequence[Tag],
        on_change: Callable[[], None] = lambda: None,
        on_connected: Callable[[Session], None] = lambda session: None,
    ) -> None:
        super().__init__(daemon=True, name=name)
        self.status = State.CONNECTING, ""
        self.session: Session | None = None  # the latest that connected
        self._command, self._cwd, self._opening_tags = command, cwd, opening_tags
        self._on_change, self._on_connected = on_change, on_connected
        self._queue: list[Tag] = []
        self._newest_s = 0.0
        self._is_draining = False
        self._interruption = ""
        self._changed, self._stopped = threading.Condition(), threading.Event()
        self.start()

    @property
    def is_sending(self) -> bool:
        return self.session is not None and not self.session.end_reason and not self._interruption

    @property
    def behind_s(self) -> float:
        session = self.session
        return self._newest_s - session.delivered_until_s if session and self.is_sending else 0.0

    def put(self, tags: Sequence[Tag]) -> None:
        """Never waits. Between connections it keeps the frames since the last keyframe, to start quickly."""
        with self._changed:
            for tag in tags:
                if tag.is_keyframe and not self._is_draining:
                    self._queue = []
                if self._queue or self._is_draining or tag.is_keyframe:
                    self._queue.append(tag)
            self._newest_s = tags[-1].stream_ms / 1000
            self._changed.notify()

    def reconnect(self, reason: str) -> None:
        self._interruption = reason

    def stop(self, reason: str) -> None:
        with self._changed:  # or a new connection could clear the reason, and never end
            self._interruption = reason
            self._stopped.set()
            self._changed.notify()
        self.join(STOP_WITHIN_S)

    def run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._connect()
            except Fault as fault:
                self._report(fault.state, fault.detail)
            except Exception as error:
                self._report(State.DOWN, f"ffmpeg could not be run ({type(error).__name__}).")
            self._stopped.wait(0 if self.status[0] == State.CONNECTING else RETRY_S)

    def _connect(self) -> None:
        with self._changed:
            self._interruption = ""
            self._changed.wait_for(lambda: self._queue or self._stopped.is_set())
            if self._stopped.is_set():
                return
            self._is_draining, first_ms = True, self._queue[0].stream_ms
        session = Session(first_ms / 1000, Link(time.monotonic()))
        try:
            with tempfile.TemporaryFile() as log, runner.started(self._command(), self._cwd, log) as process:
                try:
                    self._send_until_fault(process, log, session, first_ms)
                finally:
                    drop_unsent_on_exit(process.pid)
        except Fault as fault:
            session.end_reason = fault.detail
            raise
        finally:
            session.end_reason = session.end_reason or "It ended unexpectedly."
            with self._changed:
                self._is_draining, self._queue = False, []

    def _send_until_fault(
        self, process: subprocess.Popen[bytes], log: IO[bytes], session: Session, first_ms: int
    ) -> None:
        """Ends only by a Fault."""
        assert process.stdin
        assert process.stdout
        to_ffmpeg, from_ffmpeg = process.stdin.fileno(), process.stdout.fileno()
        os.set_blocking(to_ffmpeg, False)
        os.set_blocking(from_ffmpeg, False)
        unsent = memoryview(FLV_HEADER + b"".join(tag.as_flv(0) for tag in self._opening_tags))
        reports, judged_at = runner.ProgressReader(), 0.0
        while not self._interruption:
            if not unsent:
                with self._changed:
                    self._changed.wait_for(lambda: self._queue, 0.5)
                    tags, self._queue = [tag for tag in self._queue if tag.stream_ms >= first_ms], []
                unsent = memoryview(b"".join(tag.as_flv(-first_ms) for tag in tags))
            with suppress(BlockingIOError, BrokenPipeError):
                unsent = unsent[os.write(to_ffmpeg, unsent) :]
            if unsent:
                select.select([], [to_ffmpeg], [], 0.2)

            news = []
            with suppress(BlockingIOError):
                news = reports.feed(os.read(from_ffmpeg, 65536))
            for total_bytes, out_s in news:
                # Some versions of ffmpeg count the offset in.
                offset_s = settings.STREAM_OFFSET_S if out_s >= settings.STREAM_OFFSET_S else 0
                session.link.wrote(total_bytes, out_s - offset_s, time.monotonic())
            if process.poll() is not None:
                raise Fault(State.DOWN, _cause(log))
            if news or time.monotonic() - judged_at > 1.5:
                judged_at = time.monotonic()
                unacknowledged = unacknowledged_bytes(process.pid)
                if not (unsent or unacknowledged):
                    session.link.note_idle(judged_at)
                self._judge(session, unacknowledged, judged_at)
        raise Fault(State.CONNECTING, self._interruption)

    def _judge(self, session: Session, unacknowledged: int, now: float) -> None:
        link = session.link
        link.update(unacknowledged, now)
        if link.is_connected and self.session is not session:
            self._on_connected(session)
            self.session = session
            self._report(*(self.status if self.status[0] == State.SLOW else (State.SENDING, "")))
        # A slow uplink connects well enough, so the warning stands until it has kept up for a while.
        if self.status[0] == State.SLOW and link.delivered_s > PROOF_S and self.behind_s < MOST_BEHIND_S / 3:
            self._report(State.SENDING, "")
        if link.is_stalled(now):
            fault = "has stopped reading" if link.is_connected else "does not answer"
            raise Fault(State.STALLED, f"The receiver {fault}.")
        # This also bounds the queue. A link that is not moving is about to be called stalled.
        if self.behind_s > MOST_BEHIND_S and link.is_moving(now):
            raise Fault(State.SLOW, f"The uplink carries only {link.kbps:.0f} kbps.")

    def _report(self, state: Destination.State, detail: str) -> None:
        if (state, detail) != self.status:
            logger.warning("%s: %s. %s", self.name, state.label, detail)
        self.status = state, detail
        self._on_change()


def _cause(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - 4000))
    said = log.read().lower()
    return next((cause for words, cause in CAUSES.items() if words in said), "ffmpeg ended.")
