"""Hands frames to the detector, a batch at a time, and in a search to the second witness too."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import cv2
import numpy as np

from clips.detection import changed_parts, panned_vehicles
from clips.detection.change import share_changed, thumbnail_size
from clips.detection.closer_look import CloserLook
from clips.detection.crops import CropCollector
from clips.detection.fixed_objects import FixedObject, recognise
from clips.detection.second_witness import SecondWitness
from clips.detection.small_animals import SmallAnimals
from clips.editing.boxes import Box
from clips.editing.findings import Check, Detection, Scan, SeenBy, Subject
from clips.editing.trails import SAME_THING_IOU
from clips.inference.protocols import Detector, Witness
from clips.media.converter import Converter
from clips.media.frames import Frame
from clips.media.probe import MediaInfo

CROP_SOURCE_PX = 1920


@dataclass
class _Queued:
    frame: Frame
    check: Check
    change: np.ndarray
    known: Sequence[Detection] | None
    new: Sequence[Box] | None


class Checker:
    def __init__(
        self,
        media: MediaInfo,
        detector: Detector,
        witness: Witness,
        fixed_objects: Sequence[FixedObject] = (),
    ) -> None:
        self.media, self.calls = media, 0
        self.scan = Scan(
            needs_second_opinion=not detector.trained_on_camera_traps,
            has_witness=True,
            is_of_photos=bool(media.photos),
        )
        self.witness = SecondWitness(witness, doubts_the_detector=self.scan.needs_second_opinion)
        self.crops = CropCollector()
        self._detector, self._fixed_objects = detector, fixed_objects
        self._queue: list[_Queued] = []
        self._closer: CloserLook | None = None
        self._small_animals = SmallAnimals(media.size)
        self._before: _Queued | None = None
        self._found_before: Sequence[Detection] = ()

        scale = min(1, CROP_SOURCE_PX / max(media.size))
        self.thumbnail = self._picture_at(thumbnail_size(media.size))
        self.detector_size = detector.input_size(media.size)
        self._detector_input = self._picture_at(self.detector_size)
        self._crop_source = self._picture_at((round(media.size[0] * scale), round(media.size[1] * scale)))

    def start_search(self, closer: CloserLook, before: Check | None) -> None:
        """Marks a break: the next check is not the one that follows the last in time."""
        self._before = None
        self.crops.start_stretch()
        self.witness.start_search(before)
        self._closer, self._small_animals = closer, SmallAnimals(self.media.size)

    def check(
        self,
        frame: Frame,
        check: Check,
        change: np.ndarray,
        known: Sequence[Detection] | None = None,
        new: Sequence[Box] | None = None,
    ) -> None:
        """`known` is what the detector has already found in this very frame.

        With `new` from `novelty`, it is a quick check, in which the models see only parts of the frame.
        Without it, it is thorough.
        """
        self._queue.append(_Queued(frame, check, change, known, new))
        if len(self._queue) >= self._detector.batch_size:
            self.finish()

    def finish(self) -> None:
        queue, self._queue = self._queue, []
        in_whole = [
            one
            for one in queue
            if one.known is None and (one.new is None or math.isinf(self._detector.quick_cost))
        ]
        for queued, found in zip(in_whole, self._detect_whole([one.frame for one in in_whole]), strict=True):
            queued.known = found
        for queued in queue:
            self._conclude(
                queued, self._detect_what_changed(queued) if queued.known is None else queued.known
            )

    def _detect_whole(self, frames: Sequence[Frame]) -> list[list[Detection]]:
        images = list(map(self._detector_input, frames))
        self.calls += len(images)
        return [
            [recognise(one, image, self._fixed_objects) for one in found]
            for image, found in zip(images, self._detector.detect(images) if images else [], strict=True)
        ]

    def _detect_what_changed(self, queued: _Queued) -> list[Detection]:
        before, picture = self._found_before, cache(partial(self._detector_input, queued.frame))
        parts = changed_parts.choose(queued.change, before, self.detector_size, self._detector.quick_cost)
        if parts is not None:
            self.calls += len(parts)
            if (found := changed_parts.detect(self._detector, picture, parts, before)) is not None:
                return [
                    one if one in before else recognise(one, picture(), self._fixed_objects) for one in found
                ]
        return self._detect_whole([queued.frame])[0]

    def _conclude(self, queued: _Queued, found: Sequence[Detection]) -> None:
        check, change, picture = queued.check, queued.change, cache(partial(self._crop_source, queued.frame))
        self._found_before = [one for one in found if not one.is_enlarged]
        small = self._small_animals.find(
            check.source_s, found, change, lambda window: self.detect_in(picture(), [window])
        )
        found = [*found, *(recognise(one, picture(), self._fixed_objects) for one in small)]
        found += self._look_closer(replace(check, detections=tuple(found)), change, picture)
        if self._closer:
            seen = self.witness.examine(replace(check, detections=tuple(found)), change, picture, queued.new)
            found = [
                one if one.seen_by == SeenBy.DETECTOR else recognise(one, picture(), self._fixed_objects)
                for one in seen
            ]
        moved = [replace(one, motion=share_changed(change, one.box)) for one in found]
        moved, self._before = self._allowing_for_a_pan(moved, queued, picture), queued
        self.scan.checks.append(check := replace(check, detections=tuple(moved)))
        self.crops.offer(check, picture)

    def _allowing_for_a_pan(
        self, found: list[Detection], queued: _Queued, picture: Callable[[], np.ndarray]
    ) -> list[Detection]:
        before = self._before
        if not (
            before
            and before.check.pan != queued.check.pan
            and any(one.subject == Subject.VEHICLE for one in found)
        ):
            return found
        earlier, now = map(panned_vehicles.as_grey, (self._crop_source(before.frame), picture()))
        pan = queued.check.pan[0] - before.check.pan[0], queued.check.pan[1] - before.check.pan[1]
        return [
            replace(one, motion=0)
            if one.subject == Subject.VEHICLE and panned_vehicles.has_stayed(one.box, earlier, now, pan)
            else one
            for one in found
        ]

    def detect_in(self, picture: np.ndarray, windows: Sequence[Box]) -> list[Detection]:
        """What the detector finds in these parts, enlarged, with boxes in fractions of the picture."""
        results = zip(windows, self._detect_enlarged(picture, windows), strict=True)
        return [replace(one, box=one.box.out_of(window)) for window, found in results for one in found]

    def add_photo(self, check: Check, picture: np.ndarray, parts: Sequence[Box]) -> None:
        """Has the witness look at a photo that the detector has seen, and at these parts of it."""
        found = (
            recognise(one, picture, self._fixed_objects)
            for one in self.witness.examine_photo(check, picture, parts)
        )
        self.scan.checks.append(check := replace(check, detections=tuple(found)))
        self.crops.offer(check, lambda: picture)

    def _detect_enlarged(self, picture: np.ndarray, windows: Sequence[Box]) -> list[list[Detection]]:
        self.calls += len(windows)
        images, at_once = (
            [_enlarged(picture, one, self.detector_size) for one in windows],
            self._detector.batch_size,
        )
        batches = (images[start : start + at_once] for start in range(0, len(images), at_once))
        return [found for batch in batches for found in self._detector.detect(batch)]

    def _look_closer(
        self, check: Check, change: np.ndarray, picture: Callable[[], np.ndarray]
    ) -> list[Detection]:
        if not (self._closer and (windows := self._closer.windows_for(check, change))):
            return []
        people: list[Detection] = []
        for window, found in zip(windows, self._detect_enlarged(picture(), windows), strict=True):
            for one in self._closer.people_in(window, found, check.source_s):
                known = (
                    other.box
                    for other in (*check.detections, *people)
                    if other.subject == one.subject and other.confidence >= one.confidence
                )
                if all(one.box.iou(box) < SAME_THING_IOU for box in known):
                    people.append(recognise(one, picture(), self._fixed_objects))
        return people

    def _picture_at(self, size: tuple[int, int]) -> Callable[[Frame], np.ndarray]:
        return partial(Converter(self.media).upright_rgb, size=size)


def _enlarged(picture: np.ndarray, window: Box, size: tuple[int, int]) -> np.ndarray:
    left, top, right, bottom = window.pixels((picture.shape[1], picture.shape[0]))
    method = cv2.INTER_AREA if right - left > size[0] else cv2.INTER_CUBIC
    return cv2.resize(picture[top:bottom, left:right], size, interpolation=method)
