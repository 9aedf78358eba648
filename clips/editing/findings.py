"""The evidence that stages store and the plan reads. All times are source time.

Scores are stored down to the lowest allowed setting, so a changed setting needs no new run of the models.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from typing import NamedTuple

from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.spans import Span
from clips.editing.trails import SAME_THING_IOU, Point

SCORE_FLOOR = 0.05
LOUDNESS_STEP_S = 0.5
CROP_WINDOW_S = 2.0
WITNESS_NAMES_IT, WITNESS_SEES_NOBODY = 0.6, 0.25
# A box keeps still if less than this share of it has changed.
STILL_MOTION = 0.3
# A box with more than this share of the frame's area counts as the whole frame.
NEARLY_THE_FRAME = 0.7


class Subject(StrEnum):
    ANIMAL = "animal"
    PERSON = "person"
    VEHICLE = "vehicle"


class SeenBy(StrEnum):
    FINDER = "animal finder"
    DETECTOR = "detector"
    WITNESS = "second witness"
    SPECIES_MODEL = "species model"
    # Something large came close to the lens, and no model could say what it was. It counts as a person.
    UNNAMED_OBJECT = "neither"

    @property
    def label(self) -> str:
        """What the console calls it."""
        return {
            SeenBy.FINDER: "quick check for animals",
            SeenBy.DETECTOR: "main check",
            SeenBy.WITNESS: "second check for people",
            SeenBy.SPECIES_MODEL: "naming of species",
            SeenBy.UNNAMED_OBJECT: "check for anything close to the lens",
        }[self]


class WitnessScores(NamedTuple):
    """The second witness's probabilities of what a picture shows. What they lack of 1 is "I cannot tell"."""

    person: float
    animal: float
    scenery: float

    @property
    def is_animal(self) -> bool:
        return self.animal >= WITNESS_NAMES_IT

    @property
    def is_scenery(self) -> bool:
        return self.scenery >= WITNESS_NAMES_IT

    @property
    def favours_an_animal(self) -> bool:
        """Over a person. Where it gives an animal next to nothing, it vouches for none."""
        return self.animal >= self.person + 0.02

    @property
    def sees_nobody(self) -> bool:
        return self.person < WITNESS_SEES_NOBODY

    @property
    def is_unsure(self) -> bool:
        """It gives a person some chance, and cannot name an animal, scenery or a mix of the two."""
        is_named = self.is_animal or self.is_scenery or self.animal + self.scenery >= 0.85
        return self.person >= 0.1 and not is_named


@dataclass(frozen=True, slots=True)
class Detection:
    subject: Subject
    confidence: float  # on MegaDetector's scale
    box: Box
    motion: float = 0.0  # the share of the box that changed since the previous check
    # An animal's track. For a person, the track of an animal that has the same box.
    track: int | None = None
    seen_by: SeenBy = SeenBy.DETECTOR
    is_enlarged: bool = False  # it was found in an enlarged part of the frame
    agreement: float = 0.0  # for an animal: the other detector's lower score
    witness: WitnessScores | None = None  # if it was shown this box
    fixed_object: int | None = None  # the operator's mark whose pixels it matches
    pixels: str = ""  # a tiny picture of a box that keeps still, to compare with other days
    is_scenery: bool = False  # the camera saw those pixels there on two other days

    @property
    def is_animal(self) -> bool:
        return self.subject == Subject.ANIMAL

    @property
    def is_still(self) -> bool:
        return self.motion < STILL_MOTION

    @property
    def is_by_a_detector(self) -> bool:
        return self.seen_by in (SeenBy.FINDER, SeenBy.DETECTOR)

    def is_in_place_of(self, other: "Detection") -> bool:
        return self.subject == other.subject and self.box.iou(other.box) >= SAME_THING_IOU

    @property
    def quality(self) -> float:
        """How well it shows the subject: sure, large, and not cut off by the frame's edge."""
        is_whole = min(self.box[:2]) > 0.005 and max(self.box[2:]) < 0.995
        return round(self.confidence * self.box.area**0.25 * (1 if is_whole else 0.7), 4)


class EarlierPerson(NamedTuple):
    """A person or vehicle that an earlier run of the gate found."""

    span: Span
    detection: Detection


class Depth(IntEnum):
    """How closely a frame has been examined. Each takes in those before it."""

    NONE = 0  # by an older gate, whose findings stand but are not built on
    FINDER = 1
    DETECTOR = 2  # and the witness has seen the animals
    PEOPLE = 3


@dataclass(frozen=True, slots=True)
class Check:
    """One frame that the models saw."""

    source_s: float
    changed: bool  # False when it is the same picture as at the previous check
    detections: tuple[Detection, ...] = ()
    pan: tuple[float, float] = (0.0, 0.0)  # how far the camera has carried the scene since the start
    decoder: str = ""  # if it is not the one that the render uses
    depth: Depth = Depth.NONE
    enlarged: tuple[Box, ...] = ()  # the parts of it that the detector saw enlarged


