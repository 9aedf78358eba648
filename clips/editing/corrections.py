"""What operators have decided about a clip and its camera, as values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.findings import Detection
from clips.editing.spans import Span
from clips.editing.trails import SAME_THING_IOU, Trail, share_covered

# An animal is ignored when this much of its box is masked, so a big one that passes in front is not.
IGNORED_SHARE = 0.6
HIDES_MORE = "Its camera's masks have been changed to hide more."
SMALLEST_CROP = 0.25  # of each side of the frame
SAME_ANIMAL_SHARE = 0.5


class Action(StrEnum):
    CUT = "cut"
    KEEP = "keep"  # with a trail, it also says that an animal is there
    MUTE = "mute"
    PERSON = "person"
    NO_PERSON = "no_person"
    NAME = "name"
    REJECT = "reject"


@dataclass(frozen=True)
class Correction:
    action: Action
    span: Span
    trails: tuple[Trail, ...] = ()
    heard_as: str = ""  # for a call, which has no box: the scientific name that the model gave it
    name: str = ""
    scientific_name: str = ""
    id: int | None = None
    is_only_animal: bool = False  # so it names whatever the models find in its span


@dataclass(frozen=True)
class Masks:
    ignored: tuple[Box, ...] = ()
    blurred: tuple[Box, ...] = ()
    crop: Box | None = None
    fixed_objects: frozenset[int] = frozenset()
    stumps: frozenset[int] = frozenset()
    # An "animal" that is scenery is none in the first places, and real in the second. Elsewhere we ask.
    stump_places: tuple[Box, ...] = ()
    nests: tuple[Box, ...] = ()
    unasked_scenery_counts: bool = False

    def also_hiding(self, other: "Masks") -> "Masks":
        """With the other's blurs and crop too, so that nothing shows which either hides."""
        blurred, crop = (*self.blurred, *other.blurred), self.crop or other.crop
        if self.crop and other.crop:
            both = self.crop.shared(other.crop)
            if min(both.right - both.left, both.bottom - both.top) >= SMALLEST_CROP:
                crop = both
            else:
                blurred += tuple(other.crop.surroundings())
        return replace(self, blurred=tuple(dict.fromkeys(blurred)), crop=crop)

    def also_hiding_in_shape(self, own_shape: float, other_shape: float) -> "Masks":
        """For a camera whose photos and videos differ in width over height, as masks are drawn on either.

        The wider picture is taken to be the middle band of the taller one.
        """

        def moved(box: Box) -> Box:
            top, bottom = (
                min(1, max(0, 0.5 + (edge - 0.5) * own_shape / other_shape)) if 0 < edge < 1 else edge
                for edge in (box.top, box.bottom)
            )
            return Box(box.left, top, box.right, bottom)

        blurred = tuple(box.joined(moved(box)) for box in self.blurred)
        return replace(self, blurred=blurred).also_hiding(Masks(crop=self.crop and moved(self.crop)))

    def ignores(self, animal: Detection) -> bool:
        is_masked = sum(map(animal.box.shared_area, self.ignored)) > IGNORED_SHARE * animal.box.area
        return (
            is_masked or self.is_a_stump(animal) or (animal.is_scenery and not self._may_be_on_a_nest(animal))
        )

    def is_a_stump(self, animal: Detection) -> bool:
        return animal.fixed_object in self.stumps or (animal.is_scenery and _is_at(animal, self.stump_places))

    def _may_be_on_a_nest(self, animal: Detection) -> bool:
        return self.unasked_scenery_counts or _is_at(animal, self.nests)


def _is_at(animal: Detection, places: Sequence[Box]) -> bool:
    return any(animal.box.iou(place) >= SAME_THING_IOU for place in places)


def spans_of(corrections: Sequence[Correction], action: Action) -> list[Span]:
    return spans.merge(
        correction.span
        for correction in corrections
        if correction.action == action and not correction.heard_as
    )


def trails_of(corrections: Sequence[Correction], action: Action) -> list[Trail]:
    return [trail for correction in corrections if correction.action == action for trail in correction.trails]


def pointed_out(corrections: Sequence[Correction]) -> list[Trail]:
    """Where operators have said that an animal is. A box is the whole frame if they gave no place."""
    return trails_of(list(_standing(corrections)), Action.KEEP)


def _standing(corrections: Sequence[Correction]) -> Iterator[Correction]:
    """Leaves out each Keep whose animal has been rejected since."""
    for index, correction in enumerate(corrections):
        rejected = trails_of(corrections[index:], Action.REJECT) if correction.action == Action.KEEP else []
        if share_covered(correction.trails, rejected) < SAME_ANIMAL_SHARE:
            yield correction


def kept_and_cut(corrections: Sequence[Correction]) -> tuple[list[Span], list[Span]]:
    """Where they overlap, the later decision wins."""
    kept: list[Span] = []
    cut: list[Span] = []
    for correction in _standing(corrections):
        if correction.action == Action.KEEP or (
            correction.action == Action.NAME and not (correction.trails or correction.heard_as)
        ):
            kept, cut = spans.merge([*kept, correction.span]), spans.subtract(cut, [correction.span])
        elif correction.action == Action.CUT:
            kept, cut = spans.subtract(kept, [correction.span]), spans.merge([*cut, correction.span])
    return kept, cut
