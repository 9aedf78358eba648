"""Gives each of a camera's recorded pieces its verdict, with the detector's help."""

from dataclasses import replace
from itertools import takewhile

from clips.errors import BadFootage
from clips.models import Feed
from clips.sources.live import cameras, motion_frames, visits
from clips.sources.live.motion import SAMPLE_S, Motion, Watched
from clips.sources.live.spool import Spool
from clips.sources.live.still_animals import StillAnimals
from clips.sources.live.visits import Piece, Verdict

# In pieces: about two minutes, and about ten.
MOST_UNWATCHED, LONGEST_WAIT = 30, 150


class PieceJudge:
    def __init__(self, feed: Feed, spool: Spool) -> None:
        self.motion, self._spool, self._still = Motion(), spool, StillAnimals()
        self._watched: dict[int, Watched] = {}  # until their verdicts are given
        self._with_detector: set[int] = set()
        feed.motion_frames.all().delete()  # the pieces that the last process left are examined again

    def step(self, feed: Feed) -> bool:
        """True if there is more to do at once."""
        has_more = self._watch_one(feed)
        self._give_verdicts(feed)
        return has_more

    def _watch_one(self, feed: Feed) -> bool:
        new = [piece for piece in self._spool.pieces() if piece.verdict == Verdict.NEW]
        new = [piece for piece in new if piece.number not in self._watched]
        if skipped := new[:-MOST_UNWATCHED]:
            motion_frames.count_dropped(feed.pk, round(visits.seconds(skipped) / SAMPLE_S))
            for piece in skipped:
                self._spool.judge(piece, Verdict.UNEXAMINED)
        if new:
            self._watch(feed, new[len(skipped)])
        return len(new) > 1

    def _watch(self, feed: Feed, piece: Piece) -> None:
        try:
            watched = self.motion.watch(self._spool.path(piece), piece.length_ms / 1000)
        except BadFootage:
            self._spool.judge(piece, Verdict.UNEXAMINED)
            return
        # Noted first. If its frames then fail to reach the queue, it counts as unexamined.
        self._watched[piece.number] = replace(watched, to_check=[])
        self._with_detector |= {piece.number} if watched.to_check else set()
        motion_frames.enqueue(feed.pk, piece.number, watched.to_check)
        cameras.keep_picture(feed.pk, self.motion.picture)

    def _give_verdicts(self, feed: Feed) -> None:
        """In order, since a piece with no motion may still show the animal of the one before it."""
        pieces, answers = [piece for piece in self._spool.pieces() if piece.number in self._watched], {}
        if self._with_detector and pieces:
            motion_frames.drop_excess(feed.pk, oldest_piece=pieces[-1].number - LONGEST_WAIT)
            answers = dict.fromkeys(self._with_detector, Verdict.UNEXAMINED) | motion_frames.verdicts(feed.pk)
        settled = takewhile(lambda piece: answers.get(piece.number) != Verdict.NEW, pieces)
        for piece in settled:
            self._spool.judge(piece, self._verdict_on(feed, piece, answers.get(piece.number)))
        waiting = {piece.number for piece in self._spool.pieces() if piece.verdict == Verdict.NEW}
        self._watched = {number: watched for number, watched in self._watched.items() if number in waiting}
        if done := self._with_detector - waiting:
            feed.motion_frames.filter(piece__in=done).delete()
            self._with_detector -= done
        if self._with_detector:
            motion_frames.ask_detector()

    def _verdict_on(self, feed: Feed, piece: Piece, answer: Verdict | None) -> Verdict:
        watched = self._watched[piece.number]
        self._still.start_piece(watched.last_thumbnail)
        if answer == Verdict.ANIMAL and (found := motion_frames.animals_in(feed.pk, piece.number)):
            self._still.note_moving(*found)
        if answer in (Verdict.ANIMAL, Verdict.UNEXAMINED):
            return answer
        if self._still.are_in_view(piece.length_ms / 1000):
            return Verdict.ANIMAL
        return Verdict.MOTION if watched.has_motion else Verdict.IDLE
