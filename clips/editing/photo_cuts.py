"""Which photos of a burst or time-lapse are kept. Each is kept or cut whole."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

from clips.editing import corrections, people, spans
from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.corrections import Action
from clips.editing.edit_list import EditList, ShownPhoto
from clips.editing.facts import Facts
from clips.editing.photo_times import PhotoTimes
from clips.editing.reasons import NO_ANIMAL, ONLY_A_STUMP, ONLY_PEOPLE, person_in
from clips.editing.spans import Span
from clips.editing.tuning import Tuning


@dataclass(frozen=True)
class PhotoRules:
    """See `footage_rules.Rules`. A burst is searched, and withheld, whole or not at all."""

    facts: Facts
    tuning: Tuning
    photos: PhotoTimes
    is_withheld_whole = True

    def cuts(self) -> EditList:
        facts, tuning, photos = self.facts, self.tuning, self.photos
        marked = corrections.spans_of(facts.corrections, Action.PERSON)
        people_seen = photos.touched_by([*facts.people.seen(tuning), *marked])
        near_damage = self._near(spans.subtract(facts.scan.searched, facts.scan.examined))
        near_people = self._near(photos.spans_of(people_seen), facts.people_in_adjoining)
        cleared = set(range(len(photos))) - near_people - near_damage

        kept_by_hand, cut_by_hand = map(photos.touched_by, corrections.kept_and_cut(facts.corrections))
        # An animal that an operator has named stays, even if a later run misses it.
        named = photos.touched_by(
            trail.span for trail in corrections.trails_of(facts.corrections, Action.NAME)
        )
        animals = self._animals().keys() | kept_by_hand | named
        unchanged = {photos.index_at(check.source_s) for check in facts.scan.checks if not check.changed}
        repeats = unchanged - kept_by_hand if photos.is_brief else set()
        edit_list = EditList(
            kept=photos.spans_of(animals & cleared - cut_by_hand - repeats),
            cleared=photos.spans_of(cleared),
            people=photos.spans_of(near_people),
            shaky=[],
            animals=photos.spans_of(animals),
            people_in_view=photos.spans_of(people_seen),
            cut_by_hand=photos.spans_of(cut_by_hand),
            damaged=photos.spans_of(near_damage),
            repeats=photos.spans_of(repeats & animals),
        )
        return edit_list if edit_list.kept else replace(edit_list, discard_reason=_why_not(facts, edit_list))

    def to_search(self, cuts: EditList, buffer_s: float) -> list[Span]:
        return spans.pad(map(self.photos.filmed, self.photos.touched_by(cuts.kept)), buffer_s, buffer_s)

    def in_source_time(self, filmed: Iterable[Span]) -> Iterable[Span]:
        return self.photos.bursts_during(filmed, self.tuning.burst_gap_s)

    def within_buffer_of(self, own: list[Span], filmed: Iterable[Span]) -> list[Span]:
        return self.photos.spans_of(self._near(own, filmed))

    def shown_photos(self, kept: list[Span]) -> list[ShownPhoto]:
        animals, indices = self._animals(), sorted(self.photos.touched_by(kept))
        for trail in corrections.pointed_out(self.facts.corrections):
            for source_s, box, _ in (point for point in trail.points if point.box != WHOLE_FRAME):
                index = self.photos.index_at(source_s)
                animals[index] = box.joined(animals.get(index, box))
        return [ShownPhoto(index, animals.get(index, WHOLE_FRAME)) for index in indices]

    def _near(self, own: list[Span], filmed: Iterable[Span] = ()) -> set[int]:
        bursts = self.photos.bursts_touched_by(own, self.tuning.burst_gap_s)
        return self.photos.taken_during(people.within_buffer([*bursts, *filmed], self.tuning))

    def _animals(self) -> dict[int, Box]:
        """For each photo that has any, the box around them all."""
        return {
            self.photos.index_at(check.source_s): reduce(Box.joined, (detection.box for detection in found))
            for check in self.facts.scan.checks
            if (found := self.facts.animals_at(check, self.tuning))
        }


def _why_not(facts: Facts, cuts: EditList) -> str:
    if not cuts.animals:
        return ONLY_A_STUMP if facts.shows_a_stump else ONLY_PEOPLE if cuts.people_in_view else NO_ANIMAL
    if spans.intersect(cuts.animals, cuts.cut_by_hand):
        return "An operator has cut every photo of the animal."
    if cuts.people_in_view:
        return "A person or a vehicle may be in a photo, so it and any others of its burst are withheld."
    if cuts.people:
        return f"{person_in(facts.adjoining_names.values())}."
    return "The file is damaged, so it could not be checked for people."
