"""One frame while it is being checked: why it was chosen, and what the models have found in it so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clips.detection import changes
from clips.detection.scenery import Picture
from clips.editing import animals
from clips.editing.boxes import SAME_BOX_IOU, Box
from clips.editing.findings import Check, Depth, Detection, WitnessScores
from clips.media.frames import Frame

# The witness is shown at least this share of the frame's width and height, or it has nothing to go by.
LEAST_SHOWN = 0.12


@dataclass(frozen=True)
class Shot:
    frame: Frame
    thumbnail: np.ndarray

    @property
    def source_s(self) -> float:
        return self.frame.span.start


@dataclass(frozen=True)
class Checked:
    shot: Shot
    check: Check


@dataclass(frozen=True)
class Request:
    """A frame to check, and where in it to look."""

    shot: Shot
    before: Checked | None = None
    places: Sequence[Box] = ()  # where it holds something new, the strongest first
    without_them: Sequence[np.ndarray] = ()  # thumbnails of a moment ago, which lack what is in those places
    paths: Sequence[Box] = ()  # where known animals are moving
    watched: Sequence[Box] = ()  # where someone small or unclear has just been seen
    is_on_the_beat: bool = False
    changed: Sequence[Box] = ()  # on the beat: wherever it differs from the last beats, however faintly


@dataclass(eq=False)
class Inspection:
    request: Request
    picture: np.ndarray
    is_photo: bool
    depth: Depth = Depth.NONE  # how closely an earlier check of this frame has already looked
    found: list[Detection] = field(default_factory=list)
    looks: dict[Box, WitnessScores] = field(default_factory=dict)  # what the witness has said of each box
    enlarged: list[Box] = field(default_factory=list)  # the parts that the detector has seen enlarged
    possible_people: list[Box] = field(default_factory=list)  # seen in a part, and not yet in the whole frame

    @cached_property
    def change(self) -> np.ndarray | None:
        """How much each pixel has changed since the previous check."""
        before = self.request.before
        return changes.difference(self.request.shot.thumbnail, before.shot.thumbnail) if before else None

    @cached_property
    def thumbnail(self) -> Picture:
        return Picture(self.request.shot.thumbnail)

    @property
    def found_before(self) -> Sequence[Detection]:
        return self.request.before.check.detections if self.request.before else ()

    @property
    def followed_animals(self) -> list[Box]:
        boxes = (detection.box for detection in self.found if animals.has_a_place(detection))
        return list(filter(self.belongs_to_an_animal, boxes))

    def belongs_to_an_animal(self, box: Box) -> bool:
        """Whether it lies in a known animal's path, or in an animal that the witness has just seen."""
        seen = (
            look.grown(animals.MARGIN)
            for look, scores in self.looks.items()
            if scores.is_animal and look.area < animals.LARGEST_PLACE
        )
        return box.is_mostly_in((*self.request.paths, *seen))

    def look_at(self, box: Box) -> Box | None:
        """The box, among those that the witness has seen, that is as good as this one."""
        nearest = max(self.looks, key=box.iou, default=None)
        return nearest if nearest and box.iou(nearest) >= SAME_BOX_IOU else None

    def scores_for(self, box: Box) -> WitnessScores | None:
        return self.looks[look] if (look := self.look_at(box)) else None

    def shown_for(self, place: Box) -> Box:
        """A change in an animal is shown with that animal, or each paw would be taken for a hand."""
        around = [box for box in self.followed_animals if place.is_mostly_in([box.grown(animals.MARGIN)])]
        if around:
            return place.joined(max(around, key=lambda box: box.area))
        return place.at_least(LEAST_SHOWN, LEAST_SHOWN).rounded()
