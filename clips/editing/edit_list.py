"""The edit list: all that an output needs to know about a clip. Spans are in source time."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.spans import Span
from clips.editing.timeline import Timeline
from clips.editing.trails import Point

# A piece of sound comes from one of these, or from the filler file with that storage key.
CLIP = "clip"
AMBIENCE = "ambience"


@dataclass(frozen=True)
class SoundPiece:
    cut: Span  # where it plays, in cut time
    origin: str
    origin_start_s: float
    gain_db: float = 0.0


@dataclass(frozen=True)
class ShownPhoto:
    index: int
    animals: Box  # what its video moves towards


class Question(StrEnum):
    ANIMAL = "animal"
    PERSON = "person"
    STUMP = "stump"

    @property
    def reason(self) -> str:
        return {
            "animal": "There may be an animal, so it waits in Review.",
            "person": "That may be a mistake, so it waits in Review.",
            "stump": "Its animal looks the same on other days. Say on the camera's page whether it is real.",
        }[self]


@dataclass(frozen=True)
class Doubt:
    question: Question
    where: Point  # its quality is how likely an animal is to be gained
    at_stake: tuple[Span, ...]


@dataclass(frozen=True)
class EditList:
    kept: list[Span]
    cleared: list[Span]  # examined, and free of people; holds all of `kept`
    people: list[Span]  # with their buffer
    shaky: list[Span]
    discard_reason: str = ""
    replaced: list[Span] = field(default_factory=list)
    steady_noise: list[Span] = field(default_factory=list)  # made afresh, wherever it plays
    low_noise: list[Span] = field(default_factory=list)  # the part of that which keeps its high pitches
    sound: list[SoundPiece] = field(default_factory=list)
    crossfade_s: float = 0.0
    poster_source_s: float = 0.0
    max_width: int = 0
    blurred: tuple[Box, ...] = ()
    crop: Box | None = None
    photos: list[ShownPhoto] = field(default_factory=list)
    # These, like `people` and `shaky`, say why the rest is as it is.
    animals: list[Span] = field(default_factory=list)
    people_in_view: list[Span] = field(default_factory=list)
    clips_with_people: list[int] = field(default_factory=list)  # the adjoining ones, by id
    cut_by_hand: list[Span] = field(default_factory=list)
    damaged: list[Span] = field(default_factory=list)
    leads: list[Span] = field(default_factory=list)
    repeats: list[Span] = field(default_factory=list)
    unwanted_sound: list[Span] = field(default_factory=list)  # in the whole original, kept or not
    doubt: Doubt | None = None

    def looks_like(self, other: "EditList") -> bool:
        """Whether both give the same published clip."""
        reasons = [
            "cleared",
            "people",
            "shaky",
            "discard_reason",
            "animals",
            "people_in_view",
            "clips_with_people",
            "cut_by_hand",
            "damaged",
            "leads",
            "repeats",
            "unwanted_sound",
            "doubt",
        ]
        return replace(self, **{name: getattr(other, name) for name in reasons}) == other

    def with_sound_of(self, other: "EditList") -> "EditList":
        names = ("replaced", "steady_noise", "low_noise", "sound")
        return replace(self, **{name: getattr(other, name) for name in names})

    @property
    def hidden(self) -> list[Box]:
        """The parts of the picture that are blurred or cropped away."""
        return [*self.blurred, *(self.crop.surroundings() if self.crop else ())]

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.kept)

    def audible_in_cut(self, source_spans: list[Span]) -> list[Span]:
        """When these spans' sound is heard in the published clip, in its own place or as a replacement."""
        merged = spans.merge(source_spans)
        return spans.merge(
            part.shifted(piece.cut.start - piece.origin_start_s)
            for piece in self.sound
            if piece.origin == CLIP
            for part in spans.clip_to(Span(0, piece.cut.length).shifted(piece.origin_start_s), merged)
        )
