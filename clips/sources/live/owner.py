"""Each camera has one owner, by a lease: a thread that keeps its recorder running and reports on it."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import close_old_connections, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from filelock import Timeout

from clips.errors import Outage, in_words
from clips.models import Feed
from clips.sources.live.recorder import Recorder
from clips.sources.live.spool import Spool
from clips.sources.live.tender import Tender
from clips.storage import space

logger = logging.getLogger(__name__)
State = Feed.State

POLL_S, REPORT_S = 1.0, 2.0
FROZEN_AFTER_S = 60.0
RATE_READINGS = 6


class Keeper:
    """Claims the cameras that have no owner, and renews the leases of those that are ours."""

    def __init__(self) -> None:
        self.owners: dict[int, Owner] = {}

    def look(self) -> bool:
        self.owners = {pk: owner for pk, owner in self.owners.items() if owner.is_alive()}
        for owner in self.owners.values():
            owner.report()
        for feed in Feed.objects.exclude(pk__in=self.owners).select_related("camera__area"):
            if len(self.owners) < settings.MOST_CAMERAS and not (
                feed.has_owner and feed.owner != settings.MACHINE
            ):
                with suppress(Timeout, Outage):
                    self._claim(feed)
        return False

    def stop(self) -> None:
        for owner in self.owners.values():
            owner.ended.set()
        for owner in self.owners.values():
            owner.join()

    def _claim(self, feed: Feed) -> None:
        # With the spool's lock in hand, any earlier owner on this machine is known to be dead.
        spool = Spool(feed.pk)
        is_free = Q(lease_until__lte=timezone.now()) | Q(owner=settings.MACHINE)
        try:
            if feed.owner != settings.MACHINE and settings.STORAGE:
                spool.renumber_after(feed.last_piece_taken)
            if Feed.objects.filter(is_free, pk=feed.pk).update(**_lease()):
                self.owners[feed.pk] = Owner(feed, spool)
                self.owners[feed.pk].start()
        finally:
            if feed.pk not in self.owners:
                spool.release()


class Owner(threading.Thread):
    def __init__(self, feed: Feed, spool: Spool) -> None:
        super().__init__(name=str(feed), daemon=True)
        self.ended = threading.Event()
        self._feed, self._spool, self._tender = feed, spool, Tender(feed, spool)
        self._recorder: Recorder | None = None
        self._pause = self._trouble = ""
        self._frozen_after_s = FROZEN_AFTER_S
        self._readings: deque[tuple[float, int, int]] = deque(maxlen=RATE_READINGS)
        self._connections = 1

    def run(self) -> None:
        try:
            while not self.ended.is_set():
                if not self._step():
                    self.ended.wait(POLL_S)
        finally:
            self._stop_recorder()
            self._spool.release()
            connection.close()

    def report(self) -> None:
        """From the keeper's thread, so that storing a long visit does not let the lease lapse."""
        recorder, news = self._recorder, dict[str, Any](frames_per_s=0, kbps=0)
        state, detail = (State.PAUSED, self._pause) if self._pause else (State.OFF, "")
        if recorder:
            state, detail = recorder.status
            news |= self._rates(recorder)
            news["reconnects"] = F("reconnects") + max(0, recorder.connections - self._connections)
            self._connections = max(self._connections, recorder.connections)
        if state == State.WATCHING and self._tender.is_in_a_visit(self._feed):
            state = State.VISIT
        news |= {"state": state, "detail": detail or self._trouble, "pieces": len(self._spool.pieces())}
        if not self._row().update(**news, **_lease()):
            self.ended.set()

    def _row(self) -> QuerySet[Feed]:
        return Feed.objects.filter(pk=self._feed.pk, owner=settings.MACHINE)

    def _step(self) -> bool:
        """Whatever goes wrong here, the recording goes on."""
        try:
            close_old_connections()
            if (feed := self._row().select_related("camera__area").first()) is None:
                self.ended.set()
                return False
            self._feed = feed
            self._match_recorder(feed)
            self._notice_freezing()
            has_more, self._trouble = self._tender.step(feed), ""
        except Exception as error:
            if in_words(error) != self._trouble and not isinstance(error, Outage):
                logger.exception("%s: its pieces wait", self.name)
            has_more, self._trouble = False, in_words(error)
        return has_more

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
            self._spool.salvage()
            self._spool.number_after(feed.last_piece_taken)
        if url and not self._recorder:
            self._recorder, self._connections = Recorder(self.name, url, self._spool), 1
            self._recorder.start()

    def _stop_recorder(self) -> None:
        if self._recorder:
            self._recorder.stop()
            self._recorder.join()
            self._recorder = None
            self._readings.clear()

    def _notice_freezing(self) -> None:
        """A pitch-black night looks frozen too, so each try waits twice as long as the last."""
        identical_s = self._tender.motion.identical_for_s
        if not identical_s:
            self._frozen_after_s = FROZEN_AFTER_S
        elif self._recorder and identical_s > self._frozen_after_s:
            self._recorder.reconnect(f"Its picture has been exactly the same for {identical_s:.0f} s.")
            self._frozen_after_s *= 2

    def _rates(self, recorder: Recorder) -> dict[str, float]:
        self._readings.append(now := (time.monotonic(), recorder.frames, recorder.size))
        seconds, frames, size = (new - old for old, new in zip(self._readings[0], now, strict=True))
        return (
            {"frames_per_s": frames / seconds, "kbps": size / 125 / seconds} if seconds and frames > 0 else {}
        )


def _lease() -> dict[str, Any]:
    return {
        "owner": settings.MACHINE,
        "lease_until": timezone.now() + timedelta(seconds=settings.LEASE_S),
    }
