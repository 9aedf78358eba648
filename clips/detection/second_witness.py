"""Has a second model look for people at each check of the search, so that one miss is never enough.

It sees each animal, each change that no animal accounts for, and the whole frame when much of that changes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from clips.detection import close_objects
from clips.detection.change import cells_in
from clips.detection.changed_places import changed_places
from clips.detection.crops import square_around
from clips.detection.tracks import Tracker
from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.findings import Check, Detection, SeenBy, Subject
from clips.inference.protocols import Witness, WitnessScores

# The witness's probability of a person that counts as the default `person_confidence`. It must be surer of
# a part of the frame, as it has less to go on, and sees a great many blurred leaves and tails.
IN_THE_FRAME, IN_A_PART, DEFAULT_CONFIDENCE = 0.4, 0.65, 0.15
# The lowest `person_confidence` that can be set. A whole frame often scores more, so the scale starts late.
LEAST_CONFIDENCE, LEAST_SHARE = 0.05, 0.6
# A box that the detector is less sure of is no animal, so its change is looked at like any other.
ANIMAL_CONFIDENCE = 0.2
# The whole frame is looked at again once this share of it has changed.
MUCH = 0.3
# Wind changes a great many places. Beyond the strongest few, the rest are looked at together.
MOST_PLACES = 3
# A place is shown at least this wide and high. One with more than this area is as good as the whole frame.
SMALLEST_PLACE, NEARLY_ALL = 0.2, 0.7
# So that a flock is affordable, an animal with less than this area is looked at only this often.
SMALL_ANIMAL, SMALL_ANIMAL_EVERY_S = 0.02, 1.0
SAME_PLACE_IOU, SAME_ANIMAL_IOU = 0.8, 0.5
# Someone who has been seen may have stopped moving, so their place is watched until they are missed twice.
LOOKS_AFTER_A_PERSON = 2
# Where the witness gives an animal less than this, it cannot vouch that a "person" is that animal.
NEXT_TO_NOTHING = 0.02


@dataclass(eq=False)
class _View:
    """What the witness said of one place. It holds until the place changes."""

    box: Box
    source_s: float
    scores: WitnessScores
    is_unknown: bool = False
    has_changed: bool = False
    looks_owed: int = 0

    @property
    def confidence(self) -> float:
        """Of a person, on MegaDetector's scale."""
        enough = IN_THE_FRAME if self.box.area > NEARLY_ALL else IN_A_PART
        scale = [LEAST_SHARE * enough, enough, 1], [LEAST_CONFIDENCE, DEFAULT_CONFIDENCE, 1]
        return round(float(np.interp(self.scores.person, *scale, left=0)), 3)

    def holds_for(self, box: Box, source_s: float) -> bool:
        if box.area < SMALL_ANIMAL and source_s - self.source_s < SMALL_ANIMAL_EVERY_S:
            return self.box.iou(box) >= SAME_ANIMAL_IOU
        return not self.has_changed and self.box.iou(box) >= SAME_PLACE_IOU


@dataclass(frozen=True)
class _Moment:
    source_s: float
    change: np.ndarray
    picture: Callable[[], np.ndarray]


