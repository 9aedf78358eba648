"""Turns what the second witness says of a part of a frame into the people that it counts as."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from clips.detection.changes import Known, part_of, share_changed
from clips.editing.boxes import Box
from clips.editing.findings import SCORE_FLOOR, Detection, SeenBy, Subject, WitnessScores
from clips.editing.tuning import Tuning

# The witness's chance of a person that cuts, at the default `person_confidence`. It must be surer of a part
# than of the whole frame, as it sees a great many blurred leaves and tails.
ENOUGH_IN_THE_FRAME, ENOUGH_IN_A_PART = 0.4, 0.65
NEARLY_ALL = 0.7
# Something is close to the lens if it changes half of its box strongly, and this share of the frame.
STRONG, CLOSE = 3.0, 0.06
DEFAULT_CONFIDENCE = Tuning().person_confidence


def people_in(box: Box, scores: WitnessScores, *, is_unknown: bool) -> Iterator[Detection]:
    """Something close that no model can name is probably the camera's owner, so it is cut at any setting."""
    enough = ENOUGH_IN_THE_FRAME if box.area > NEARLY_ALL else ENOUGH_IN_A_PART
    scale = [0.6 * enough, enough, 1], [SCORE_FLOOR, DEFAULT_CONFIDENCE, 1]
    if confidence := round(float(np.interp(scores.person, *scale, left=0)), 3):
        yield Detection(Subject.PERSON, confidence, box, seen_by=SeenBy.WITNESS, witness=scores)
    if is_unknown:
        yield Detection(Subject.PERSON, 1.0, box, seen_by=SeenBy.NEITHER, witness=scores)


def has_come_close(box: Box, thumbnail: np.ndarray, without_it: Sequence[np.ndarray]) -> bool:
    # Against the animal that it hides, it has changed even where some nearby pixel had its level.
    share = share_changed(Known(without_it, reach_px=0).new_in(thumbnail), box, STRONG)
    return share * box.area >= (CLOSE if share >= 0.5 else 4 * CLOSE)


def hides_the_view(box: Box, thumbnail: np.ndarray, without_it: np.ndarray) -> bool:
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
    has_another_colour = np.abs((now - before).mean(axis=(0, 1))).max() >= 20 and box.area <= NEARLY_ALL
    is_blurred = new_details.std() / (now.mean() + 25) < 0.35 * old_details.std() / (before.mean() + 25)
    return not (is_too_dark_to_show_anyone or has_its_details) and bool(has_another_colour or is_blurred)
