"""Runs a thread for each live camera that this machine holds the lease on, and reports its state."""

import threading
import time
from collections import deque
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db.models import F
from django.utils import timezone
from filelock import Timeout

from clips.coordination import loops
from clips.coordination.leases import Lease
from clips.errors import Outage, in_words
from clips.models import CameraPeriod, Feed
from clips.models.camera_history import NOTED_EVERY_S
from clips.sources.certificates import check_stream
from clips.sources.live.processing import PieceProcessor
from clips.sources.live.recorder import Recorder
from clips.sources.live.spool import Spool
from clips.storage import space

State = Feed.State

POLL_S, REPORT_S = 1.0, 2.0
FROZEN_AFTER_S, LONGEST_NIGHT_S = 60.0, 18 * 3600
RATE_READINGS = 6
# Enough to store a long visit in a slow bucket.
LONGEST_STEP_S = 600


class CameraSupervisor:
    """Takes the cameras that no machine is recording, and renews the leases of those that are ours."""

    def __init__(self) -> None:
        self.threads: dict[int, CameraThread] = {}

    def step(self) -> None:
        self.threads = {pk: thread for pk, thread in self.threads.items() if thread.is_alive()}
        for thread in self.threads.values():
            thread.report()
        for feed in Feed.objects.exclude(pk__in=self.threads).select_related("camera__area"):
            is_anothers = feed.is_leased and feed.holder != settings.MACHINE
            if len(self.threads) < settings.MOST_CAMERAS and not is_anothers:
                with suppress(Timeout, Outage):
                    self._take(feed)

    def stop(self) -> None:
        for thread in self.threads.values():
            thread.ended.set()
        for thread in self.threads.values():
            thread.join()

    def _take(self, feed: Feed) -> None:
        spool, lease = Spool(feed.pk), Lease(Feed.objects.filter(pk=feed.pk))
        try:
            if feed.holder != settings.MACHINE and settings.STORAGE:
                spool.renumber_after(feed.last_piece_taken)
            if lease.take(is_alone_here=True):  # the spool has a file lock
                self.threads[feed.pk] = CameraThread(feed, spool, lease)
                self.threads[feed.pk].start()
        finally:
            if feed.pk not in self.threads:
                spool.release()


class CameraThread(threading.Thread):
    def __init__(self, feed: Feed, spool: Spool, lease: Lease) -> None:
        super().__init__(name=str(feed), daemon=True)
        self.ended = threading.Event()
        self._feed, self._spool, self._lease = feed, spool, lease
        self._processor = PieceProcessor(feed, spool)
        self._recorder: Recorder | None = None
        self._pause = self._trouble = ""
        self._frozen_after_s = FROZEN_AFTER_S
        self._readings: deque[tuple[float, int, int]] = deque(maxlen=RATE_READINGS)
        self._connections, self._processed_at = 1, time.monotonic()
        self._noted_at = float("-inf")

    def run(self) -> None:
        try:
            loops.repeat(self._step, POLL_S, until=self.ended, on_new_error=self._note_trouble)
        finally:
            self._stop_recorder()
            self._spool.release()

    def report(self) -> None:
        """From the supervisor's thread, so that storing a long visit does not let the lease lapse."""
        recorder, news = self._recorder, dict[str, Any](frames_per_s=0, kbps=0)
        state, detail = (State.PAUSED, self._pause) if self._pause else (State.OFF, "")
        if recorder:
            state, detail = recorder.status
            news |= self._rates(recorder)
            news["reconnects"] = F("reconnects") + max(0, recorder.connections - self._connections)
            self._connections = max(self._connections, recorder.connections)
        if state == State.WATCHING and self._processor.judge.motion.identical_for_s > LONGEST_NIGHT_S:
            state, detail = State.FROZEN, "Its picture has been exactly the same for longer than a night."
        if state == State.WATCHING and time.monotonic() - self._processed_at > LONGEST_STEP_S:
            state, detail = State.DOWN, f"What it sends is not being looked at or stored. {self._trouble}"
        if state == State.WATCHING and self._processor.is_in_a_visit(self._feed):
            state = State.VISIT
        news |= {"state": state, "detail": detail or self._trouble, "pieces": len(self._spool.pieces())}
        if not self._lease.renew(**news):
            self.ended.set()
        elif state in (State.WATCHING, State.VISIT) and time.monotonic() - self._noted_at >= NOTED_EVERY_S:
            self._noted_at = time.monotonic()
            CameraPeriod.note_connected(self._feed.camera_id, timezone.now())

    def _step(self) -> bool:
        """Whatever goes wrong here, the recorder's own thread goes on."""
        if (feed := self._lease.held.select_related("camera__area").first()) is None:
            self.ended.set()
            return False
        self._feed = feed
        self._match_recorder(feed)
        self._notice_freezing()
        has_more, self._trouble = self._processor.step(feed), ""
        self._processed_at = time.monotonic()
        return has_more

    def _note_trouble(self, error: Exception) -> None:
        self._trouble = in_words(error)
        loops.log_error(error)

    def _match_recorder(self, feed: Feed) -> None:
        try:
            space.require_room()
            self._pause = ""
        except Outage as error:
            self._pause = str(error) if feed.secret_url else ""
        url = "" if self._pause or settings.DEMO else feed.secret_url
        if self._recorder and self._recorder.url != url:
            self._stop_recorder()
        if not self._recorder:
            self._spool.close_unfinished()
            self._spool.number_after(feed.last_piece_taken)
        if url and not self._recorder:
            self._recorder = Recorder(self.name, url, self._spool, lambda: check_stream(self._feed))
            self._connections = 1
            self._recorder.start()

    def _stop_recorder(self) -> None:
        if self._recorder:
            self._recorder.stopped.set()
            self._recorder.join()
            self._recorder = None
            self._readings.clear()

    def _notice_freezing(self) -> None:
        """Reconnects when the picture stops changing. A black night looks the same, so the wait doubles."""
        identical_s = self._processor.judge.motion.identical_for_s
        if not identical_s:
            self._frozen_after_s = FROZEN_AFTER_S
        elif self._recorder and identical_s > self._frozen_after_s:
            self._recorder.complaint = f"Its picture has been exactly the same for {identical_s:.0f} s."
            self._frozen_after_s *= 2

    def _rates(self, recorder: Recorder) -> dict[str, float]:
        self._readings.append(now := (time.monotonic(), recorder.frames, recorder.size))
        seconds, frames, size = (new - old for old, new in zip(self._readings[0], now, strict=True))
        if not (seconds and frames > 0):
            return {}
        return {"frames_per_s": frames / seconds, "kbps": size / 125 / seconds}
