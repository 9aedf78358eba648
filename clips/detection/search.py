"""The search for people: every frame is watched, and the ones that matter are checked.

It does not skip ahead after a person. Someone who then keeps still is found only by having been followed.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from clips.detection import novelty
from clips.detection.change import ChangeWatcher
from clips.detection.checker import Checker
from clips.detection.closer_look import REMEMBERED_FOR_S, CloserLook
from clips.detection.read_ahead import read_ahead
from clips.editing import spans
from clips.editing.findings import Check, Scan
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.media.frames import Frame, read_frames

# Reading starts this early, to know the usual change by a window's start.
WARM_UP_S = 1.0
# A shorter gap between two windows is decoded, rather than sought over.
SEEK_OVER_S = 10.0
# The checks in between are quick ones. See `changed_parts` and `novelty`.
THOROUGH_EVERY_S = 2.0


class Search:
    def __init__(self, checker: Checker, earlier: Scan, tuning: Tuning) -> None:
        self._checker, self._earlier, self._tuning = checker, earlier, tuning
        # So that the buffer covers someone whom only a thorough check finds, from when they came.
        self._thorough_every_s = min(THOROUGH_EVERY_S, tuning.person_buffer_s / 2)
        self._thorough_s, self._was_quick, self._checked = -math.inf, False, np.zeros(0)
        # The search reuses the survey's checks, unless those frames came from another decoder.
        self._known = {one.source_s: None if one.decoder else one.by_detector for one in earlier.checks}

    def run(self, path: Path, windows: Sequence[Span], should_pause: Callable[[float], bool]) -> None:
        """The scan's `searched` says how far it got."""
        scan, unread = self._checker.scan, dict.fromkeys(windows)
        with closing(read_ahead(self._frames(path, windows))) as frames:
            for window, own in groupby(frames, key=lambda item: item[0]):
                del unread[window]
                end_s = self._search(
                    window, ((frame, thumbnail) for _, frame, thumbnail in own), should_pause
                )
                scan.searched = spans.merge([*scan.searched, Span(window.start, end_s)])
                if end_s < window.end:
                    break
            else:  # these hold no frame
                scan.searched = spans.merge([*scan.searched, *unread])
        scan.examined = spans.merge(scan.examined)

    def _frames(self, path: Path, windows: Sequence[Span]) -> Iterator[tuple[Span, Frame, np.ndarray]]:
        media = self._checker.media
        frames, frame = None, None
        for window in windows:
            from_s = max(0.0, window.start - WARM_UP_S)
            # After a jump in its clock, a file can only be read from the start.
            if not (frames and frame and (media.clock_jumps or from_s - frame.span.start < SEEK_OVER_S)):
                frames = read_frames(path, media, from_s)
                frame = next(frames, None)
            while frame and frame.span.start < window.end:
                if frame.span.end > from_s:
                    yield window, frame, self._checker.thumbnail(frame)
                if frame.span.end > window.end:  # it may reach into the next window
                    break
                frame = next(frames, None)

    def _search(
        self, window: Span, frames: Iterator[tuple[Frame, np.ndarray]], should_pause: Callable[[float], bool]
    ) -> float:
        watcher, examined = ChangeWatcher(self._tuning.checks_per_second), self._checker.scan.examined
        self._start_at(window.start)
        end_s, last = window.end, None
        for frame, thumbnail in frames:
            source_s, reason = frame.span.start, watcher.reason_to_check(thumbnail, *frame.span)
            if frame.span.end <= window.start + spans.EPSILON_S:
                if reason:
                    watcher.checked(thumbnail, source_s)
                continue
            # Not after a quick check, which leaves some change for the next thorough one to look at.
            if reason and last and not self._was_quick and should_pause(source_s):
                end_s, last = source_s, None
                break
            if reason or not last or source_s in self._known:
                self._check(frame, thumbnail, watcher, changed=watcher.has_unchecked_change or not last)
            if not frame.damaged:
                examined[-1:] = spans.merge([*examined[-1:], *spans.clip_to(window, [frame.span])])
            last = frame, thumbnail
        if last and (watcher.has_unchecked_change or self._was_quick):
            self._check(*last, watcher, changed=True, is_last=True)
        self._checker.finish()
        return end_s

    def _start_at(self, start_s: float) -> None:
        checks, at = self._earlier.checks, attrgetter("source_s")
        before = checks[
            bisect_left(checks, start_s - REMEMBERED_FOR_S, key=at) : bisect_left(checks, start_s, key=at)
        ]
        carries_on = spans.clip_to(Span(start_s - 0.01, start_s), self._earlier.searched)
        closer = CloserLook(self._checker.media.size, before, is_fresh=not carries_on)
        self._thorough_s = -math.inf
        self._checker.start_search(closer, before[-1] if before and carries_on else None)

    def _check(
        self,
        frame: Frame,
        thumbnail: np.ndarray,
        watcher: ChangeWatcher,
        *,
        changed: bool,
        is_last: bool = False,
    ) -> None:
        source_s = frame.span.start
        check = Check(source_s, changed, pan=self._earlier.pan_at(source_s))
        is_due = is_last or not changed or source_s - self._thorough_s >= self._thorough_every_s
        new = None if is_due else novelty.new_places(self._checked, thumbnail)
        self._checked, self._was_quick = thumbnail, new is not None
        self._thorough_s = self._thorough_s if self._was_quick else source_s
        self._checker.check(
            frame, check, watcher.checked(thumbnail, source_s), self._known.get(source_s), new
        )