class SecondWitness:
    def __init__(self, model: Witness, *, doubts_the_detector: bool) -> None:
        """With `doubts_the_detector`, it also says whether a person on an animal's own box is that animal."""
        self.calls = 0
        self._model, self._doubts_the_detector = model, doubts_the_detector
        self.start_search(None)

    def start_search(self, before: Check | None) -> None:
        """Marks a break. `before` is the last check of the search that this one carries on from."""
        self._tracker, self._focus = Tracker(), close_objects.Focus()
        self._unseen_change: np.ndarray | bool = True
        self._animals: dict[Box, _View] = {}
        self._views = [
            _View(
                one.box, 0, WitnessScores(0, 0, 0), one.seen_by == SeenBy.NEITHER, True, LOOKS_AFTER_A_PERSON
            )
            for one in (before.detections if before else ())
            if one.seen_by != SeenBy.DETECTOR
        ]

    def examine(self, check: Check, change: np.ndarray, picture: Callable[[], np.ndarray]) -> list[Detection]:
        """The check's detections, and after them whoever the witness sees."""
        now, self._earlier, self._views = _Moment(check.source_s, change, picture), self._views, []
        for view in self._earlier:
            view.has_changed |= bool((cells_in(change, view.box) > 1).any())
        found = self._tracker.follow(check.source_s, check.detections)
        accounted_for = self._look_at_animals(found, now)
        confirmed = [box for box, view in accounted_for.items() if close_objects.is_an_animal(view.scores)]
        watched = [view.box for view in self._earlier if view.looks_owed]
        for place in (*watched, *self._changed_places(change, list(accounted_for))):
            self._view_of(place, now, is_close=close_objects.has_come_close(place, change, confirmed))
        return [*(self._judged(one, now) for one in found), *self._people()]

    def _look_at_animals(self, found: Sequence[Detection], now: _Moment) -> dict[Box, _View]:
        """Returns the boxes in which change is an animal's doing."""
        before, self._animals = (
            self._animals,
            {
                one.box: self._view_of(one.box, now, is_close=one.box.area >= close_objects.FILLS_THE_FRAME)
                for one in found
                if one.subject == Subject.ANIMAL and one.confidence >= ANIMAL_CONFIDENCE
            },
        )
        # A box that has just appeared or jumped may hold something else as well.
        steady = {
            box: view
            for box, view in self._animals.items()
            if any(box.iou(one) >= SAME_ANIMAL_IOU for one in before)
        }
        # Where an animal has just been has changed too, unless it has vanished rather than moved.
        return before | steady if self._animals else {}

    def _judged(self, found: Detection, now: _Moment) -> Detection:
        if found.subject == Subject.ANIMAL and found.box in self._animals:
            found = replace(found, is_confirmed=close_objects.is_an_animal(self._animals[found.box].scores))
        elif self._doubts_the_detector and found.subject == Subject.PERSON and found.track:
            person, animal, _ = self._view_of(found.box, now, is_close=False).scores
            found = replace(found, animal_by_witness=round(animal / (animal + person + NEXT_TO_NOTHING), 3))
        return replace(found, track=None)  # tracks are numbered later, over the whole clip

    def _changed_places(self, change: np.ndarray, animals: Sequence[Box]) -> Iterator[Box]:
        places = changed_places(change, 1, animals)
        if rest := places[MOST_PLACES - 1 :]:
            places[MOST_PLACES - 1 :] = [reduce(Box.joined, rest)]
        self._unseen_change = self._unseen_change | (change > 1)
        if np.mean(self._unseen_change) >= MUCH or any(one.area > NEARLY_ALL for one in places):
            self._unseen_change = False
            yield WHOLE_FRAME
        yield from (_at_least(one, SMALLEST_PLACE) for one in places if one.area <= NEARLY_ALL)

    def _view_of(self, box: Box, now: _Moment, *, is_close: bool) -> _View:
        view = next((one for one in self._views if one.box.iou(box) >= SAME_PLACE_IOU), None)
        if view is None:
            earlier = max(self._earlier, key=lambda one: one.box.iou(box), default=None)
            if earlier and earlier.holds_for(box, now.source_s):
                view = earlier
            else:
                is_same_place = earlier and earlier.box.iou(box) >= SAME_PLACE_IOU
                view = self._look_at(box, now, earlier if is_same_place else None, is_close)
            self._views += [] if view in self._views else [view]
        view.is_unknown |= is_close and close_objects.cannot_name(view.scores)
        if view.is_unknown or view.confidence >= DEFAULT_CONFIDENCE:
            view.looks_owed = LOOKS_AFTER_A_PERSON
        return view

    def _look_at(self, box: Box, now: _Moment, earlier: _View | None, is_close: bool) -> _View:
        self.calls += 1
        image = square_around(box, now.picture())
        (scores,) = self._model.look_at([image])
        view = _View(box, now.source_s, scores, looks_owed=max(0, earlier.looks_owed - 1) if earlier else 0)
        is_covered = box.area > NEARLY_ALL and self._focus.is_lost_in(image)
        if is_close or (earlier and earlier.is_unknown):
            has_an_animal = any(close_objects.is_an_animal(one.scores) for one in (view, *self._views))
            view.is_unknown = close_objects.cannot_name(scores) or (is_covered and not has_an_animal)
        return view

    def _people(self) -> Iterator[Detection]:
        for view in self._views:
            if view.is_unknown and view.confidence < DEFAULT_CONFIDENCE:
                yield Detection(Subject.PERSON, 1.0, view.box, seen_by=SeenBy.NEITHER)
            elif view.confidence:
                yield Detection(Subject.PERSON, view.confidence, view.box, seen_by=SeenBy.WITNESS)


def _at_least(box: Box, side: float) -> Box:
    x, y = (min(max(middle, side / 2), 1 - side / 2) for middle in box.centre)
    return Box(*(round(edge, 4) for edge in box.joined(Box(x, y, x, y).grown(side / 2))))
