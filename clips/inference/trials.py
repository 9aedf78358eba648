"""A model is accepted only after it gives the right answer on a known input."""

from collections.abc import Callable
from typing import Any

import cv2

from clips.editing.findings import Sound, Subject
from clips.editing.tuning import Tuning
from clips.errors import ModelUnavailable
from clips.inference import samples
from clips.inference.catalogue import Kind
from clips.inference.protocols import BirdsongModel, Candidate, Detector, Listener, SightModel

LONDON = (51.5, -0.1)


def _require(passed: bool, failure: str) -> None:
    if not passed:
        raise ModelUnavailable(f"in its trial it {failure}")


def try_detector(detector: Detector) -> None:
    defaults = Tuning()
    for image, subject, confidence, name in (
        (samples.cat(), Subject.ANIMAL, defaults.animal_confidence, "cat"),
        (samples.person(), Subject.PERSON, defaults.person_confidence, "person"),
    ):
        (found,) = detector.detect([cv2.resize(image, detector.input_size((image.shape[1], image.shape[0])))])
        _require(
            any(one.subject == subject and one.confidence >= confidence for one in found),
            f"did not find a {name}",
        )


def try_sight(model: SightModel) -> None:
    cat, mallard = Candidate("Domestic Cat", "Felis catus"), Candidate("Mallard", "Anas platyrhynchos")
    ((scores, _),) = model.classify([samples.cat()], [cat, mallard])
    _require(scores.get(cat.name, 0) > 0.5, "did not recognise a cat")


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
    Kind.SIGHT: try_sight,
    Kind.SOUND: try_listener,
    Kind.BIRDSONG: try_birdsong,
}
