"""Chooses places for the detector to see enlarged, as it misses small people in a whole frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from clips.detection.change import cells_in
from clips.detection.changed_places import SOLID, STRONG, changed_places
from clips.editing.boxes import Box
from clips.editing.findings import Check, Detection, Subject

# A changed place is shown with this much around it, in a window between these shares of the frame.
CONTEXT, LEAST_CONTEXT, WINDOWS = 1.6, 1.2, (0.33, 0.7)
QUARTER = 0.56
# With fewer of the video's own pixels than this, enlarging shows nothing new.
LEAST_PX = 300
# Wind would ask for a closer look at every check, so they are earned with time, and few are saved up.
MOST_IN_HAND, ONE_EVERY_S = 2.0, 2.0
# On MegaDetector's scale: what accounts for a change, and how sure of a person a closer look must be.
EXPLAINS, SURE = 0.35, 0.4
# With no change to prompt it, it must be surer: at night, DETR sees people in still undergrowth.
SURE_UNPROMPTED = 0.8
# Someone who was found this way may have stopped moving, so they are looked for until missed twice.
AGAIN_AFTER_S, MISSES_ALLOWED = 1.5, 1
# How far back to look for them when a search is taken up again.
REMEMBERED_FOR_S = 20.0


@dataclass
class _Watched:
    box: Box
    looked_s: float
    misses: int = 0


class CloserLook:
    def __init__(self, frame_size: tuple[int, int], before: Sequence[Check], *, is_fresh: bool) -> None:
        """`before` is the checks that lead up to this search. A fresh one starts by looking everywhere."""
        self._least_window = max(WINDOWS[0], LEAST_PX / max(frame_size))
        self._is_fresh = is_fresh
        self._looks_left, self._counted_s = MOST_IN_HAND, 0.0
        self._unprompted: list[Box] = []
        self._explained: list[Box] = []
        self._watched: list[_Watched] = []
        for check in before:
            people = [one for one in check.detections if one.is_enlarged and one.subject == Subject.PERSON]
            self._watch(people, float("-inf"))

    def windows_for(self, check: Check, change: np.ndarray) -> list[Box]:
        at_s, now = check.source_s, [one.box for one in check.detections if one.confidence >= EXPLAINS]
        # Where something has just been has changed too, unless it has vanished rather than moved.
        explained, self._explained = [*now, *(self._explained if now else ())], now
        self._looks_left = min(
            MOST_IN_HAND, self._looks_left + max(0.0, at_s - self._counted_s) / ONE_EVERY_S
        )
        self._counted_s = at_s

        self._watched = [one for one in self._watched if one.misses <= MISSES_ALLOWED]
        due = [one for one in self._watched if at_s - one.looked_s >= AGAIN_AFTER_S]
        for one in due:
            one.looked_s, one.misses = at_s, one.misses + 1
        windows = [window for one in due if (window := self._around(one.box))]
        self._unprompted, self._is_fresh = list(self._quarters()) if self._is_fresh else [], False
        if self._unprompted:
            return [*windows, *self._unprompted]
        places = changed_places(change, STRONG, explained) if self._looks_left >= 1 else []
        if places and (window := self._around(places[0])):
            self._looks_left -= 1
            windows.append(window)
        elif places and (cells_in(change, places[0]) > STRONG).mean() >= SOLID:
            # Too large to enlarge at once, and as new as a first frame.
            self._unprompted = [one for one in self._quarters() if one.shared_area(places[0]) > one.area / 3]
            self._looks_left -= len(self._unprompted)
            windows += self._unprompted
        return windows

    def people_in(self, window: Box, found: Sequence[Detection], source_s: float) -> list[Detection]:
        """The people found in an enlarged window, with their boxes in fractions of the whole frame."""
        least = SURE_UNPROMPTED if window in self._unprompted else SURE
        sure = (one for one in found if one.subject == Subject.PERSON and one.confidence >= least)
        people = [replace(one, box=one.box.out_of(window), is_enlarged=True) for one in sure]
        self._watch(people, source_s)
        return people

    def _watch(self, people: Sequence[Detection], source_s: float) -> None:
        for person in people:
            others = [one for one in self._watched if not one.box.shared_area(person.box)]
            self._watched = [*others, _Watched(person.box, source_s)]

    def _quarters(self) -> Iterator[Box]:
        if (side := max(QUARTER, self._least_window)) <= WINDOWS[1]:
            yield from (Box(0, 0, side, side).moved(*corner) for corner in product((0, 1 - side), repeat=2))

    def _around(self, place: Box) -> Box | None:
        if max(self._least_window, LEAST_CONTEXT * place.size) > WINDOWS[1]:
            return None
        return place.window(min(max(self._least_window, CONTEXT * place.size), WINDOWS[1]))
