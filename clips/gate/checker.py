"""Hands frames to the detector, a batch at a time, and keeps what it finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import cv2
import numpy as np

from clips.findings import Check, Detection, Scan
from clips.gate.change import share_changed, thumbnail_size
from clips.gate.closer_look import CloserLook
from clips.gate.crops import CropCollector
from clips.gate.fixed_objects import FixedObject, recognise
from clips.inference.protocols import Detector
from clips.media.frames import Converter, Frame
from clips.media.probe import MediaInfo

CROP_SOURCE_PX = 1920


@dataclass
class _Queued:
    frame: Frame
    check: Check
    change: np.ndarray
    known: Sequence[Detection] | None


class Checker:
    def __init__(
        self, media: MediaInfo, detector: Detector, fixed_objects: Sequence[FixedObject] = ()
    ) -> None:
        self.media, self.calls = media, 0
        self.scan = Scan(needs_second_opinion=not detector.trained_on_camera_traps)
        self.crops = CropCollector()
        self._detector, self._fixed_objects = detector, fixed_objects
        self._queue: list[_Queued] = []
        self._closer: CloserLook | None = None

        scale = min(1, CROP_SOURCE_PX / max(media.size))
        self.thumbnail = self._picture_at(thumbnail_size(media.size))
        self._detector_input = self._picture_at(detector.input_size(media.size))
        self._crop_source = self._picture_at((round(media.size[0] * scale), round(media.size[1] * scale)))

    def start_search(self) -> None:
        """The next check does not follow on from the last."""
        self.crops.start_stretch()
        self._closer = CloserLook(self.media.size)

    def check(
        self, frame: Frame, check: Check, change: np.ndarray, known: Sequence[Detection] | None = None
    ) -> None:
        """`known` is what the detector has already found in this very frame."""
        self._queue.append(_Queued(frame, check, change, known))
        if len(self._queue) >= self._detector.batch_size:
            self.finish()

    def finish(self) -> None:
        queue, self._queue = self._queue, []
        images = [self._detector_input(one.frame) for one in queue if one.known is None]
        self.calls += len(images)
        results = (
            [recognise(one, image, self._fixed_objects) for one in found]
            for image, found in zip(images, self._detector.detect(images) if images else [], strict=True)
        )
        for queued in queue:
            found = next(results) if queued.known is None else queued.known
            picture = cache(partial(self._crop_source, queued.frame))
            found = [
                *found,
                *self._look_closer(replace(queued.check, detections=tuple(found)), queued.change, picture),
            ]
            moved = (replace(one, motion=share_changed(queued.change, one.box)) for one in found)
            self.scan.checks.append(check := replace(queued.check, detections=tuple(moved)))
            self.crops.offer(check, picture)

    def _look_closer(
        self, check: Check, change: np.ndarray, picture: Callable[[], np.ndarray]
    ) -> list[Detection]:
        if not (self._closer and (window := self._closer.window_for(check, change))):
            return []
        left, top, right, bottom = window.pixels(picture().shape[1::-1])
        size = self._detector.input_size(self.media.size)
        (found,) = self._detector.detect(
            [
                cv2.resize(
                    picture()[top:bottom, left:right],
                    size,
                    interpolation=cv2.INTER_AREA if right - left > size[0] else cv2.INTER_CUBIC,
                )
            ]
        )
        self.calls += 1
        return [
            recognise(one, picture(), self._fixed_objects)
            for one in self._closer.people_in(window, found, check.source_s)
        ]

    def _picture_at(self, size: tuple[int, int]) -> Callable[[Frame], np.ndarray]:
        return partial(Converter(self.media).upright_rgb, size=size)
