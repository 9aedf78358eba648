"""The first pass: shake, and a sparse look for animals, over the whole clip."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import takewhile
from pathlib import Path

import numpy as np

from clips.detection.background import Background
from clips.detection.checker import Checker
from clips.detection.read_ahead import read_ahead
from clips.detection.shake import SAMPLE_S, ShakeMeter
from clips.editing.boxes import Box
from clips.editing.findings import Check, Scan
from clips.media import hardware
from clips.media.frames import Frame, read_frames, read_frames_on_gpu

# A slice starts reading this early, to know the camera's movement and the background by its start.
WARM_UP_S = 3.0
# A detection this sure, on MegaDetector's scale, explains the change around it if this much of it has moved.
SURE, MOVING = 0.6, 0.2


def survey(path: Path, checker: Checker, earlier: Scan, should_pause: Callable[[float], bool]) -> None:
    """Carries on from where `earlier` stopped. The scan's `surveyed_s` says how far it got."""
    media, scan, from_s = checker.media, checker.scan, earlier.surveyed_s
    start_s, decoder = max(0.0, from_s - WARM_UP_S), hardware.gpu_decoder(media)
    frames = (
        read_frames_on_gpu(path, media, start_s, decoder) if decoder else read_frames(path, media, start_s)
    )
    shake, background, has_begun = ShakeMeter(earlier.pan_at(from_s)), None, False
    scan.surveyed_s = media.duration_s
    unchecked = None

    with closing(
        read_ahead((one, checker.thumbnail(one)) for one in _sampled(frames, media.duration_s))
    ) as samples:
        for frame, thumbnail in samples:
            source_s, pan_before = frame.span.start, shake.pan.copy()
            if has_begun and should_pause(source_s):
                scan.surveyed_s = source_s
                break
            shake.see(thumbnail, source_s)
            if background is None:
                background, is_wanted = Background(thumbnail, source_s), not from_s
            else:
                is_wanted = background.wants_check(thumbnail, source_s, _on_the_move(scan))
            if source_s < from_s:
                shake.pan, shake.jerks = pan_before, []
                continue

            x, y = shake.pan.round(4).tolist()
            if not np.array_equal(shake.pan, pan_before):
                scan.pans.append((source_s, x, y))
            is_first, has_begun = not has_begun, True
            check = Check(
                source_s, is_first or bool(background.change.max() > 1), pan=(x, y), decoder=frame.decoder
            )
            unchecked = frame, check, background.change
            if is_wanted or is_first:
                checker.check(*unchecked)
                unchecked = None
    if unchecked and background and background.check_is_overdue:
        checker.check(*unchecked)
    checker.finish()
    scan.jerks += shake.jerks


def _sampled(frames: Iterable[Frame], until_s: float) -> Iterator[Frame]:
    """The first frame of each quarter of a second."""
    last = -1
    for frame in takewhile(lambda one: one.span.start <= until_s, frames):
        if last < (quarter := math.floor(frame.span.start / SAMPLE_S)):
            last = quarter
            yield frame


def _on_the_move(scan: Scan) -> list[Box]:
    """The boxes of what is moving. Ignoring change around a stump would hide whatever passes it."""
    found = scan.checks[-1].detections if scan.checks else ()
    return [one.box for one in found if one.confidence >= SURE and one.motion >= MOVING]
