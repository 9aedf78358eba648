"""The frames between two checks, and which of them holds something that neither check shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clips.detection import changes
from clips.detection.changes import NEW, Known
from clips.detection.inspection import Checked, Request, Shot
from clips.editing import animals
from clips.editing.boxes import Box
from clips.editing.findings import Check, Detection

# A frame stands out, even where change never lets up, if its change is this many times the usual.
STANDS_OUT = 2.5


class Choice(NamedTuple):
    position: int  # among the gap's frames
    request: Request


@dataclass(frozen=True)
class Gap:
    start: Checked
    shots: Sequence[Shot]
    end: Checked
    wider_paths: Sequence[Box] = ()  # those of the gap that this one is a part of
    settled: frozenset[float] = frozenset()  # the frames that earlier checks already account for

    @property
    def length_s(self) -> float:
        return self.end.shot.source_s - self.start.shot.source_s

    @cached_property
    def peaks(self) -> list[float]:
        """Each frame's strongest change."""
        return [
            0 if shot.source_s in self.settled else float(self._change_in(index).max())
            for index, shot in enumerate(self.shots)
        ]

    def sudden_change(self, usual_peak: float) -> Choice | None:
        """The frame with the most that is new, if it stands out and no animal accounts for it."""
        worst = int(np.argmax(self.peaks))
        if self.peaks[worst] <= max(NEW, STANDS_OUT * usual_peak):
            return None
        choice = self._at(worst)
        is_by_an_animal = any(choice.request.places[0].shared_area(path.grown(0.05)) for path in self._paths)
        return None if is_by_an_animal else choice

    def steady_change(self, apart_s: float) -> Choice | None:
        """Steady movement needs the fewest checks if they are evenly spaced, just under `apart_s` apart."""
        new = [index for index, peak in enumerate(self.peaks) if peak > NEW]
        if not new or self.length_s <= apart_s:
            return None
        aim_s = self.start.shot.source_s + 0.95 * apart_s * max(1, round(self.length_s / apart_s / 2))
        return self._at(min(new, key=lambda index: abs(self.shots[index].source_s - aim_s)))

    def coming_or_going(self, counts: Callable[[Detection], bool], nearest_s: float) -> Choice | None:
        """Where only one end has a detection that counts, the frame in which its subject comes or goes."""
        before, after = (list(filter(counts, end.check.detections)) for end in (self.start, self.end))
        if bool(before) == bool(after):
            return None
        box, is_going = (before or after)[0].box, bool(before)
        within, without = (self.start.shot, self.end.shot) if is_going else (self.end.shot, self.start.shot)
        known = Known([without.thumbnail], reach_px=0)

        def share_new(shot: Shot) -> float:
            return changes.share_changed(known.new_in(shot.thumbnail), box)

        if share_new(within) < 0.2:
            return None  # nothing has come or gone: a model has changed its mind
        there = [index for index, shot in enumerate(self.shots) if share_new(shot) >= 0.1]
        if not there:
            position = 0 if is_going else None
        elif is_going and there[-1] < len(self.shots) - 1:
            position = there[-1]
        elif not is_going and there[0] > 0:
            position = there[0]
        else:  # its place differs right up to the other end, so the pixels cannot tell
            position = len(self.shots) // 2 if self.length_s > nearest_s else None
        if position is None:
            return None
        return Choice(
            position, Request(self.shots[position], self.start, [box], [without.thumbnail], self._paths)
        )

    def split(self, position: int, check: Check) -> tuple["Gap", "Gap"]:
        middle = Checked(self.shots[position], check)
        settled = self.settled | {
            shot.source_s for shot, peak in zip(self.shots, self.peaks, strict=True) if peak <= NEW
        }
        return (
            Gap(self.start, self.shots[:position], middle, self._paths, settled),
            Gap(middle, self.shots[position + 1 :], self.end, self._paths, settled),
        )

    def _at(self, position: int) -> Choice:
        places = changes.places_in(self._change_in(position))
        return Choice(position, Request(self.shots[position], self.start, places, self._ends, self._paths))

    def _change_in(self, index: int) -> np.ndarray:
        """An animal moves smoothly and someone who steps in does not, so in its path only a jump counts."""
        thumbnail = self.shots[index].thumbnail
        change = self._known.new_in(thumbnail)
        if self._paths and change.max() > NEW:
            previous = self.shots[index - 1] if index else self.start.shot
            jump = np.minimum(change, Known([previous.thumbnail], reach_px=4).new_in(thumbnail))
            for path in self._paths:
                changes.part_of(change, path)[:] = changes.part_of(jump, path)
        return change

    @property
    def _ends(self) -> list[np.ndarray]:
        return [self.end.shot.thumbnail, self.start.shot.thumbnail]

    @cached_property
    def _known(self) -> Known:
        return Known(self._ends)

    @cached_property
    def _paths(self) -> list[Box]:
        """Where each animal at either end may have been in between."""
        before, after = (animals_in(end.check, self.wider_paths) for end in (self.start, self.end))
        if self.wider_paths and not (before and after):  # the finder alone often misses one
            return [*self.wider_paths, *before, *after]
        return [
            box.joined(
                min((other for other in others if box.steps_to(other) < 2), key=box.steps_to, default=box)
            )
            for boxes, others in ((before, after), (after, before))
            for box in boxes
        ]


def animals_in(check: Check, paths: Sequence[Box] = ()) -> list[Box]:
    """Those that are likely, or are where one was expected, with room for a tail."""
    return [
        found.box.grown(animals.MARGIN + found.box.size / 5)
        for found in check.detections
        if animals.is_likely(found) or (animals.has_a_place(found) and found.box.is_mostly_in(paths))
    ]
