"""A live camera whose recorder reads a file in place of the network."""

import time

from clips.media import feeds
from clips.media.probe import open_untrusted
from clips.models import Feed
from clips.sources.live import motion_frames, recorder
from clips.sources.live.processing import PieceProcessor
from clips.sources.live.recorder import Recorder
from clips.sources.live.spool import Spool


class Rig:
    def __init__(self, area, name="Pond"):
        self.feed = Feed.objects.create(camera=area.camera(name))
        self.spool = Spool(self.feed.pk)
        self.processor = PieceProcessor(self.feed, self.spool)

    def record(self, video, monkeypatch, *, crash=False):
        """As if it had taken as long as it lasts."""
        clock = iter(range(time.time_ns() - 10**12, 10**20, 4 * 10**9))
        with monkeypatch.context() as patched, open_untrusted(video) as container:
            patched.setattr(recorder.time, "time_ns", lambda: next(clock))
            Recorder("test", "", self.spool, lambda: None)._record(
                feeds.Connection(container, time.monotonic)
            )
        if crash:
            self.spool.release()
            self.spool = Spool(self.feed.pk)
            self.processor = PieceProcessor(self.feed, self.spool)
        self.spool.close_unfinished()

    def tend(self):
        while self.processor.step(Feed.objects.get(pk=self.feed.pk)):
            pass

    def settle(self):
        for _ in range(2):
            self.tend()
            motion_frames.check_waiting()
        self.tend()
        self.feed.refresh_from_db()
