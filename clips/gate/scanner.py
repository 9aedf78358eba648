"""One streaming pass over a video: every frame is watched, and the ones that matter are checked."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from clips.editing import spans
from clips.findings import Check, Scan
from clips.gate.change import ChangeWatcher, Reason, share_changed, thumbnail_size
from clips.gate.crops import CropCollector
from clips.gate.fixed_objects import FixedObject, recognise
from clips.gate.shake import ShakeMeter
from clips.gate.tracks import Tracker
from clips.inference.protocols import Detector
from clips.media.frames import Converter, Frame, read_frames
from clips.media.probe import MediaInfo

# A slice starts reading this early, to know the camera's movement and the usual change by its start.
WARM_UP_S = 1.0
CROP_SOURCE_PX = 1920


@dataclass
class _Queued:
    frame: Frame
    check: Check
    changed_cells: np.ndarray


class Scanner:
    def __init__(
        self,
        media: MediaInfo,
        detector: Detector,
        checks_per_second: float,
        earlier: Sequence[Check] = (),
        fixed_objects: Sequence[FixedObject] = (),
    ) -> None:
        self.scan = Scan(needs_second_opinion=not detector.trained_on_camera_traps)
        self.crops = CropCollector()
        self._media, self._detector, self._fixed_objects = media, detector, fixed_objects
        self._watcher = ChangeWatcher(checks_per_second)
        self._shake = ShakeMeter(earlier[-1].pan if earlier else (0.0, 0.0))
        self._tracker = Tracker(earlier)
        self._queue: list[_Queued] = []
        scale = min(1, CROP_SOURCE_PX / max(media.size))
        self._thumbnail = self._picture_at(thumbnail_size(media.size))
        self._detector_input = self._picture_at(detector.input_size(media.size))
        self._crop_source = self._picture_at((round(media.size[0] * scale), round(media.size[1] * scale)))

    def run(self, path: Path, from_s: float, should_pause: Callable[[float], bool]) -> float | None:
        """Scan from `from_s` on. Returns the source time to resume at, or None at the end."""
        resume_s = None
        with closing(read_frames(path, self._media, max(0.0, from_s - WARM_UP_S))) as frames:
            for frame in frames:
                source_s = frame.span.start
                thumbnail = self._thumbnail(frame)
                reason = self._watcher.reason_to_check(thumbnail, *frame.span)
                if source_s < from_s:
                    self._warm_up(thumbnail, source_s, reason)
                    continue
                is_first = not (self.scan.checks or self._queue)
                if reason and not is_first and should_pause(source_s):
                    resume_s = source_s
                    break
                self._shake.see(thumbnail, source_s)
                if reason or is_first:
                    self._check(frame, thumbnail, changed=reason != Reason.UNCHANGED)
                if not frame.damaged:
                    self.scan.examined[-1:] = spans.merge([*self.scan.examined[-1:], frame.span])
            else:
                if self._watcher.has_unchecked_change:
                    self._check(frame, thumbnail, changed=True)
        self._detect()
        self.scan.jerks = self._shake.jerks
        return resume_s

    def _warm_up(self, thumbnail: np.ndarray, source_s: float, reason: Reason | None) -> None:
        pan = self._shake.pan.copy()
        self._shake.see(thumbnail, source_s)
        self._shake.pan, self._shake.jerks = pan, []
        if reason:
            self._watcher.checked(thumbnail, source_s)

    def _check(self, frame: Frame, thumbnail: np.ndarray, *, changed: bool) -> None:
        x, y = self._shake.pan.round(4).tolist()
        check = Check(frame.span.start, changed, pan=(x, y))
        self._queue.append(_Queued(frame, check, self._watcher.checked(thumbnail, check.source_s)))
        if len(self._queue) >= self._detector.batch_size:
            self._detect()

    def _detect(self) -> None:
        queue, self._queue = self._queue, []
        images = [self._detector_input(one.frame) for one in queue]
        for queued, image, found in zip(
            queue, images, self._detector.detect(images) if queue else [], strict=True
        ):
            found = [recognise(one, image, self._fixed_objects) for one in found]
            found = [replace(one, motion=share_changed(queued.changed_cells, one.box)) for one in found]
            check = replace(queued.check, detections=self._tracker.follow(queued.check.source_s, found))
            self.scan.checks.append(check)
            self.crops.offer(check, cache(partial(self._crop_source, queued.frame)))

    def _picture_at(self, size: tuple[int, int]) -> Callable[[Frame], np.ndarray]:
        return partial(Converter(self._media).upright_rgb, size=size)
