"""Finds what has come close to the lens and no model can name. That is probably the camera's owner."""

from collections.abc import Iterator

import cv2
import numpy as np

from clips.detection.changes import Known, part_of, share_changed
from clips.detection.inspection import Inspection
from clips.detection.parts import QUARTERS
from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.findings import NEARLY_THE_FRAME, STILL_MOTION, SeenBy

# Something is close to the lens if it changes half of its box strongly, and this share of the frame.
STRONG, CLOSE = 3.0, 0.06


class CloseObjects:
    """Make it once the witness has seen the frame's new places. Then show the witness its `corners`."""

    def __init__(self, inspection: Inspection) -> None:
        self._inspection, self._request = inspection, inspection.request
        # Each large new place in which the witness has seen no animal, with the box that it was shown.
        self._places = {
            place: look
            for place in self._request.places
            if (look := inspection.look_at(inspection.shown_for(place)))
            and not inspection.looks[look].is_animal
            and self._has_come_close(place)
        }
        # Scenery does not change so suddenly. Someone at its edge may be too small to sway the whole.
        scenery = [place for place, look in self._places.items() if inspection.looks[look].is_scenery]
        self.corners = [quarter.out_of(place).rounded() for place in scenery[:1] for quarter in QUARTERS]

    def unnamed(self) -> set[Box]:
        """Among the boxes that the witness has seen."""
        return {*self._filling_a_photo(), *self._just_come(), *self._in_a_corner(), *self._still_there()}

    def _filling_a_photo(self) -> Iterator[Box]:
        inspection = self._inspection
        if inspection.is_photo and (look := inspection.look_at(WHOLE_FRAME)):
            scores, has_an_animal = (
                inspection.looks[look],
                any(s.is_animal for s in inspection.looks.values()),
            )
            if scores.is_unsure and not (scores.favours_an_animal and has_an_animal):
                yield look

    def _just_come(self) -> Iterator[Box]:
        request = self._request
        for place, look in self._places.items():
            hides = all(_hides_the_view(place, request.shot.thumbnail, old) for old in request.without_them)
            is_an_animal = place.area <= NEARLY_THE_FRAME and any(
                place.is_mostly_in([path]) or path.is_mostly_in([place]) for path in request.paths
            )
            if self._inspection.looks[look].is_unsure or (hides and not is_an_animal):
                yield look

    def _in_a_corner(self) -> Iterator[Box]:
        for look in filter(None, map(self._inspection.look_at, self.corners)):
            if (scores := self._inspection.looks[look]).person == max(scores):
                yield look

    def _still_there(self) -> Iterator[Box]:
        inspection = self._inspection
        for box in (found.box for found in inspection.found_before if found.seen_by == SeenBy.UNNAMED_OBJECT):
            assert inspection.change is not None
            look = inspection.look_at(box)
            if (
                look
                and inspection.looks[look].is_unsure
                and share_changed(inspection.change, box) < STILL_MOTION
            ):
                yield look

    def _has_come_close(self, box: Box) -> bool:
        if not self._request.without_them:
            return False
        # Against the animal that it hides, it has changed even where some nearby pixel had its level.
        change = Known(self._request.without_them, reach_px=0).new_in(self._request.shot.thumbnail)
        share = share_changed(change, box, STRONG)
        return share * box.area >= (CLOSE if share >= 0.5 else 4 * CLOSE)


def _hides_the_view(box: Box, thumbnail: np.ndarray, without_it: np.ndarray) -> bool:
    """Wind moves the details but keeps the colour, and light does the opposite. A cover changes both.

    That is how camouflage is caught, which the witness takes for scenery. A new view, as when the camera is
    knocked, changes both too, so over the whole frame a cover must be out of focus.
    """
    now, before = (part_of(picture, box).astype(np.float32) for picture in (thumbnail, without_it))
    new_details, old_details = (
        grey - cv2.GaussianBlur(grey, (0, 0), 6) for grey in (now.mean(2), before.mean(2))
    )
    is_too_dark_to_show_anyone = now.mean() < 25
    has_its_details = (new_details * old_details).mean() > 0.2 * new_details.std() * old_details.std() + 1
    has_another_colour = np.abs((now - before).mean(axis=(0, 1))).max() >= 20 and box.area <= NEARLY_THE_FRAME
    is_blurred = new_details.std() / (now.mean() + 25) < 0.35 * old_details.std() / (before.mean() + 25)
    return not (is_too_dark_to_show_anyone or has_its_details) and bool(has_another_colour or is_blurred)
