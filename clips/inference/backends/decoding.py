"""What all detectors share: from raw boxes and class scores to detections on MegaDetector's scale."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clips.editing.boxes import Box
from clips.editing.findings import SCORE_FLOOR, Detection, Subject
from clips.errors import ModelUnavailable
from clips.inference.backends.network import best_network
from clips.inference.catalogue import ModelSpec
from clips.media.sizes import Size

MEGADETECTOR_THRESHOLDS = {Subject.ANIMAL: 0.35, Subject.PERSON: 0.15, Subject.VEHICLE: 0.15}
PEOPLE = {"person", "human", "people"}
VEHICLES = {"vehicle", "bicycle", "car", "motorcycle", "bus", "truck"}
COCO_ANIMALS = {"bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"}
SAME_OBJECT_IOU = 0.5
# Each box is compared with all that are surer, so a poor model that boxes everything must be stopped.
MOST_BOXES = 1000

Classes = Mapping[Subject, list[int]]


class NetworkDetector(ABC):
    def __init__(
        self, spec: ModelSpec, folder: Path, torch_module: Callable[[Path], Any], classes: Classes
    ) -> None:
        self.spec, self._classes = spec, classes
        self.network = best_network(folder, torch_module)

    @property
    def device(self) -> str:
        return self.network.device

    @abstractmethod
    def candidates_in(self, images: Sequence[np.ndarray], size: Size) -> list[np.ndarray]:
        """For each image, a row for each possible box: its centre and size in shares, and class scores."""

    def detect(self, images: Sequence[np.ndarray], *, enlarged: bool = False) -> list[list[Detection]]:
        thresholds = self.spec.thresholds | (self.spec.enlarged_thresholds if enlarged else {})
        found = {}
        for shape in {image.shape for image in images}:  # a batch must be of one size
            batch = {index: image for index, image in enumerate(images) if image.shape == shape}
            candidates = self.candidates_in(list(batch.values()), (shape[1], shape[0]))
            for index, rows in zip(batch, candidates, strict=True):
                found[index] = to_detections(rows[:, :4], rows[:, 4:], self._classes, thresholds)
        return [found[index] for index in range(len(images))]


def is_coco(class_names: Sequence[str]) -> bool:
    return "toothbrush" in class_names


def classes_by_subject(class_names: Sequence[str]) -> Classes:
    """Classes are matched by name, since MegaDetector's network counts from 0, and its JSON from 1."""
    names = [name.lower() for name in class_names]
    if names == ["0", "1", "2"]:
        names = ["animal", "person", "vehicle"]
    if not PEOPLE.intersection(names):
        raise ModelUnavailable("it has no class for people")
    animals = COCO_ANIMALS if is_coco(names) else set(names) - PEOPLE - VEHICLES
    members = {Subject.ANIMAL: animals, Subject.PERSON: PEOPLE, Subject.VEHICLE: VEHICLES}
    return {subject: [i for i, name in enumerate(names) if name in members[subject]] for subject in Subject}


def to_detections(
    centred_boxes: np.ndarray, class_scores: np.ndarray, classes: Classes, thresholds: Mapping[Subject, float]
) -> list[Detection]:
    """Each subject is scored and suppressed by itself, so an animal's box never hides a person's."""
    if not (np.isfinite(class_scores).all() and np.isfinite(centred_boxes).all()):
        raise ModelUnavailable("The detector's scores are not numbers, so it cannot be trusted.")
    centres, sizes = centred_boxes[:, :2], centred_boxes[:, 2:]
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1).astype(float).round(4)
    detections = []
    for subject, usual in MEGADETECTOR_THRESHOLDS.items():
        own_scores = class_scores[:, classes[subject]].sum(axis=1)
        scores = np.interp(own_scores, [0, thresholds.get(subject, usual), 1], [0, usual, 1])
        taken: list[Detection] = []
        for index in np.argsort(-scores)[: min(MOST_BOXES, np.count_nonzero(scores >= SCORE_FLOOR))]:
            box = Box(*corners[index].tolist())
            if all(box.iou(other.box) < SAME_OBJECT_IOU for other in taken):
                taken.append(Detection(subject, round(float(scores[index]), 3), box))
        detections += taken
    return detections
