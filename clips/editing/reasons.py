"""Why each stretch of a clip is kept or cut."""

from collections.abc import Iterable
from enum import StrEnum

from clips.editing import spans
from clips.editing.edit_list import EditList
from clips.editing.spans import Span

# Cuts are moved onto whole frames, which leaves slivers that nobody asks about.
SLIVER_S = 0.11
# Why a whole clip is discarded.
NO_ANIMAL = "No animal was found."
ONLY_PEOPLE = "No animal was found, only people or moving vehicles."
ONLY_A_STUMP = "No animal was found, only a stump or ornament that was marked as no animal."


class Reason(StrEnum):
    KEPT = "Kept"
    LEAD = "Before or after the visit, and only checked for people"
    BY_HAND = "Cut by an operator"
    PERSON = "A person or moving vehicle may be in view"
    NEAR_PERSON = "Just before or after a person"
    ADJOINING = "A person may be in the file that the camera recorded just before or after"
    SHAKY = "The camera shakes"
    UNCHECKED = "It is damaged, so it could not be checked for people"
    REPEAT = "Nothing has changed since the photo before"
    TOO_BRIEF = "The animal is there too briefly"
    NO_ANIMAL = "No animal was found"


def person_in(adjoining_names: Iterable[str]) -> str:
    if not (names := " or ".join(adjoining_names)):
        return Reason.ADJOINING
    return f"A person may be in {names}, which the camera recorded just before or after"


def explain(edit_list: EditList, duration_s: float) -> list[tuple[Span, Reason]]:
    """In order of time. Where several reasons hold, the first one in `Reason` is given."""
    left = [Span(0, duration_s)]
    found = []
    for reason, times in _candidates(edit_list, left[0]).items():
        found += [(span, reason) for span in spans.intersect(left, times) if span.length >= SLIVER_S]
        left = spans.subtract(left, times)
    return sorted(found)


def for_photo(edit_list: EditList, photo: Span) -> Reason:
    return next(
        reason for reason, times in _candidates(edit_list, photo).items() if spans.clip_to(photo, times)
    )


def _candidates(edit_list: EditList, whole: Span) -> dict[Reason, list[Span]]:
    return {
        Reason.KEPT: edit_list.kept,
        Reason.LEAD: edit_list.leads,
        Reason.BY_HAND: edit_list.cut_by_hand,
        Reason.PERSON: edit_list.people_in_view,
        Reason.NEAR_PERSON: [
            span for span in edit_list.people if spans.clip_to(span, edit_list.people_in_view)
        ],
        Reason.ADJOINING: edit_list.people,
        Reason.SHAKY: edit_list.shaky,
        Reason.UNCHECKED: edit_list.damaged,
        Reason.REPEAT: edit_list.repeats,
        Reason.TOO_BRIEF: edit_list.animals,
        Reason.NO_ANIMAL: [whole],
    }
