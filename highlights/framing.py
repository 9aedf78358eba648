"""Moves a tall window across a wide picture, so that it follows the animal smoothly."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import scipy

from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.findings import Check, Detection, Scan, Subject
from clips.editing.spans import Span
from clips.editing.trails import Trail

# From a slow glide to a quick one: each pass smooths what the last had to hurry.
SMOOTHING_S = (1.5, 0.6, 0.4, 0.25, 0.15)
# How far the animal's centre may stray from the window's, as a share of the window.
SLACK = 0.3


def animal_positions(
    scan: Scan, is_subject: Callable[[Detection, Check], bool], confidence: float
) -> Iterator[tuple[Span, Box]]:
    """Where the animal is. Among several, it stays with one while it can."""
    following = None
    for check, holds in scan.verdicts():
        animals = [
            detection
            for detection in check.detections
            if detection.subject == Subject.ANIMAL
            and detection.confidence >= confidence
            and is_subject(detection, check)
        ]
        if animals:
            followed = [animal for animal in animals if animal.track == following]
            best = max(followed or animals, key=lambda animal: animal.confidence * animal.box.area)
            following = best.track
            yield holds, best.box


def drawn_positions(trails: Sequence[Trail], shown: Sequence[Span]) -> list[tuple[Span, Box]]:
    """Where an animal is that no model found. Each of its boxes holds for a moment."""
    points = sorted(point for trail in trails for point in trail.points)
    return [
        (part, point.box) for point in points for part in spans.clip_to(spans.moment(point.source_s), shown)
    ]


def follow(centres: Sequence[tuple[float, float]], times_s: np.ndarray, window: float) -> np.ndarray:
    """The window's left edge at each time. It, `window` and the animal's centres are shares of the width."""
    target = np.interp(times_s, *np.transpose(centres)) if centres else np.full(len(times_s), 0.5)
    step_s = float(times_s[1] - times_s[0])
    middle = target
    for smoothing_s in SMOOTHING_S:
        near_the_animal = middle.clip(target - SLACK * window, target + SLACK * window)
        within_reach = near_the_animal.clip(window / 2, 1 - window / 2)
        middle = scipy.ndimage.gaussian_filter1d(within_reach, smoothing_s / step_s, mode="nearest")
    return (middle - window / 2).clip(0, 1 - window)
