"""A model is accepted only after it gives the right answer on a known input."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from clips.editing.findings import Sound, Subject
from clips.editing.tuning import Tuning
from clips.errors import ModelUnavailable
from clips.inference import samples
from clips.inference.catalogue import Kind
from clips.inference.protocols import BirdsongModel, Candidate, Detector, Listener, SightModel, Witness

LONDON = (51.5, -0.1)


def _require(passed: bool, failure: str) -> None:
    if not passed:
        raise ModelUnavailable(f"in its trial it {failure}")


def try_detector(detector: Detector) -> None:
    """Any one of several pictures will do, since a camera-trap model knows nothing of portraits."""

    def finds(subject: Subject, confidence: float, image: np.ndarray) -> bool:
        size = detector.input_size((image.shape[1], image.shape[0]))
        (found,) = detector.detect([cv2.resize(image, size, interpolation=cv2.INTER_AREA)])
        return any(one.subject == subject and one.confidence >= confidence for one in found)

    defaults = Tuning()
    for subject, confidence, scenes in (
        (Subject.ANIMAL, defaults.animal_confidence, samples.animal_scenes()),
        (Subject.PERSON, defaults.person_confidence, samples.person_scenes()),
    ):
        _require(any(finds(subject, confidence, one) for one in scenes), f"did not find any {subject}")


def try_witness(witness: Witness) -> None:
    person, cat = witness.look_at([samples.person(), samples.cat()])
    _require(person.person > 0.5, "did not see a person")
    _require(cat.animal > 0.5, "did not see that a cat is an animal")


def try_sight(model: SightModel) -> None:
    cat, mallard = Candidate("Domestic Cat", "Felis catus"), Candidate("Mallard", "Anas platyrhynchos")
    (impression,) = model.classify([samples.cat()], [cat, mallard])
    _require(impression.scores.get(cat.name, 0) > 0.5, "did not recognise a cat")


def try_listener(listener: Listener) -> None:
    voices = (Sound.VOICE, Sound.VOICE_ACTIVITY)
    heard = [event for event in listener.listen(samples.babble(4)) if event.sound in voices]
    _require(any(event.confidence >= 0.5 for event in heard), "did not hear a voice")


def try_birdsong(model: BirdsongModel) -> None:
    heard = model.identify(samples.breeze(model.window_s))
    _require(all(confidence < 0.8 for confidence in heard.values()), "heard a bird in plain noise")
    expected = {species.name for species in model.expected_at(*LONDON, None)}
    _require("European Robin" in expected and "Blue Jay" not in expected, "put the wrong birds in London")


TRIALS: dict[Kind, Callable[[Any], None]] = {
    Kind.DETECTOR: try_detector,
    Kind.WITNESS: try_witness,
    Kind.SIGHT: try_sight,
    Kind.SOUND: try_listener,
    Kind.BIRDSONG: try_birdsong,
}
