"""All that the plan is given about a clip."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from clips.editing import corrections, people
from clips.editing.boxes import Box
from clips.editing.corrections import Action, Correction, Masks
from clips.editing.findings import Check, Detection, Listening, Scan, SecondOpinion, Subject
from clips.editing.photo_times import PhotoTimes
from clips.editing.soundtrack import Filler
from clips.editing.spans import Span
from clips.editing.trails import Trail, any_covers
from clips.editing.tuning import Tuning


@dataclass(frozen=True)
class Facts:
    duration_s: float
    frame_rate: Fraction
    scan: Scan
    opinion: SecondOpinion
    listening: Listening = field(default_factory=Listening)
    # For photos, these two are in filmed time.
    people_in_adjoining: Sequence[Span] = ()
    unsearched_in_adjoining: Sequence[Span] = ()
    fillers: Sequence[Filler] = ()
    corrections: Sequence[Correction] = ()
    masks: Masks = field(default_factory=Masks)
    leads: Sequence[Span] = ()  # people in them count, and nothing of them is published
    photos: PhotoTimes | None = None
    parked: Collection[tuple[float, Box]] = ()  # the vehicles in photos that other photos show too

    @property
    def exemptions(self) -> people.Exemptions:
        overruled = corrections.trails_of(self.corrections, Action.NO_PERSON)
        return people.Exemptions(self.opinion.false_people, overruled, self.masks.fixed_objects, self.parked)

    def is_animal(self, found: Detection, check: Check) -> bool:
        return (
            found.subject == Subject.ANIMAL
            and found.track not in self.opinion.false_tracks
            and not self.masks.ignores(found)
            and not any_covers(self._rejected, check.source_s, found.box)
        )

    def animals_at(self, check: Check, tuning: Tuning) -> list[Detection]:
        sure = (one for one in check.detections if one.confidence >= tuning.animal_confidence)
        return [one for one in sure if self.is_animal(one, check)]

    @property
    def shows_a_stump(self) -> bool:
        found = (one for check in self.scan.checks for one in check.detections)
        return any(one.fixed_object in self.masks.stumps for one in found)

    @cached_property
    def _rejected(self) -> list[Trail]:
        return corrections.trails_of(self.corrections, Action.REJECT)
