"""Has a second model look for people at each check of the search, so that one miss is never enough.

It sees each animal, each change that no animal accounts for, and the whole frame when much of that changes.
Between thorough checks, it sees only those of them in which something is new.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np

from clips.detection import close_objects
from clips.detection.change import share_changed
from clips.detection.changed_places import SLACK, changed_places
from clips.detection.tracks import Tracker
from clips.detection.witness_views import NEARLY_ALL, SAME_ANIMAL_IOU, View, Views
from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.findings import Check, Detection, SeenBy, Subject
from clips.editing.tuning import HIGHEST_PERSON_CONFIDENCE
from clips.inference.protocols import Witness

# A box that the detector is less sure of is no animal, so its change is looked at like any other.
ANIMAL_CONFIDENCE = 0.2
# The whole frame is looked at again once this share of it has changed.
MUCH = 0.3
# A place was calm if less than this share of it changed at the check before.
CALM = 0.3
# Wind changes a great many places. Beyond the strongest few, the rest are looked at together.
MOST_PLACES = 3
# A place is shown at least this wide and high.
SMALLEST_PLACE = 0.2
# The width and height of a corner, as a share of its place.
CORNER = 0.6
# Where the witness gives an animal less than this, it cannot vouch for one, however unlikely a person is.
NEXT_TO_NOTHING = 0.02


class SecondWitness:
    def __init__(self, model: Witness, *, doubts_the_detector: bool) -> None:
        """With `doubts_the_detector`, it also says whether a person on an animal's own box is that animal."""
        self.calls = 0
        self._model, self._doubts_the_detector = model, doubts_the_detector
        self.start_search(None)

    def start_search(self, before: Check | None) -> None:
        """Marks a break. `before` is the last check of the search that this one carries on from."""
        seen = (one for one in (before.detections if before else ()) if one.seen_by != SeenBy.DETECTOR)
        self._views, self._tracker = Views(self._model, seen), Tracker()
        self._unseen_change: np.ndarray | bool = True
        self._waiting_change = np.zeros(1)
        self._animals: dict[Box, View] = {}
        self._change_before: np.ndarray | None = None

    def examine(
        self,
        check: Check,
        change: np.ndarray,
        picture: Callable[[], np.ndarray],
        new: Sequence[Box] | None = None,
    ) -> list[Detection]:
        """The check's detections, and after them whoever the witness sees.

        With `new`, whatever touches none of those places waits for a thorough check.
        """
        self._views.start_frame(check.source_s, change, picture)
        found, watched = self._tracker.follow(check.source_s, check.detections), self._views.watched_places()
        if watched or any(one.subject == Subject.PERSON and one.track for one in found):
            new = None
        animals_before, accounted_for = self._animals, self._look_at_animals(found, new)
        confirmed = [box for box, view in accounted_for.items() if close_objects.is_an_animal(view.scores)]
        for place in (*watched, *self._changed_places(change, list(accounted_for), new)):
            is_close = close_objects.has_come_close(place, change, confirmed)
            is_close = is_close and not self._views.backdrop.shows_again_in(place)
            view = self._views.of(place, is_close=is_close)
            if not is_close or close_objects.is_an_animal(view.scores):
                continue
            if self._has_appeared(place, [*animals_before, *self._animals]):
                view.is_unknown, view.misses = True, 0
            elif view.scores.scenery >= close_objects.SURE:
                self._look_at_corners(place)
        self._change_before = change
        return self._conclude(check, found)

    def examine_photo(self, check: Check, picture: np.ndarray, parts: Sequence[Box]) -> list[Detection]:
        """Nothing shows what has moved in a photo, so it is seen whole, and in parts that no animal fills."""
        self.start_search(None)
        self._views.start_frame(check.source_s, np.zeros((1, 1)), lambda: picture)
        found = self._tracker.follow(check.source_s, check.detections)
        self._look_at_animals(found)
        self._views.of(WHOLE_FRAME, is_close=True)
        confirmed = [box for box, view in self._animals.items() if close_objects.is_an_animal(view.scores)]
        for part in parts:
            if all(part.shared_area(box) < MUCH * part.area for box in confirmed):
                self._views.of(part)
        return self._conclude(check, found)

    def _conclude(self, check: Check, found: Sequence[Detection]) -> list[Detection]:
        judged = list(map(self._judged, found))
        self._views.finish_frame(found)
        self.calls += sum(view.source_s == check.source_s for view in self._views.current)
        return [*judged, *self._people()]

    def _look_at_animals(
        self, found: Sequence[Detection], new: Sequence[Box] | None = None
    ) -> dict[Box, View]:
        """Returns the boxes in which change is an animal's doing: where each one is, and has just been.

        One that has appeared, jumped or vanished accounts for nothing, as someone may have stepped in.
        """
        before = self._animals
        self._animals = {
            one.box: self._views.of(one.box, is_close=one.box.area >= close_objects.FILLS_THE_FRAME)
            if _is_wanted(one.box, new)
            else self._views.as_last_seen(one.box)
            for one in found
            if one.subject == Subject.ANIMAL and one.confidence >= ANIMAL_CONFIDENCE
        }
        return {
            box: view
            for own, others in ((before, self._animals), (self._animals, before))
            for box, view in own.items()
            if any(box.iou(other) >= SAME_ANIMAL_IOU for other in others)
        }

    def _has_appeared(self, place: Box, animals: Sequence[Box]) -> bool:
        """Whether it hides a calm part of the view. Then it is no scenery, even if it looks like some.

        Camouflage does, to the witness.
        """
        return (
            place.area <= NEARLY_ALL
            and self._change_before is not None
            and share_changed(self._change_before, place) < CALM
            and not any(place.shared_area(box) > box.area / 2 for box in animals)
            and self._views.backdrop.is_hidden_in(place)
        )

    def _look_at_corners(self, place: Box) -> None:
        """Scenery does not change so suddenly. Someone at its edge may be too small to sway the whole."""
        for left, top in product((0, 1 - CORNER), repeat=2):
            corner = Box(
                *(round(edge, 4) for edge in Box(0, 0, CORNER, CORNER).moved(left, top).out_of(place))
            )
            person, *others = self._views.of(corner, alone=True).scores
            self._views.of(corner, is_close=person > max(others))

    def _changed_places(
        self, change: np.ndarray, animals: Sequence[Box], new: Sequence[Box] | None
    ) -> Iterator[Box]:
        self._waiting_change, self._unseen_change = (
            np.maximum(self._waiting_change, change),
            self._unseen_change | (change > 1),
        )
        if new is None:
            change, self._waiting_change = self._waiting_change, np.zeros(1)
        places = changed_places(change, 1, animals)
        if rest := places[MOST_PLACES - 1 :]:
            places[MOST_PLACES - 1 :] = [reduce(Box.joined, rest)]
        # What is new within an animal's box has been looked at with the animal.
        if new is not None:
            new = [one for one in new if all(one.shared_area(box.grown(SLACK)) < one.area for box in animals)]
        is_much = np.mean(self._unseen_change) >= MUCH or any(one.area > NEARLY_ALL for one in places)
        if is_much and _is_wanted(WHOLE_FRAME, new):
            self._unseen_change = False
            yield WHOLE_FRAME
        wanted = (one for one in places if one.area <= NEARLY_ALL and _is_wanted(one, new))
        yield from (_at_least(one, SMALLEST_PLACE) for one in wanted)

    def _judged(self, found: Detection) -> Detection:
        if found.subject == Subject.ANIMAL and found.box in self._animals:
            found = replace(found, is_confirmed=close_objects.is_an_animal(self._animals[found.box].scores))
        elif self._doubts_the_detector and found.subject == Subject.PERSON and found.track:
            found = replace(found, animal_by_witness=_animal_rather_than_person(self._views.of(found.box)))
        return replace(found, track=None)  # tracks are numbered later, over the whole clip

    def _people(self) -> Iterator[Detection]:
        for view in self._views.current:
            if view.confidence:
                yield Detection(Subject.PERSON, view.confidence, view.box, seen_by=SeenBy.WITNESS)
            # This is cut whatever the setting, so it is left out only where the line above is too.
            if view.is_unknown and view.confidence < HIGHEST_PERSON_CONFIDENCE:
                odds = _animal_rather_than_person(view)
                yield Detection(Subject.PERSON, 1.0, view.box, seen_by=SeenBy.NEITHER, animal_by_witness=odds)


def _is_wanted(box: Box, new: Sequence[Box] | None) -> bool:
    return new is None or any(map(box.shared_area, new))


def _animal_rather_than_person(view: View) -> float:
    return round(view.scores.animal / (view.scores.animal + view.scores.person + NEXT_TO_NOTHING), 3)


def _at_least(box: Box, side: float) -> Box:
    x, y = (min(max(middle, side / 2), 1 - side / 2) for middle in box.centre)
    return Box(*(round(edge, 4) for edge in box.joined(Box(x, y, x, y).grown(side / 2))))
