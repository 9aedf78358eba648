"""Which of the models' boxes are animals, which may be, and which are nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clips.editing.findings import Detection, Scan, SeenBy, Subject
from clips.editing.trails import SAME_THING_IOU
from clips.editing.tuning import Tuning

DEFAULT_CONFIDENCE = Tuning().animal_confidence
# A paw or a tail may lie this share of the frame outside an animal's box.
MARGIN = 0.03
# A box over more of the frame than this says little about where the animal is.
LARGEST_PLACE = 0.4
# Two boxes from the two detectors are one animal if they overlap this much.
SAME_ANIMAL_IOU = 0.3
# A box from an enlarged part is a piece of a known animal if this much of it lies in that one's box.
MOSTLY = 0.6
# A track is an animal if a second model agrees at this share of the checks at which one was asked.
AGREED_SHARE = 1 / 3
# The finder gives scenery up to 0.7, steadily and in one place. Below that, its box alone is a maybe only if
# it is in a photo or moves, and reaches the lower score.
MAYBE, MAYBE_IF_STILL = 0.385, 0.7
# The fainter a box, the surer the witness must be of an animal in it, as it sees some in any thicket.
WITNESS_NEEDED = [0.35, 0.5, 0.75], [0.85, 0.6, 0.3]


def with_added(found: Sequence[Detection], new: Detection) -> list[Detection]:
    """One box for each thing. An animal that both detectors see gains the other detector's score."""
    for index, known in enumerate(found):
        if known.subject != new.subject:
            continue
        if not new.is_animal:
            if new.confidence <= known.confidence and new.box.iou(known.box) >= 0.7:
                return list(found)
        elif new.box.iou(known.box) >= (SAME_THING_IOU if new.seen_by == known.seen_by else SAME_ANIMAL_IOU):
            return _without_the_vague([*found[:index], _joined(known, new), *found[index + 1 :]])
    if not new.is_animal:
        # A vehicle this large would show in the whole frame, so it is only an enlarged roof or table.
        is_too_large = new.subject == Subject.VEHICLE and new.is_enlarged and new.box.size > 0.3
        return list(found) if is_too_large else [*found, new]
    is_a_piece = any(
        new.box.shared_area(detection.box) >= MOSTLY * new.box.area
        for detection in found
        if _is_plain(detection)
    )
    return (
        list(found)
        if is_a_piece and (new.is_enlarged or not _is_plain(new))
        else _without_the_vague([*found, new])
    )


def _is_plain(found: Detection) -> bool:
    return has_a_place(found) and (found.confidence >= MAYBE_IF_STILL or is_supported(found))


def _without_the_vague(found: list[Detection]) -> list[Detection]:
    return (
        [detection for detection in found if not is_vague(detection)] if any(map(_is_plain, found)) else found
    )


def _joined(known: Detection, new: Detection) -> Detection:
    if new.seen_by == known.seen_by:
        return replace(known, confidence=max(known.confidence, new.confidence))
    if new.confidence > known.confidence:
        fits = known.confidence >= MAYBE_IF_STILL or new.box.iou(known.box) >= SAME_THING_IOU
        return replace(
            known if fits else new, confidence=new.confidence, seen_by=new.seen_by, agreement=known.confidence
        )
    return replace(known, agreement=max(known.agreement, new.confidence))


def is_worth_a_look(found: Detection, tuning: Tuning) -> bool:
    """Whether the larger models should judge it. Plain scenery may be a bird on its nest."""
    least = MAYBE_IF_STILL if found.is_scenery or found.fixed_object else tuning.animal_confidence
    return found.is_animal and found.confidence >= least


def is_supported(found: Detection, least: float = DEFAULT_CONFIDENCE) -> bool:
    """Whether a second model sees an animal there too."""
    # A general detector is sure even of shadows, so its score does not lower the bar.
    needed = np.interp(
        found.confidence if found.seen_by == SeenBy.FINDER else min(found.confidence, 0.5), *WITNESS_NEEDED
    )
    by_witness = found.witness and found.witness.animal >= needed and found.witness.favours_an_animal
    return found.is_animal and found.confidence >= least and bool(found.agreement >= least or by_witness)


def is_likely(found: Detection) -> bool:
    """Whether a second model agrees, or the detector is sure and the witness has not been asked."""
    is_sure = found.seen_by == SeenBy.DETECTOR and found.confidence >= MAYBE_IF_STILL and not found.witness
    return has_a_place(found) and (is_supported(found) or is_sure)


def has_a_place(found: Detection) -> bool:
    return found.is_animal and found.confidence >= DEFAULT_CONFIDENCE and not is_vague(found)


def is_vague(found: Detection) -> bool:
    """In a view unlike a camera trap's, the finder puts one box around most of the picture."""
    return (
        found.seen_by == SeenBy.FINDER
        and found.box.area > LARGEST_PLACE
        and found.agreement < DEFAULT_CONFIDENCE
    )


def is_seen_by_the_detector(found: Detection) -> bool:
    """The finder's word counts for nothing against a person, as it takes people for animals."""
    score = found.confidence if found.seen_by == SeenBy.DETECTOR else found.agreement
    return found.is_animal and score >= DEFAULT_CONFIDENCE


def is_countable(found: Detection) -> bool:
    """The finder puts faint boxes beside an animal, and the witness then sees that animal in them."""
    is_sure = found.confidence >= MAYBE_IF_STILL and not is_vague(found)
    return is_sure or found.seen_by == SeenBy.DETECTOR or is_seen_by_the_detector(found)


def verdicts(scan: Scan, tuning: Tuning) -> dict[int, bool | None]:
    """For each track, whether it is an animal. None if it is clear enough to ask the species model.

    Only a detector that was trained on camera traps, and knows people from animals, is trusted by itself.
    """
    by_track: dict[int, list[Detection]] = defaultdict(list)
    for check in scan.checks:
        for found in check.detections:
            if found.is_animal and found.track and found.confidence >= tuning.animal_confidence:
                by_track[found.track].append(found)

    def is_trusted(found: Detection) -> bool:
        return found.seen_by == SeenBy.DETECTOR and not scan.needs_second_opinion

    def verdict(track: list[Detection]) -> bool | None:
        agreed = [is_supported(detection, tuning.animal_confidence) for detection in track]
        asked = sum(
            is_agreed or detection.witness is not None
            for detection, is_agreed in zip(track, agreed, strict=True)
        )
        if any(map(is_trusted, track)):
            return True
        if asked:
            return sum(agreed) >= AGREED_SHARE * asked
        return (
            None
            if any(
                detection.seen_by == SeenBy.DETECTOR or detection.confidence >= MAYBE_IF_STILL
                for detection in track
            )
            else False
        )

    return {number: verdict(track) for number, track in by_track.items()}


def may_be_one(found: Detection, *, is_in_a_photo: bool) -> bool:
    """Whether a box that no second model agrees with should still be offered in Review."""
    by_finder = found.confidence if found.seen_by == SeenBy.FINDER else found.agreement
    if found.witness and found.witness.animal < 0.05:
        return False
    is_steady = found.is_scenery or (found.is_still and not is_in_a_photo)
    is_half_agreed = not is_steady and found.witness is not None and found.witness.animal >= 0.4
    return (by_finder >= (MAYBE_IF_STILL if is_steady else MAYBE) and not is_vague(found)) or is_half_agreed


def chance_of(found: Detection) -> float:
    """A rough chance that it is an animal. It only decides the order in Review."""
    return round(
        (found.confidence + max(found.agreement, found.witness.animal if found.witness else 0)) / 2, 3
    )