@dataclass(frozen=True)
class SearchState:
    """All that a search remembers from one beat to the next."""

    windows: tuple[Span, ...] = ()  # what it has yet to search
    last: Check | None = None
    clear: tuple[str, ...] = ()  # thumbnails of the last two beats at which nobody was seen
    clear_s: float = 0.0
    is_still: bool = False  # nothing changed between the last two checks
    watched: tuple[tuple[Box, int], ...] = ()  # places to look at closely, each with its misses so far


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
    outline: str = ""  # of its first picture; see `clips.detection.views`
    paused: SearchState | None = None

    @classmethod
    def joined(cls, parts: Sequence["Scan"]) -> "Scan":
        """A frame's last check counts, along with any person that an earlier one showed in it."""
        checks: dict[float, Check] = {}
        for check in (check for part in parts for check in part.checks):
            if other := checks.get(check.source_s):
                known = {
                    (detection.seen_by, detection.box)
                    for detection in check.detections
                    if detection.subject == Subject.PERSON
                }
                people = (
                    detection
                    for detection in other.detections
                    if detection.subject == Subject.PERSON and (detection.seen_by, detection.box) not in known
                )
                check = replace(check, detections=(*check.detections, *people))
            checks[check.source_s] = check
        panned = cls(pans=[pan for part in parts for pan in part.pans])
        witnessed = [part for part in parts if part.has_witness]
        return cls(
            checks=[replace(checks[at_s], pan=panned.pan_at(at_s)) for at_s in sorted(checks)],
            examined=spans.merge(span for part in witnessed for span in part.examined),
            searched=spans.merge(span for part in witnessed for span in part.searched),
            surveyed_s=max((part.surveyed_s for part in parts), default=0),
            jerks=[jerk for part in parts for jerk in part.jerks],
            pans=panned.pans,
            crops=list({crop.name: crop for part in parts for crop in part.crops}.values()),
            needs_second_opinion=any(part.needs_second_opinion for part in parts),
            has_witness=True,
            is_of_photos=any(part.is_of_photos for part in parts),
        )

    def shifted(self, by_s: float) -> "Scan":
        """For a live search's, which has no jerks or pans."""

        def moved(own: list[Span]) -> list[Span]:
            return [Span(round(start + by_s, 6), round(end + by_s, 6)) for start, end in own]

        return replace(
            self,
            checks=[replace(check, source_s=round(check.source_s + by_s, 6)) for check in self.checks],
            crops=[replace(crop, source_s=round(crop.source_s + by_s, 6)) for crop in self.crops],
            examined=moved(self.examined),
            searched=moved(self.searched),
        )

    def within(self, duration_s: float) -> "Scan":
        """The time after its last check here is left unsearched, as the check that vouched for it is lost."""
        checks = [check for check in self.checks if 0 <= check.source_s < duration_s]
        window = Span(checks[0].source_s, checks[-1].source_s) if checks else Span(0, 0)
        return replace(
            self,
            checks=checks,
            crops=[crop for crop in self.crops if 0 <= crop.source_s < duration_s],
            examined=spans.clip_to(window, self.examined),
            searched=spans.clip_to(window, self.searched),
        )

    @property
    def is_by_an_older_gate(self) -> bool:
        return not any(check.depth for check in self.checks)

    def with_people(self, people: Sequence[Point]) -> "Scan":
        """Adds those whom the species model has seen in an animal's box."""
        added: dict[float, list[Point]] = defaultdict(list)
        for point in people:
            added[point.source_s].append(point)

        def with_them(check: Check) -> Check:
            tracks = {found.box: found.track for found in check.detections if found.is_animal}
            seen = (
                Detection(Subject.PERSON, quality, box, track=tracks.get(box), seen_by=SeenBy.SPECIES_MODEL)
                for _, box, quality in added[check.source_s]
            )
            return replace(check, detections=(*check.detections, *seen))

        return replace(
            self, checks=[with_them(check) if check.source_s in added else check for check in self.checks]
        )

    def pan_at(self, source_s: float) -> tuple[float, float]:
        index = bisect_right(self.pans, source_s, key=lambda pan: pan[0])
        return self.pans[index - 1][1:] if index else (0.0, 0.0)

    def best_moment(self, shown: Sequence[Span], is_wanted: Callable[[Detection, Check], bool]) -> float:
        """The time within `shown` that best shows a wanted animal."""
        moments = [
            (detection.quality, part.start)
            for check, holds in self.verdicts()
            for part in spans.clip_to(holds, shown)
            for detection in check.detections
            if detection.subject == Subject.ANIMAL and is_wanted(detection, check)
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
    unexpected_apes: tuple[Span, ...] = ()  # in an area that lists none, so each may be a person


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
