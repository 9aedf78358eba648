"""Notices something large and close to the lens that no model can name. It is probably the camera's owner."""

from collections.abc import Sequence

import cv2
import numpy as np

from clips.detection.change import cells_in
from clips.detection.changed_places import SOLID, STRONG
from clips.editing.boxes import Box
from clips.inference.protocols import WitnessScores

# Something has come close to the lens if it changes this share of the frame strongly.
LARGE = 0.25
# This share is enough if the change is solid.
SMALLEST = 0.06
# A detector's "animal" is close to the lens if its box has this share of the frame.
FILLS_THE_FRAME = 0.6
# The witness can name a thing if it is this sure of an animal, or of scenery.
SURE = 0.6
# Or if it is this sure of one or the other, as with a small animal in a wide view.
SURE_OF_EITHER = 0.85
# What it cannot name is let through if it gives a person less chance than this.
SOME_CHANCE = 0.05
# What touches the lens is out of focus. A cell is covered if it has this share of its usual detail.
CELLS, LITTLE_DETAIL = 8, 0.35
# Nobody can be seen in a cell that is darker than this, in grey levels.
DARK = 25


def has_come_close(place: Box, change: np.ndarray, animals: Sequence[Box]) -> bool:
    is_strong = change > STRONG
    for box in animals:
        cells_in(is_strong, box)[:] = False
    cells = cells_in(is_strong, place)
    return bool(cells.sum() >= (SMALLEST if cells.mean() >= SOLID else LARGE) * change.size)


def is_an_animal(scores: WitnessScores) -> bool:
    return scores.animal >= SURE


def cannot_name(scores: WitnessScores) -> bool:
    is_named = max(scores.animal, scores.scenery) >= SURE or scores.animal + scores.scenery >= SURE_OF_EITHER
    return scores.person >= SOME_CHANCE and not is_named


class Focus:
    """Remembers how much detail each part of the view has, to tell when something hides it."""

    def __init__(self) -> None:
        self._least: np.ndarray | None = None

    def is_lost_in(self, whole_frame: np.ndarray) -> bool:
        grey = cv2.cvtColor(whole_frame, cv2.COLOR_RGB2GRAY).astype(np.float32)
        light, edges = (
            cv2.resize(one, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
            for one in (grey, np.abs(cv2.Laplacian(grey, cv2.CV_32F)))
        )
        # For the light, so that a cloud or the camera's exposure changes nothing.
        detail = edges / (light + DARK)
        least = detail if self._least is None else self._least
        is_lost = bool(((detail < LITTLE_DETAIL * least) & (light > DARK)).mean() >= LARGE)
        # The least so far, so that the sky is not taken for a cover when a bird leaves it.
        self._least = least if is_lost else np.minimum(least, detail)
        return is_lost
