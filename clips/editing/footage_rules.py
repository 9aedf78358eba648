"""The one interface to the rules that differ between a video and photos."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

from clips.editing.edit_list import EditList, ShownPhoto
from clips.editing.facts import Facts
from clips.editing.photo_cuts import PhotoRules
from clips.editing.reasons import NO_ANIMAL
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.editing.video_cuts import VideoRules


class Rules(Protocol):
    is_withheld_whole: bool  # by a person anywhere in it

    def cuts(self) -> EditList: ...

    def to_search(self, cuts: EditList, buffer_s: float) -> list[Span]:
        """The filmed time in which a person would cost some of what is kept."""

    def in_source_time(self, filmed: Iterable[Span]) -> Iterable[Span]:
        """What must be searched in order to have searched that filmed time."""

    def within_buffer_of(self, own: list[Span], filmed: Iterable[Span]) -> list[Span]:
        """The source time that is lost to a person in `own` source time, or in that filmed time."""

    def shown_photos(self, kept: list[Span]) -> list[ShownPhoto]: ...


def rules_for(facts: Facts, tuning: Tuning) -> Rules:
    return PhotoRules(facts, tuning, facts.photos) if facts.photos else VideoRules(facts, tuning)


def cuts_if_searched(facts: Facts, tuning: Tuning) -> EditList:
    """What would be kept if a search of the rest found nobody. It is not fit to publish."""
    cuts = rules_for(facts, tuning).cuts()
    if facts.is_only_offered:
        return replace(cuts, kept=[], discard_reason=cuts.discard_reason or NO_ANIMAL)
    return cuts
