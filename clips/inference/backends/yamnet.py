from pathlib import Path

import numpy as np
from scipy.ndimage import grey_opening

from clips.editing.findings import SCORE_FLOOR, Sound, SoundEvent
from clips.editing.spans import Span
from clips.inference.backends import silero
from clips.inference.backends.litert import LiteModel
from clips.inference.catalogue import YAMNET_MODEL, ModelSpec

HOP = silero.RATE // 2
MUSIC_WINDOWS = 5
GUNFIRE = [420, 421, 422]
# Numbers in AudioSet's class list, which is zipped inside the model file.
CLASSES = {
    # Speech, shouts, whispers, laughter, crying, singing, coughs and crowds; but not Bellow, Whoop,
    # Screaming, Whimper, Wail or Whistling, which are how it hears deer, foxes, owls and songbirds.
    Sound.VOICE: [*range(7), 9, 10, *range(12, 21), *range(24, 33), 42, 43, 44, 61, *range(63, 67), 249, 250],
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
        scores[Sound.VOICE] = np.maximum(scores[Sound.VOICE], faint_voices)
        # An aircraft's score is spread over its classes, and a close rotor is half taken for gunfire.
        # So is a woodpecker, so gunfire only backs up the others.
        aircraft = plain[:, CLASSES[Sound.AIRCRAFT]].sum(axis=1)
        gunfire = plain[:, GUNFIRE].max(axis=1)
        scores[Sound.AIRCRAFT] = np.minimum(1, aircraft + np.minimum(2 * aircraft, gunfire))
        # A phrase of birdsong can pass for music, but music goes on.
        scores[Sound.MUSIC] = grey_opening(scores[Sound.MUSIC], MUSIC_WINDOWS)

        window = Span(0, self._model.input_length / silero.RATE)
        return self._voices.listen(sound) + [
            SoundEvent(kind, window.shifted(index * HOP / silero.RATE), float(score))
            for kind, series in scores.items()
            for index, score in enumerate(series)
            if score >= SCORE_FLOOR
        ]

    def _classify(self, sound: np.ndarray) -> np.ndarray:
        starts = range(0, max(1, len(sound) - HOP // 2), HOP)
        return np.array([self._model(sound[start : start + self._model.input_length]) for start in starts])
