"""What each kind of model does. A back end is built as `Backend(spec, folder)`.

Images are upright RGB `uint8` arrays. Sound is mono `float32` at 48 kHz.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from clips.editing.findings import Detection, SoundEvent, WitnessScores
from clips.inference.catalogue import ModelSpec

ANIMAL, BIRD = "Animal", "Bird"


class Detector(Protocol):
    trained_on_camera_traps: bool

    @property
    def device(self) -> str: ...

    def input_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """The width and height at which to hand over a whole frame of this size."""

    def detect(self, images: Sequence[np.ndarray], *, enlarged: bool = False) -> list[list[Detection]]:
        """Takes frames or parts of them, at any size. Enlarged parts have stricter thresholds."""


class _Names(NamedTuple):
    name: str
    scientific_name: str = ""


class Candidate(_Names):
    """It is compared and unpacked as its two names."""

    # For a model with classes of its own: the taxa that count as this name, in lower case, and the groups
    # above it, the narrowest first. Such a model gives a group the scores of its unlisted members.
    covers: frozenset[str] = frozenset()
    groups: tuple["Candidate", ...] = ()

    def placed(self, covers: Iterable[str], groups: Iterable["Candidate"] = ()) -> "Candidate":
        candidate = Candidate(*self)
        candidate.covers, candidate.groups = frozenset(covers), tuple(groups)
        return candidate


class Impression(NamedTuple):
    # Probabilities by taxon name. What they lack of 1 is "not an animal".
    scores: dict[str, float]
    embedding: np.ndarray
    person: float = 0.0  # the part of "not an animal" that is a person


class SightModel(Protocol):
    """It is given squares around the animals, or their bare boxes if its spec has `tight_crops`."""

    device: str

    def classify(self, crops: Sequence[np.ndarray], candidates: Sequence[Candidate]) -> list[Impression]: ...


class Witness(Protocol):
    """A second model that looks for people, and is unlike any detector. It also serves the search."""

    def look_at(self, images: Sequence[np.ndarray]) -> list[WitnessScores]: ...

    def embed(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """A row of length 1 for each picture, to be compared with the vector of a description."""

    @staticmethod
    def reading_texts(spec: ModelSpec, folder: Path) -> AbstractContextManager[Callable[[str], np.ndarray]]:
        """Gives a function from a text to such a vector. Its model is loaded only within the block."""


class GateModels(NamedTuple):
    finder: Detector | None  # without it, the detector says where to look
    detector: Detector
    witness: Witness
    tight_crop_px: int = 0  # the size at which the species model takes tight crops, if it does


class Listener(Protocol):
    def listen(self, sound: np.ndarray) -> list[SoundEvent]:
        """Unwanted sounds, timed from the start of `sound`."""


class BirdsongModel(Protocol):
    window_s: float

    def identify(self, window: np.ndarray) -> dict[Candidate, float]:
        """The species that may be calling in one window."""

    def expected_at(self, latitude: float, longitude: float, week_of_48: int | None) -> set[Candidate]: ...
