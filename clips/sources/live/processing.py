"""Has one camera's recorded pieces examined, stores those of a visit as a clip, and deletes the rest."""

from datetime import UTC, datetime

from django.db.models import F

from clips.errors import BadFootage
from clips.media import feeds
from clips.media.recording_time import TimeSource
from clips.models import Feed
from clips.sources import intake
from clips.sources.live import cameras, motion_frames, visits
from clips.sources.live.motion import SAMPLE_S, Motion
from clips.sources.live.spool import Spool
from clips.sources.live.visits import Piece, Verdict, Visit
from clips.storage import space
from clips.storage.scratch import scratch_folder

# In pieces: about two minutes, and about ten.
MOST_UNWATCHED, LONGEST_WAIT = 30, 150
LIVE = {"time_source": TimeSource.LIVE, "file_time": None, "sort_name": ""}


class PieceProcessor:
    def __init__(self, feed: Feed, spool: Spool) -> None:
        self.motion, self._spool = Motion(), spool
        self._with_detector: set[int] = set()
        self._deleted_until_ms = 0
        feed.motion_frames.all().delete()  # the pieces that the last process left are examined again

    def step(self, feed: Feed) -> bool:
        """True if there is more to do at once. Raises Outage while a visit cannot be stored."""
        try:
            has_more = self._watch_one(feed)
            self._collect_verdicts(feed)
            tuning = feed.camera.area.tuning()
            for piece in visits.deletable(self._spool.pieces(), feed.last_piece_taken, tuning):
                self._spool.delete(piece)
                self._deleted_until_ms = piece.started_ms + piece.length_ms
            if visit := visits.next_visit(self._spool.pieces(), feed.last_piece_taken, tuning):
                self._store(feed, visit)
        except FileNotFoundError:
            self._spool.forget_missing()
            return False
        return has_more or bool(visit)

    def is_in_a_visit(self, feed: Feed) -> bool:
        return any(
            one.verdict == Verdict.ANIMAL and one.number > feed.last_piece_taken
            for one in self._spool.pieces()
        )

    def _watch_one(self, feed: Feed) -> bool:
        new = [
            one
            for one in self._spool.pieces()
            if one.verdict == Verdict.NEW and one.number not in self._with_detector
        ]
        if skipped := new[:-MOST_UNWATCHED]:
            motion_frames.count_dropped(feed.pk, round(visits.seconds(skipped) / SAMPLE_S))
            for piece in skipped:
                self._spool.judge(piece, Verdict.UNEXAMINED)
        if new:
            self._watch(feed, new[len(skipped)])
        return len(new) > 1

    def _watch(self, feed: Feed, piece: Piece) -> None:
        try:
            moved = self.motion.watch(self._spool.path(piece), piece.length_ms / 1000)
        except BadFootage:
            self._spool.judge(piece, Verdict.UNEXAMINED)
            return
        cameras.keep_picture(feed.pk, self.motion.picture)
        if not moved:
            self._spool.judge(piece, Verdict.IDLE)
            return
        motion_frames.enqueue(feed.pk, piece.number, moved)
        self._with_detector.add(piece.number)

    def _collect_verdicts(self, feed: Feed) -> None:
        if not self._with_detector:
            return
        pieces = self._spool.pieces()
        motion_frames.drop_excess(feed.pk, oldest_piece=pieces[-1].number - LONGEST_WAIT if pieces else 0)
        verdicts = dict.fromkeys(self._with_detector, Verdict.UNEXAMINED) | motion_frames.verdicts(feed.pk)
        settled = {number: verdict for number, verdict in verdicts.items() if verdict != Verdict.NEW}
        for piece in pieces:
            if piece.number in settled:
                self._spool.judge(piece, settled[piece.number])
        self._with_detector -= settled.keys()
        if settled:
            feed.motion_frames.filter(piece__in=settled).delete()
        if self._with_detector:
            motion_frames.ask_detector()

    def _store(self, feed: Feed, visit: Visit) -> None:
        files = [(self._spool.path(piece), piece.length_ms / 1000) for piece in visit.pieces]
        space.require_room(sum(path.stat().st_size for path, _ in files))
        began, own_began = (
            datetime.fromtimestamp(one[0].started_ms / 1000, UTC) for one in (visit.pieces, visit.own)
        )
        taken = {"last_piece_taken": visit.own[-1].number, "visits": F("visits") + 1}
        with scratch_folder() as scratch:
            try:
                feeds.join(files, scratch / "visit.mkv")
            except BadFootage:
                self._store_apart(feed, visit)
                return
            arrival = intake.take(
                scratch / "visit.mkv",
                feed.camera,
                moved_as=f"live-{own_began.astimezone(feed.camera.area.zone):%Y%m%d-%H%M%S}.mkv",
                facts={
                    "camera_time": began.isoformat(timespec="milliseconds"),
                    **LIVE,
                    "lead_in_s": max(visits.seconds(visit.lead_in), self._buffer_left_s(feed, visit)),
                    "lead_out_s": visits.seconds(visit.lead_out),
                },
                on_record=lambda: Feed.objects.filter(pk=feed.pk).update(**taken),
            )
        if arrival.clip is None:
            raise BadFootage(arrival.reason)

    def _buffer_left_s(self, feed: Feed, visit: Visit) -> float:
        """After a quick reconnection, what was deleted a moment before may have shown a person."""
        gap_s = max(0, visit.pieces[0].started_ms - self._deleted_until_ms) / 1000
        return feed.camera.area.tuning().person_buffer_s - gap_s

    def _store_apart(self, feed: Feed, visit: Visit) -> None:
        """Stores a piece that cannot be joined, marked wholly as lead-in, so that it is never published."""
        for piece in [
            one for one in visit.pieces if not feeds.is_readable(self._spool.path(one))
        ] or visit.own:
            began = datetime.fromtimestamp(piece.started_ms / 1000, UTC)
            facts = {"camera_time": began.isoformat(), **LIVE}
            arrival = intake.take(
                self._spool.path(piece), feed.camera, facts=facts | {"lead_in_s": piece.length_ms / 1000}
            )
            if arrival.clip is None:
                raise BadFootage(arrival.reason)
            self._spool.delete(piece)
