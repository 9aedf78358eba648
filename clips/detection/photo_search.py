"""Examines each photo for animals and people: whole, and then part by part, to make use of its pixels."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from clips.detection import parked_vehicles
from clips.detection.change import by_cell, change_floor
from clips.detection.changed_places import STRONG, changed_places
from clips.detection.checker import Checker
from clips.detection.closer_look import EXPLAINS, LEAST_PX, QUARTER
from clips.editing import spans
from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.findings import Check, Detection, Scan, Subject
from clips.editing.spans import Span
from clips.editing.trails import SAME_THING_IOU
from clips.media.converter import Converter
from clips.media.frames import read_frames

# A photo is cut in nine rather than four once it is this many times as wide as what the detector takes.
NINTH, NINTHS_FROM = 0.39, 4
# Where no animal has been found, a few places that hint at one are enlarged further.
HINTS, HINT_WINDOW = 2, 0.2
# Enlarged leaves and shadows look like many things, so what is found only in a part must be this sure.
SURE_IN_A_PART = 0.6
# A fainter person there is enlarged further, and counts if it is found again.
FAINT_PERSON = 0.3
# An animal or vehicle is a piece of one that is already known if this much of it lies in that one's box.
MOSTLY = 0.6
# A "vehicle" this large, of which the whole photo gave no sign, is only an enlarged roof or table.
PLAIN_TO_SEE = 0.3


def search(path: Path, checker: Checker, earlier: Scan, should_pause: Callable[[float], bool]) -> bool:
    """Carries on from where `earlier` stopped. False if it paused."""
    media, scan, from_s = checker.media, checker.scan, earlier.surveyed_s
    converter, last, photos = Converter(media), None, media.photos
    assert photos
    scan.surveyed_s = media.duration_s
    with closing(read_frames(path, media, from_s)) as frames:
        for frame in frames if from_s < media.duration_s else ():
            if last is not None and should_pause(frame.span.start / media.duration_s):
                scan.surveyed_s = frame.span.start
                break
            thumbnail = checker.thumbnail(frame)
            change = None if last is None else by_cell(thumbnail, last) / change_floor(last)
            # One that may be published is always examined, as a far person changes too little to show.
            may_be_kept = (
                last is not None and not photos.is_brief and _has_an_animal(scan.checks[-1].detections)
            )
            if change is not None and change.max() <= 1 and not may_be_kept:
                scan.checks.append(replace(scan.checks[-1], source_s=frame.span.start, changed=False))
            else:
                _check(checker, frame.span.start, converter.upright_rgb(frame, media.size), change)
                last = thumbnail
            scan.examined += [] if frame.damaged else [frame.span]
    scan.examined, scan.searched = spans.merge(scan.examined), spans.merge([Span(from_s, scan.surveyed_s)])
    return scan.surveyed_s == media.duration_s


def _check(checker: Checker, source_s: float, picture: np.ndarray, change: np.ndarray | None) -> None:
    longest_px = max(checker.media.size)
    quarters = _grid(QUARTER) if QUARTER * longest_px >= LEAST_PX else []
    parts = _grid(NINTH) if quarters and longest_px >= NINTHS_FROM * max(checker.detector_size) else quarters
    in_whole, in_parts = checker.detect_in(picture, [WHOLE_FRAME]), checker.detect_in(picture, parts)
    found = _with_new(in_whole, in_parts)
    if parts and not any(one.subject == Subject.ANIMAL and one.confidence >= EXPLAINS for one in found):
        hints = list(_hints([*in_whole, *in_parts], change, max(HINT_WINDOW, LEAST_PX / longest_px)))
        found = _with_new(found, checker.detect_in(picture, hints[:HINTS]))
    if _has_an_animal(found):
        found += _found_again(checker, picture, in_parts)
    found = [parked_vehicles.with_pattern(one, picture) for one in found]
    checker.add_photo(Check(source_s, True, tuple(found)), picture, quarters)


def _has_an_animal(found: Sequence[Detection]) -> bool:
    return any(one.subject == Subject.ANIMAL for one in found)


def _found_again(checker: Checker, picture: np.ndarray, in_parts: Sequence[Detection]) -> Iterator[Detection]:
    """The small, faint people in a photo's parts that a closer look bears out."""
    side = max(HINT_WINDOW, LEAST_PX / max(checker.media.size))
    faint = [one for one in _people(in_parts) if one.confidence < SURE_IN_A_PART and one.box.size < side]
    for person in sorted(faint, key=lambda one: -one.confidence)[:HINTS]:
        for again in _people(checker.detect_in(picture, [person.box.window(side)])):
            if again.box.iou(person.box) >= SAME_THING_IOU:
                yield replace(again, is_enlarged=True)


def _people(found: Sequence[Detection]) -> list[Detection]:
    return [one for one in found if one.subject == Subject.PERSON and one.confidence >= FAINT_PERSON]


def _grid(side: float) -> list[Box]:
    """They overlap, so that a small animal is whole in one of them."""
    edges = np.linspace(0, 1 - side, math.ceil(1 / side)).round(4).tolist()
    return [Box(0, 0, side, side).moved(left, top) for top, left in product(edges, repeat=2)]


def _hints(found: Sequence[Detection], change: np.ndarray | None, side: float) -> Iterator[Box]:
    """Windows around what has changed most since the photo before, and around the faintest animals."""
    faint = sorted((one for one in found if one.subject == Subject.ANIMAL), key=lambda one: -one.confidence)
    changed = [] if change is None else changed_places(change, STRONG, [])[:1]
    windows: list[Box] = []
    for place in (*changed, *(one.box for one in faint)):
        if place.size < side and not any(place.shared_area(one) >= place.area for one in windows):
            windows.append(place.window(side))
            yield windows[-1]


def _with_new(known: Sequence[Detection], in_parts: Sequence[Detection]) -> list[Detection]:
    found, has_vehicle = list(known), any(one.subject == Subject.VEHICLE for one in known)
    # The largest first, as a part's edge cuts some in two.
    for one in sorted(in_parts, key=lambda one: -one.box.area):
        is_too_large = one.subject == Subject.VEHICLE and one.box.size > PLAIN_TO_SEE and not has_vehicle
        if (
            one.confidence >= SURE_IN_A_PART
            and not is_too_large
            and not any(_is_known_as(one, other) for other in found)
        ):
            found.append(replace(one, is_enlarged=True))
    return found


def _is_known_as(new: Detection, known: Detection) -> bool:
    if new.subject != known.subject:
        return False
    if new.subject == Subject.PERSON:
        return known.confidence >= new.confidence and new.box.iou(known.box) >= SAME_THING_IOU
    return known.confidence >= SURE_IN_A_PART and new.box.shared_area(known.box) >= MOSTLY * new.box.area
