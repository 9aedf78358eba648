"""From a detector's raw boxes and class scores to detections on MegaDetector's scale."""

from collections.abc import Mapping, Sequence

import numpy as np

from clips.editing.boxes import Box
from clips.editing.findings import SCORE_FLOOR, Detection, Subject
from clips.errors import ModelUnavailable

MEGADETECTOR_THRESHOLDS = {Subject.ANIMAL: 0.35, Subject.PERSON: 0.15, Subject.VEHICLE: 0.15}
PEOPLE = {"person", "human", "people"}
VEHICLES = {"vehicle", "bicycle", "car", "motorcycle", "bus", "truck"}
COCO_ANIMALS = {"bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"}
SAME_OBJECT_IOU = 0.5
# Each box is compared with all that are surer, so a poor model that boxes everything must be stopped.
MOST_BOXES = 1000


def is_coco(class_names: Sequence[str]) -> bool:
    return "toothbrush" in class_names


def classes_by_subject(class_names: Sequence[str]) -> dict[Subject, list[int]]:
    """By name, never by number: MegaDetector's network counts from 0, and its JSON from 1."""
    names = [name.lower() for name in class_names]
    if names == ["0", "1", "2"]:
        names = ["animal", "person", "vehicle"]
    if not PEOPLE.intersection(names):
        raise ModelUnavailable("it has no class for people")
    animals = COCO_ANIMALS if is_coco(names) else set(names) - PEOPLE - VEHICLES
    members = {Subject.ANIMAL: animals, Subject.PERSON: PEOPLE, Subject.VEHICLE: VEHICLES}
    return {subject: [i for i, name in enumerate(names) if name in members[subject]] for subject in Subject}


def to_detections(
    centred_boxes: np.ndarray,
    class_scores: np.ndarray,
    classes: Mapping[Subject, list[int]],
    thresholds: Mapping[Subject, float],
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
