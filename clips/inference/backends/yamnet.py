from pathlib import Path

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d

from clips.editing.findings import SCORE_FLOOR, Sound, SoundEvent
from clips.editing.spans import Span
from clips.inference.backends import silero
from clips.inference.backends.litert import LiteModel
from clips.inference.catalogue import YAMNET_MODEL, ModelSpec

# The windows last a second and overlap, so that any real sound fills several.
HOP = silero.RATE // 4
# A phrase of birdsong can pass for music, and a gust for a car. But those go on for this many windows.
LASTING = {Sound.MUSIC: 9, Sound.VEHICLE: 3}
# An owl can pass for a faint voice in one window, so a score below this must hold in the next window too.
STANDS_ALONE = 0.3
# A score that does not hold is halved, and capped at this. That counts only in a clip with a voice or person.
UNCONFIRMED = 0.09
WHISTLING = 35
# Wild animals, birds and canids. A scream or whistle is ignored if one of these scores as high within 0.5 s.
SCREAMERS, SCREAMER_WINDOWS = [103, *range(106, 118)], 5
GUNFIRE = [420, 421, 422]
# Numbers in AudioSet's class list, which is zipped inside the model file.
CLASSES = {
    # Speech, shouts, whispers, laughter, crying, singing, coughs and crowds; but not Bellow, Whoop,
    # Whimper or Wail, which are how it hears deer, foxes and owls.
    Sound.VOICE: [*range(7), 9, 10, *range(12, 21), *range(24, 33), 42, 43, 44, 61, *range(63, 67), 249, 250],
    Sound.SCREAM: [11],
    Sound.DOG: [*range(69, 76), 117],
    Sound.AIRCRAFT: list(range(329, 335)),
    # Starts at the parent class Vehicle, which gets most of an aircraft's or a motorbike's score.
    Sound.VEHICLE: [294, *range(298, 329), 337, 338, *range(342, 348), 390, 391],
    Sound.POWER_TOOL: [339, 340, 341, 412, 414, 415, 417, 418, 419],
    Sound.MUSIC: [*range(132, 277), 518, 519],
}


class YamnetListener:
    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        self._model = LiteModel(folder / YAMNET_MODEL.name)
        self._voices = silero.VoiceDetector(folder)

    def listen(self, sound: np.ndarray) -> list[SoundEvent]:
        sound = silero.to_16_khz(sound)
        plain = self._classify(sound)
        scores = {kind: plain[:, classes].max(axis=1) for kind, classes in CLASSES.items()}
        faint_voices = self._classify(silero.voice_band(sound))[:, CLASSES[Sound.VOICE]].max(axis=1)
        animals = maximum_filter1d(plain[:, SCREAMERS].max(axis=1), SCREAMER_WINDOWS)
        cries = plain[:, WHISTLING], scores[Sound.SCREAM]
        whistles, screams = (heard * (heard > animals) for heard in cries)
        scores[Sound.VOICE] = _confirmed(np.max([scores[Sound.VOICE], faint_voices, whistles], axis=0))
        scores[Sound.SCREAM] = _confirmed(screams)
        # An aircraft's score is spread over its classes, and a close rotor is half taken for gunfire.
        # So is a woodpecker, so gunfire only backs up the others.
        aircraft = plain[:, CLASSES[Sound.AIRCRAFT]].sum(axis=1)
        gunfire = plain[:, GUNFIRE].max(axis=1)
        scores[Sound.AIRCRAFT] = np.minimum(1, aircraft + np.minimum(2 * aircraft, gunfire))
        scores |= {kind: grey_opening(scores[kind], windows) for kind, windows in LASTING.items()}
        window = Span(0, self._model.input_length / silero.RATE)
        return self._voices.listen(sound) + [
            SoundEvent(kind, window.shifted(start / silero.RATE), float(score))
            for kind, series in scores.items()
            for start, score in zip(self._starts(sound), series, strict=True)
            if score >= SCORE_FLOOR
        ]

    def _starts(self, sound: np.ndarray) -> list[int]:
        """The last window ends with the sound, since it takes a sound that is cut off for speech."""
        last = max(0, len(sound) - self._model.input_length)
        return [*range(0, last, HOP), last]

    def _classify(self, sound: np.ndarray) -> np.ndarray:
        length = self._model.input_length
        return np.array([self._model(sound[start : start + length]) for start in self._starts(sound)])


def _confirmed(scores: np.ndarray) -> np.ndarray:
    alone = np.where(scores > STANDS_ALONE, scores, np.minimum(scores / 2, UNCONFIRMED))
    return np.maximum(alone, grey_opening(scores, 2))
