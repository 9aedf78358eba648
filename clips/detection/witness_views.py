"""What the second witness has said of each place in the picture. It is asked again once that changes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from clips.detection import close_objects
from clips.detection.backdrop import Backdrop
from clips.detection.change import cells_in
from clips.detection.crops import square_around, stretched_square
from clips.editing.boxes import Box
from clips.editing.findings import SCORE_FLOOR, Detection, SeenBy, Subject
from clips.editing.tuning import Tuning
from clips.inference.protocols import Witness, WitnessScores

DEFAULT_CONFIDENCE = Tuning().person_confidence
# The witness's probability of a person that is enough to cut, at the default `person_confidence`.
ENOUGH_IN_THE_FRAME = 0.4
# It must be surer of a part of the frame, as it sees a great many blurred leaves and tails.
ENOUGH_IN_A_PART = 0.65
# Less than this share of enough is not even recorded.
WORTH_RECORDING = 0.6
# A place with more than this area is as good as the whole frame.
NEARLY_ALL = 0.7
# So that a flock is affordable, an animal with less than this area is looked at only once a second.
SMALL_ANIMAL, SMALL_ANIMAL_EVERY_S = 0.02, 1.0
SAME_PLACE_IOU, SAME_ANIMAL_IOU, MOVED_ANIMAL_IOU = 0.8, 0.5, 0.3
# Someone who has been seen may have stopped moving, so their place is watched until they are missed twice.
MISSES_TO_FORGET = 2
# An unknown place is looked at afresh after this long, since scenery that is uncovered looks new too.
UNKNOWN_HOLDS_S = 10


@dataclass(eq=False)
class View:
    box: Box
    source_s: float
    scores: WitnessScores
    is_unknown: bool = False  # it is close to the lens, and the witness cannot name it
    has_changed: bool = False
    misses: int = MISSES_TO_FORGET  # looks since a person was last seen here

    @property
    def confidence(self) -> float:
        """Of a person, on the scale of the settings."""
        enough = ENOUGH_IN_THE_FRAME if self.box.area > NEARLY_ALL else ENOUGH_IN_A_PART
        scale = [WORTH_RECORDING * enough, enough, 1], [SCORE_FLOOR, DEFAULT_CONFIDENCE, 1]
        return round(float(np.interp(self.scores.person, *scale, left=0)), 3)

    def holds_for(self, box: Box, source_s: float) -> bool:
        if box.area < SMALL_ANIMAL and source_s - self.source_s < SMALL_ANIMAL_EVERY_S:
            return self.box.iou(box) >= SAME_ANIMAL_IOU
        is_due = self.is_unknown and source_s - self.source_s >= UNKNOWN_HOLDS_S
        return not (self.has_changed or is_due) and self.box.iou(box) >= SAME_PLACE_IOU


class Views:
    def __init__(self, model: Witness, seen_before: Iterable[Detection] = ()) -> None:
        """`seen_before` is whom the witness saw at the end of the search that this one carries on from."""
        self._model, self._focus, self.backdrop = model, close_objects.Focus(), Backdrop()
        self.current = [
            View(
                one.box, 0, WitnessScores(0, 0, 0), one.seen_by == SeenBy.NEITHER, has_changed=True, misses=0
            )
            for one in seen_before
        ]

    def start_frame(self, source_s: float, change: np.ndarray, picture: Callable[[], np.ndarray]) -> None:
        self._source_s, self._picture = source_s, picture
        self._earlier, self.current = self.current, []
        self.backdrop.see(picture())
        for view in self._earlier:
            view.has_changed |= bool((cells_in(change, view.box) > 1).any())

    def finish_frame(self, found: Iterable[Detection]) -> None:
        """`found` is what the detector saw in it."""
        people = [
            one for one in found if one.subject == Subject.PERSON and one.confidence >= DEFAULT_CONFIDENCE
        ]
        if not people and all(view.misses for view in self.current):
            self.backdrop.note_nobody_there()

    def watched_places(self) -> list[Box]:
        return [view.box for view in self._earlier if view.misses < MISSES_TO_FORGET]

    def as_last_seen(self, box: Box) -> View:
        """For an animal that has only moved. It is looked at if the check before has no view of it."""
        earlier = max(self._earlier, key=lambda one: one.box.iou(box), default=None)
        if not (earlier and earlier.box.iou(box) >= MOVED_ANIMAL_IOU):
            return self.of(box)
        self.current += [] if earlier in self.current else [earlier]
        return earlier

    def of(self, box: Box, *, is_close: bool = False, alone: bool = False) -> View:
        """With `alone`, the witness is shown nothing around the box."""
        view = next((one for one in self.current if one.box.iou(box) >= SAME_PLACE_IOU), None)
        if view is None:
            earlier = max(self._earlier, key=lambda one: one.box.iou(box), default=None)
            if earlier and earlier.holds_for(box, self._source_s):
                view = earlier
            else:
                is_same_place = earlier and earlier.box.iou(box) >= SAME_PLACE_IOU
                view = self._look_at(box, earlier if is_same_place else None, is_close, alone)
            self.current += [] if view in self.current else [view]
        view.is_unknown |= is_close and close_objects.cannot_name(view.scores)
        if view.is_unknown or view.confidence >= DEFAULT_CONFIDENCE:
            view.misses = 0
        return view

    def _look_at(self, box: Box, earlier: View | None, is_close: bool, alone: bool) -> View:
        image = (stretched_square if alone else square_around)(box, self._picture())
        (scores,) = self._model.look_at([image])
        view = View(box, self._source_s, scores, misses=earlier.misses + 1 if earlier else MISSES_TO_FORGET)
        is_covered = box.area > NEARLY_ALL and self._focus.is_lost_in(image)
        if is_close or (earlier and earlier.is_unknown and not self.backdrop.shows_again_in(box)):
            has_an_animal = any(close_objects.is_an_animal(one.scores) for one in (view, *self.current))
            view.is_unknown = close_objects.cannot_name(scores) or (is_covered and not has_an_animal)
        return view
