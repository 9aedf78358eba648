"""All that the plan is given about a clip."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from clips.editing import corrections
from clips.editing.corrections import Action, Correction, Masks
from clips.editing.findings import Check, Detection, EarlierPerson, Listening, Scan, SecondOpinion, Subject
from clips.editing.people import People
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
    adjoining_names: Mapping[int, str] = field(default_factory=dict)  # of the clips with those people, by id
    fillers: Sequence[Filler] = ()
    corrections: Sequence[Correction] = ()
    masks: Masks = field(default_factory=Masks)
    leads: Sequence[Span] = ()  # people in them count, and nothing of them is published
    photos: PhotoTimes | None = None
    earlier_people: Sequence[EarlierPerson] = ()
    # It was discarded, and has been examined again unasked. So an animal is only offered to an operator.
    publishes_nothing_new: bool = False
    is_live: bool = False  # so a person may yet come, after its sound has gone out
    has_only_sure_people: bool = False  # to see what the doubtful ones cost, and never to publish

    @cached_property
    def people(self) -> People:
        overruled = corrections.trails_of(self.corrections, Action.NO_PERSON)
        animals, marked = self.opinion.false_people, self.masks.fixed_objects
        return People(self.scan, self.earlier_people, animals, overruled, marked, self.has_only_sure_people)

    def is_animal(self, found: Detection, check: Check) -> bool:
        return (
            found.subject == Subject.ANIMAL
            and found.track not in self.opinion.false_tracks
            and not self.masks.ignores(found)
            and not any_covers(self._rejected, check.source_s, found.box)
        )

    def animals_at(self, check: Check, tuning: Tuning) -> list[Detection]:
        sure = (
            detection for detection in check.detections if detection.confidence >= tuning.animal_confidence
        )
        return [detection for detection in sure if self.is_animal(detection, check)]

    @property
    def shows_a_stump(self) -> bool:
        found = (detection for check in self.scan.checks for detection in check.detections)
        return any(detection.is_animal and self.masks.is_a_stump(detection) for detection in found)

    @cached_property
    def _rejected(self) -> list[Trail]:
        return corrections.trails_of(self.corrections, Action.REJECT)

    @property
    def is_only_offered(self) -> bool:
        """Whether its animals are only offered in Review, since no operator has yet asked for them."""
        wanting = Action.KEEP, Action.NAME, Action.NO_PERSON
        return self.publishes_nothing_new and not any(
            correction.action in wanting and not correction.heard_as for correction in self.corrections
        )

    @property
    def awaits_an_answer(self) -> bool:
        """It is only offered, and no operator has said that it shows no animal."""
        return self.is_only_offered and not self._rejected
