"""The folder of a camera's latest few-second pieces of video.

All that is known of a piece is in its file's name, so a crash forgets nothing.
"""

import re
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from clips.errors import BadFootage
from clips.media import feeds
from clips.sources.live.visits import Piece, Verdict
from clips.storage import root
from clips.storage.backend import flush

FOLDER = "live"
NAME = re.compile(rf"(\d+)-(\d+)-(\d+)-([01])\.({'|'.join(Verdict)})\.mkv")


class Spool:
    """One process at a time has it. Raises filelock's Timeout for any other."""

    def __init__(self, feed_id: int) -> None:
        self._folder = root.mounted() / FOLDER / str(feed_id)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._claim = FileLock(self._folder / "owner.lock", blocking=False, thread_local=False)
        self._claim.acquire()
        self._lock = threading.Lock()
        found = filter(None, (NAME.fullmatch(path.name) for path in self._folder.iterdir()))
        pieces = [
            Piece(int(match[1]), int(match[2]), int(match[3]), match[4] == "1", Verdict(match[5]))
            for match in found
        ]
        self._pieces = {piece.number: piece for piece in pieces}
        self._last_number = max(self._pieces, default=0)

    def release(self) -> None:
        self._claim.release()

    def number_after(self, number: int) -> None:
        self._last_number = max(self._last_number, number)

    def renumber_after(self, number: int) -> None:
        """Another machine has recorded this camera since, so our pieces need higher numbers than its."""
        if (pieces := self.pieces()) and pieces[0].number <= number:
            self.number_after(number)
            for piece in pieces:
                self._last_number += 1
                self._rename(piece, replace(piece, number=self._last_number))

    def pieces(self) -> list[Piece]:
        with self._lock:
            return [self._pieces[number] for number in sorted(self._pieces)]

    def path(self, piece: Piece) -> Path:
        facts = f"{piece.number:010d}-{piece.started_ms}-{piece.length_ms}-{piece.follows_on:d}"
        return self._folder / f"{facts}.{piece.verdict}.mkv"

    def begin(self, started_ms: int, *, follows_on: bool) -> Piece:
        root.mounted()
        with self._lock:
            self._last_number += 1
            piece = Piece(self._last_number, started_ms, 0, follows_on, Verdict.OPEN)
            self._pieces[piece.number] = piece
        return piece

    def finish(self, piece: Piece, length_s: float) -> None:
        flush(self.path(piece))
        self._rename(piece, replace(piece, length_ms=round(1000 * length_s), verdict=Verdict.NEW))

    def close_unfinished(self) -> None:
        """Finish what a crash or a lost connection left open."""
        root.mounted()
        for piece in (piece for piece in self.pieces() if piece.verdict == Verdict.OPEN):
            try:
                self.finish(piece, feeds.length_s(self.path(piece)))
            except (BadFootage, FileNotFoundError):  # it ended before its first picture
                self.delete(piece)

    def judge(self, piece: Piece, verdict: Verdict) -> None:
        self._rename(piece, replace(piece, verdict=verdict))

    def delete(self, piece: Piece) -> None:
        with self._lock:
            self.path(piece).unlink(missing_ok=True)
            del self._pieces[piece.number]

    def forget_missing(self) -> None:
        """Someone has cleared the folder."""
        root.mounted()
        self._folder.mkdir(parents=True, exist_ok=True)
        for piece in self.pieces():
            if piece.verdict != Verdict.OPEN and not self.path(piece).exists():
                with suppress(KeyError):
                    self.delete(piece)

    def _rename(self, piece: Piece, changed: Piece) -> None:
        with self._lock:
            self.path(piece).rename(self.path(changed))
            del self._pieces[piece.number]
            self._pieces[changed.number] = changed
