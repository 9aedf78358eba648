"""What each kind of model does. A back end is built as `Backend(spec, folder)`.

Images are upright RGB `uint8` arrays. Sound is mono `float32` at 48 kHz.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from clips.editing.findings import Detection, SoundEvent

ANIMAL = "Animal"


class Detector(Protocol):
    trained_on_camera_traps: bool

    @property
    def device(self) -> str: ...

    @property
    def batch_size(self) -> int: ...

    def input_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """The width and height at which to hand over a whole frame of this size."""

    def detect(self, images: Sequence[np.ndarray]) -> list[list[Detection]]: ...

    @property
    def quick_cost(self) -> float:
        """What `detect_quickly` costs for each pixel, against `detect`. It is infinite where it is no use."""

    def detect_quickly(self, image: np.ndarray) -> list[Detection]:
        """A frame or a part of one, at the size that it has. Its scores may be rougher than `detect`'s."""


class Candidate(NamedTuple):
    name: str
    scientific_name: str = ""


class Impression(NamedTuple):
    # Probabilities by taxon name. What they lack of 1 is "not an animal".
    scores: dict[str, float]
    embedding: np.ndarray
    person: float = 0.0  # the part of "not an animal" that is a person


class SightModel(Protocol):
    device: str

    def classify(self, crops: Sequence[np.ndarray], candidates: Sequence[Candidate]) -> list[Impression]: ...


class WitnessScores(NamedTuple):
    """The probabilities of what a picture shows. What they lack of 1 is "I cannot tell"."""

    person: float
    animal: float
    scenery: float


class Witness(Protocol):
    """A second model that looks for people, and is unlike any detector."""

    def look_at(self, images: Sequence[np.ndarray]) -> list[WitnessScores]: ...


class Listener(Protocol):
    def listen(self, sound: np.ndarray) -> list[SoundEvent]:
        """Unwanted sounds, timed from the start of `sound`."""


class BirdsongModel(Protocol):
    window_s: float

    def identify(self, window: np.ndarray) -> dict[Candidate, float]:
        """The species that may be calling in one window."""

    def expected_at(self, latitude: float, longitude: float, week_of_48: int | None) -> set[Candidate]: ...
