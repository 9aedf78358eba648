"""The evidence that stages store and the plan reads. All times are source time.

Scores are stored down to the lowest allowed setting, so a changed setting needs no new run of the models.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.spans import Span
from clips.editing.trails import Point

SCORE_FLOOR = 0.05
LOUDNESS_STEP_S = 0.5
CROP_WINDOW_S = 2.0


class Subject(StrEnum):
    ANIMAL = "animal"
    PERSON = "person"
    VEHICLE = "vehicle"


class SeenBy(StrEnum):
    DETECTOR = "detector"
    WITNESS = "second witness"
    SPECIES_MODEL = "species model"
    # Something large came close to the lens, and no model could say what it was. It counts as a person.
    NEITHER = "neither"


@dataclass(frozen=True, slots=True)
class Detection:
    subject: Subject
    confidence: float  # on MegaDetector's scale
    box: Box
    motion: float = 0.0  # the share of the box that changed since the previous check
    # An animal's track. For a person, the track of an animal that has the same box.
    track: int | None = None
    fixed_object: int | None = None  # the mask whose pixels it matches
    is_enlarged: bool = False  # it was found by a closer look
    seen_by: SeenBy = SeenBy.DETECTOR
    is_confirmed: bool = False  # the second witness sees an animal in this box too
    # For a person who may be an animal: how sure the witness is of an animal rather than a person.
    animal_by_witness: float | None = None
    pattern: str = ""  # for a vehicle in a photo: a tiny picture of it, by which it is known again

    @property
    def quality(self) -> float:
        """How well it shows the subject: sure, large, and not cut off by the frame's edge."""
        is_whole = min(self.box[:2]) > 0.005 and max(self.box[2:]) < 0.995
        return round(self.confidence * self.box.area**0.25 * (1 if is_whole else 0.7), 4)


@dataclass(frozen=True, slots=True)
class Check:
    """One frame that the detector saw."""

    source_s: float
    changed: bool  # False when it is the same picture as at the previous check
    detections: tuple[Detection, ...] = ()
    pan: tuple[float, float] = (0.0, 0.0)  # how far the camera has carried the scene since the start
    decoder: str = ""  # if it is not the one that the render uses

    @property
    def by_detector(self) -> tuple[Detection, ...]:
        return tuple(one for one in self.detections if one.seen_by == SeenBy.DETECTOR)


@dataclass(frozen=True, slots=True)
class Jerk:
    span: Span
    size: float  # a share of the frame


@dataclass(frozen=True, slots=True)
class Crop:
    """A picture of an animal, stored in the scan's zip file under `name`."""

    name: str
    source_s: float
    box: Box
    quality: float
    track: int = 0


@dataclass
class Scan:
    """A survey of the whole clip, with few checks, and a search for people wherever that is needed."""

    checks: list[Check] = field(default_factory=list)
    examined: list[Span] = field(default_factory=list)  # searched, and undamaged
    searched: list[Span] = field(default_factory=list)
    surveyed_s: float = 0.0
    jerks: list[Jerk] = field(default_factory=list)
    pans: list[tuple[float, float, float]] = field(default_factory=list)  # each change of `Check.pan`
    crops: list[Crop] = field(default_factory=list)
    # A detector that was not trained on camera traps takes shadows for animals.
    needs_second_opinion: bool = False
    # Version 0.1 searched with the detector alone, so `joined` leaves that time to be searched again.
    has_witness: bool = False
    is_of_photos: bool = False

    @classmethod
    def joined(cls, parts: Sequence["Scan"]) -> "Scan":
        """A frame's last check counts, along with any person that another decoder showed in it."""
        checks: dict[float, Check] = {}
        for check in (check for part in parts for check in part.checks):
            if (other := checks.get(check.source_s)) and other.decoder != check.decoder:
                people = (one for one in other.detections if one.subject == Subject.PERSON)
                check = replace(check, detections=(*check.detections, *people))
            checks[check.source_s] = check
        witnessed = [part for part in parts if part.has_witness]
        return cls(
            checks=[checks[source_s] for source_s in sorted(checks)],
            examined=spans.merge(span for part in witnessed for span in part.examined),
            searched=spans.merge(span for part in witnessed for span in part.searched),
            surveyed_s=max((part.surveyed_s for part in parts), default=0),
            jerks=[jerk for part in parts for jerk in part.jerks],
            pans=[pan for part in parts for pan in part.pans],
            crops=list({crop.name: crop for part in parts for crop in part.crops}.values()),
            needs_second_opinion=any(part.needs_second_opinion for part in parts),
            has_witness=True,
            is_of_photos=any(part.is_of_photos for part in parts),
        )

    def with_people(self, people: Sequence[Point]) -> "Scan":
        """Adds those whom the species model has seen in an animal's box."""
        added: dict[float, list[Detection]] = defaultdict(list)
        for one in people:
            added[one.source_s].append(
                Detection(Subject.PERSON, one.quality, one.box, seen_by=SeenBy.SPECIES_MODEL)
            )
        checks = (
            replace(one, detections=(*one.detections, *added[one.source_s])) if one.source_s in added else one
            for one in self.checks
        )
        return replace(self, checks=list(checks))

    def pan_at(self, source_s: float) -> tuple[float, float]:
        index = bisect_right(self.pans, source_s, key=lambda pan: pan[0])
        return self.pans[index - 1][1:] if index else (0.0, 0.0)

    def best_moment(self, shown: Sequence[Span], is_wanted: Callable[[Detection, Check], bool]) -> float:
        """The time within `shown` that best shows a wanted animal."""
        moments = [
            (one.quality, part.start)
            for check, holds in self.verdicts()
            for part in spans.clip_to(holds, shown)
            for one in check.detections
            if one.subject == Subject.ANIMAL and is_wanted(one, check)
        ]
        return max(moments)[1] if moments else shown[0].start

    def verdicts(self) -> Iterator[tuple[Check, Span]]:
        """Each check, with the span that its result holds for, which is until the next check."""
        end_s = max(self.surveyed_s, self.examined[-1].end if self.examined else 0.0)
        next_starts = [check.source_s for check in self.checks[1:]] + [end_s]
        for check, until_s in zip(self.checks, next_starts, strict=False):
            yield check, Span(check.source_s, max(until_s, check.source_s + 0.01))


@dataclass(frozen=True)
class SecondOpinion:
    """What naming the animals adds to the plan."""

    false_tracks: frozenset[int] = frozenset()
    false_people: frozenset[tuple[int, float]] = frozenset()  # by track and source time
    wild_canids: tuple[Span, ...] = ()
    people: tuple[Point, ...] = ()  # "animals" that look like people


class Sound(StrEnum):
    VOICE = "voice"
    VOICE_ACTIVITY = "voice_activity"
    SCREAM = "scream"  # where no bird or fox can be heard making it
    STEADY_NOISE = "steady_noise"  # under which no model would hear a faint voice
    LOW_NOISE = "low_noise"  # which could hide a faint voice too, but only below the pitch of birdsong
    DOG = "dog"
    AIRCRAFT = "aircraft"
    VEHICLE = "vehicle"
    POWER_TOOL = "power_tool"
    MUSIC = "music"


@dataclass(frozen=True, slots=True)
class SoundEvent:
    sound: Sound
    span: Span
    confidence: float


@dataclass
class Listening:
    events: list[SoundEvent] = field(default_factory=list)
    audible: list[Span] = field(default_factory=list)  # decoded, listened to, and not dead silence
    loudness_db: list[float] = field(default_factory=list)  # dBFS, one for each LOUDNESS_STEP_S
