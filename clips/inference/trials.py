"""A model is accepted only after it gives the right answer on a known input."""

from collections.abc import Callable, Iterable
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


def try_finder(finder: Detector) -> None:
    _require_to_find(finder, Subject.ANIMAL, Tuning().animal_confidence, samples.animal_scenes())


def try_detector(detector: Detector) -> None:
    try_finder(detector)
    _require_to_find(detector, Subject.PERSON, Tuning().person_confidence, samples.person_scenes())


def _require_to_find(model: Detector, subject: Subject, least: float, scenes: Iterable[np.ndarray]) -> None:
    """Any one of the pictures will do, since a camera-trap model knows nothing of portraits."""
    for scene in scenes:
        image = cv2.resize(scene, model.input_size(scene.shape[1::-1]), interpolation=cv2.INTER_AREA)
        if any(found.subject == subject and found.confidence >= least for found in model.detect([image])[0]):
            return
    raise ModelUnavailable(f"in its trial it did not find any {subject}")


def try_witness(witness: Witness) -> None:
    person, cat = witness.look_at([samples.person(), samples.cat()])
    _require(person.person > 0.5, "did not see a person")
    _require(cat.animal > 0.5, "did not see that a cat is an animal")


def try_sight(model: SightModel) -> None:
    """Any kind of cat will do, by day or by night, since a camera-trap model seldom sees only a face."""
    cat = Candidate("Domestic Cat", "Felis catus").placed(["felidae"])
    seen = model.classify(samples.cats(), [cat, Candidate("Mallard", "Anas platyrhynchos")])
    _require(any(impression.scores.get(cat.name, 0) > 0.5 for impression in seen), "did not recognise a cat")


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
    Kind.FINDER: try_finder,
    Kind.DETECTOR: try_detector,
    Kind.WITNESS: try_witness,
    Kind.SIGHT: try_sight,
    Kind.SOUND: try_listener,
    Kind.BIRDSONG: try_birdsong,
}
