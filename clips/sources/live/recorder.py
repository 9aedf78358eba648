"""Copies one camera's stream into its spool. It never waits for the database or the detector."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing

from clips.coordination import loops
from clips.errors import Outage, in_words
from clips.media import feeds
from clips.media.feeds import FeedError, FeedFrozen, Received
from clips.models import Feed
from clips.sources.live.spool import Spool

logger = logging.getLogger(__name__)
State = Feed.State

PIECE_S, LONGEST_PIECE_S = 3.5, 300.0
# The wait before connecting again doubles from twice the first, up to the second.
RETRY_S, LONGEST_WAIT_S = 0.5, 30.0


class Recorder(threading.Thread):
    def __init__(self, name: str, url: str, spool: Spool, before_connecting: Callable[[], None]) -> None:
        super().__init__(name=name, daemon=True)
        self.url, self._spool, self._before_connecting = url, spool, before_connecting
        self.status: tuple[Feed.State, str] = State.CONNECTING, ""
        self.frames = self.size = self.connections = 0
        self.stopped = threading.Event()
        self.complaint = ""  # setting this makes it connect again, and is the reason that it gives

    def run(self) -> None:
        loops.repeat(self._connect, RETRY_S, until=self.stopped, back_off_to_s=LONGEST_WAIT_S)

    def _connect(self) -> None:
        if trouble := self._record_while_it_lasts():
            if trouble != self.status:
                logger.warning("%s is %s. %s", self.name, *trouble)
            self.status = trouble
            raise Outage(trouble[1])

    def _record_while_it_lasts(self) -> tuple[Feed.State, str] | None:
        self.complaint = ""
        try:
            try:
                self._spool.close_unfinished()
                self._before_connecting()
                with feeds.connected(self.url, time.monotonic) as connection:
                    self._record(connection)
            finally:
                self._spool.close_unfinished()
        except FeedFrozen as error:
            return State.FROZEN, str(error)
        except (FeedError, Outage, OSError) as error:
            return State.DOWN, in_words(error)
        except Exception as error:  # its message could hold the address
            return State.DOWN, f"Recording failed with {type(error).__name__}."
        return None if self.stopped.is_set() else (State.DOWN, "It ended the stream.")

    def _record(self, connection: feeds.Connection) -> None:
        packets = self._checked(connection)
        if not (first := next((packet for packet in packets if packet.starts_afresh), None)):
            return
        self.status, self.connections = (State.WATCHING, ""), self.connections + 1
        piece = self._spool.begin(time.time_ns() // 10**6, follows_on=False)
        while first:
            start_s = first.at_s
            with closing(feeds.Writer(self._spool.path(piece), connection.streams, start_s)) as writer:
                writer.write(first)
                first = None
                for received in packets:
                    if received.starts_afresh and received.at_s - start_s >= PIECE_S:
                        first = received
                        break
                    writer.write(received)
            if first:
                # The next is begun first, so that the recording never seems to have ended.
                finished, piece = piece, self._spool.begin(time.time_ns() // 10**6, follows_on=True)
                self._spool.finish(finished, first.at_s - start_s)

    def _checked(self, connection: feeds.Connection) -> Iterator[Received]:
        latest_s, advanced_at, keyframe_at = None, time.monotonic(), time.monotonic()
        for packet in connection.packets():
            now = time.monotonic()
            if packet.is_picture:
                step_s = 1 if latest_s is None else packet.at_s - latest_s
                if not -feeds.REORDER_S < step_s < 2 * feeds.SILENT_S:
                    raise FeedError("Its clock jumped.")
                if step_s > 0:
                    latest_s, advanced_at = packet.at_s, now
                keyframe_at = now if packet.starts_afresh else keyframe_at
            if now - advanced_at > feeds.SILENT_S or now - keyframe_at > LONGEST_PIECE_S:
                raise FeedFrozen("It sends no new pictures.")
            if self.complaint:
                raise FeedFrozen(self.complaint)
            if self.stopped.is_set():
                return
            self.frames, self.size = self.frames + packet.is_picture, self.size + packet.packet.size
            yield packet
