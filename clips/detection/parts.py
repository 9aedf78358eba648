"""Chooses which parts of a frame each model is shown. Nearly all of the gate's time depends on this."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from clips.detection.inspection import Inspection
from clips.editing import animals, people
from clips.editing.boxes import SAME_BOX_IOU, WHOLE_FRAME, Box
from clips.editing.findings import Depth
from clips.editing.tuning import Tuning

# A part is enlarged only if that shows at least this many of the frame's own pixels.
LEAST_PX = 300
# They overlap, so that someone a tenth of the picture high is whole in one of them.
QUARTERS = [Box(0, 0, 0.56, 0.56).moved(*corner) for corner in product((0, 0.44), repeat=2)]
# In a smaller part, the detector misses people for lack of their surroundings.
# There are few sizes, since a GPU prepares afresh for each.
PART_SIZES = (0.4, 0.6), (0.6, 0.6), (0.6, 1)
# So that a herd does not cost by the head, the witness sees only this many boxes of each kind in a frame.
MOST_WITNESSED = 3


class Part(NamedTuple):
    box: Box
    is_enlarged: bool = False  # to the size at which the model sees a whole frame


def for_finder(inspection: Inspection, *, may_be_anywhere: bool) -> Iterator[Part]:
    """`may_be_anywhere` is for a large photo, with no other picture to show what is new in it."""
    yield Part(WHOLE_FRAME)
    yield from (Part(window, True) for place, window in _windows(inspection).items() if place.size < 0.2)
    if may_be_anywhere:
        yield from (Part(quarter, True) for quarter in QUARTERS)


def may_show_an_animal(inspection: Inspection, tuning: Tuning) -> bool:
    """The finder sees one, or something small has moved in a calm view, which the finder may miss."""
    for detection in inspection.found:
        if animals.is_worth_a_look(detection, tuning):
            scores = inspection.scores_for(detection.box)
            # In video, a box around the whole view would call the detector at every beat.
            is_telling = inspection.is_photo or not animals.is_vague(detection)
            is_sure = is_telling and detection.confidence >= animals.MAYBE_IF_STILL
            if is_sure or animals.may_be_one(replace(detection, witness=scores), is_in_a_photo=bool(scores)):
                return True
    return len(inspection.request.changed) == 1 and bool(_windows(inspection))


def for_detector(inspection: Inspection, depth: Depth) -> Iterator[Part]:
    """The parts to show the detector. It misses small people, so some are enlarged."""
    request, is_for_people = inspection.request, depth == Depth.PEOPLE
    sees_it_whole = request.is_on_the_beat or not is_for_people
    if sees_it_whole and inspection.depth < Depth.DETECTOR:
        yield Part(WHOLE_FRAME)

    # With no frame of a moment ago to show where someone has come, they may be anywhere.
    is_all_new = depth > Depth.FINDER if inspection.is_photo else is_for_people and not request.before
    if is_all_new and QUARTERS[0].width * max(inspection.picture.shape) >= LEAST_PX:
        yield from (Part(quarter, True) for quarter in QUARTERS if quarter not in inspection.enlarged)
        return

    windows = _windows(inspection) if is_for_people or len(request.changed) == 1 else {}
    yield from (Part(window, True) for window in windows.values() if window not in inspection.enlarged)
    if not sees_it_whole and (rest := [place for place in request.places if place not in windows]):
        yield Part(_smallest_part_around(rest[0].joined(rest[-1]).grown(animals.MARGIN)))


def new_animals(inspection: Inspection, tuning: Tuning) -> list[Box]:
    """Those that the check before did not show, the likeliest first."""
    before = () if inspection.is_photo else inspection.found_before
    in_order = sorted(
        inspection.found, key=lambda found: (found.is_scenery, animals.is_vague(found), -found.confidence)
    )
    return [
        detection.box
        for detection in in_order
        if animals.is_worth_a_look(detection, tuning)
        and not (detection.is_still and any(map(detection.is_in_place_of, before)))
        and not detection.box.is_mostly_in(inspection.request.paths)
    ]


def for_witness(inspection: Inspection, depth: Depth, tuning: Tuning) -> list[Box]:
    request, found = inspection.request, sorted(inspection.found, key=lambda found: -found.confidence)
    likely_animals = [
        detection.box
        for detection in found
        if animals.has_a_place(detection)
        and detection.fixed_object is None
        and (animals.is_likely(detection) or inspection.belongs_to_an_animal(detection.box))
    ]
    # Only the witness can set aside a "person" who may be scenery or an animal.
    doubtful_people = [
        detection.box
        for detection in found
        if people.may_count(detection, tuning)
        and (
            detection.is_still
            or any(detection.box.iou(box) >= SAME_BOX_IOU for box in (*likely_animals, *request.paths))
        )
    ]
    boxes = [
        *new_animals(inspection, tuning)[:MOST_WITNESSED],
        *doubtful_people[:MOST_WITNESSED],
        *inspection.possible_people[:1],
    ]
    if request.is_on_the_beat:
        boxes += likely_animals[:1]
    if depth == Depth.PEOPLE:
        boxes += [*map(inspection.shown_for, request.places), *request.watched]
        shows_every_change = request.without_them and all(
            place in request.places or inspection.belongs_to_an_animal(place) for place in request.changed
        )
        if request.is_on_the_beat and not (boxes and shows_every_change):
            boxes.append(WHOLE_FRAME)
    return boxes


def _smallest_part_around(place: Box) -> Box:
    for width, height in PART_SIZES:
        if place.width <= width and place.height <= height:
            return place.at_least(width, height)
    return WHOLE_FRAME


def _windows(inspection: Inspection) -> dict[Box, Box]:
    """A window to enlarge around each small place that no known animal accounts for."""
    request, least = inspection.request, max(1 / 3, LEAST_PX / max(inspection.picture.shape))
    new = [place for place in request.places[:1] if not inspection.belongs_to_an_animal(place)]
    sides = {place: max(least, 1.6 * place.size) for place in (*new, *request.watched)}
    return {place: place.window(side).rounded() for place, side in sides.items() if side <= 0.7}
