"""Known inputs that need no download: scikit-image's public-domain photos, and a synthetic voice."""

from collections.abc import Iterator

import cv2
import numpy as np
import scipy
from skimage import data

from clips.media.pcm import RATE

# The three resonances of each of five vowels.
VOWELS_HZ = [(730, 1090, 2440), (270, 2290, 3010), (530, 1840, 2480), (300, 870, 2240), (570, 840, 2410)]
SYLLABLE_S = 0.22
SCENE_SIZE = (960, 540)


def cat() -> np.ndarray:
    return data.chelsea()


def cats() -> list[np.ndarray]:
    """In colour, and as in infrared."""
    return [cat(), _in_rgb(cv2.cvtColor(cat(), cv2.COLOR_RGB2GRAY))]


def person() -> np.ndarray:
    return data.astronaut()


def grass() -> np.ndarray:
    return _in_rgb(data.grass())


def lawn(size: tuple[int, int]) -> np.ndarray:
    green = np.array([0.55, 0.85, 0.4])
    return (cv2.resize(grass(), size, interpolation=cv2.INTER_AREA) * green).astype(np.uint8)


def animal_scenes() -> Iterator[np.ndarray]:
    """A whole animal on grass, at a few sizes, as a trail camera would see it. Then a close-up."""
    outline = ~data.horse()
    for share in (0.4, 0.25, 0.6):
        yield _on_lawn(cv2.resize(cat()[10:80, 130:330], outline.shape[::-1]), outline, share)
    yield cat()


def person_scenes() -> Iterator[np.ndarray]:
    """A man on grass, at a few sizes. Then a portrait."""
    photo = data.camera()[50:, :340]
    outline = scipy.ndimage.binary_fill_holes(scipy.ndimage.binary_closing(photo < 90, iterations=4))
    for share in (0.5, 0.3, 0.7):
        yield _on_lawn(_in_rgb(photo), outline, share)
    yield person()


def _on_lawn(photo: np.ndarray, outline: np.ndarray, share_of_height: float) -> np.ndarray:
    scene = cv2.GaussianBlur(lawn(SCENE_SIZE), (0, 0), 1)
    height = round(share_of_height * SCENE_SIZE[1])
    width = photo.shape[1] * height // photo.shape[0]
    subject, cover = (
        cv2.resize(picture.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
        for picture in (photo, outline)
    )
    top, left = (SCENE_SIZE[1] - height) * 2 // 3, (SCENE_SIZE[0] - width) // 2
    behind = scene[top : top + height, left : left + width]
    behind[:] = cover[..., None] * subject + (1 - cover[..., None]) * behind
    return scene


def assorted() -> list[np.ndarray]:
    return [person(), cat(), data.coffee(), data.rocket(), _in_rgb(data.camera()), grass()]


def _in_rgb(grey: np.ndarray) -> np.ndarray:
    return np.repeat(grey[..., None], 3, axis=2)


def babble(seconds: float) -> np.ndarray:
    """Nonsense syllables, made as a mouth makes them: a buzz through moving resonances."""
    random = np.random.default_rng(1)
    time_s = np.arange(round(seconds * RATE)) / RATE
    syllables = np.arange(0, seconds + SYLLABLE_S, SYLLABLE_S)
    pitch_hz = np.interp(time_s, syllables, random.uniform(105, 150, len(syllables)))
    buzz = scipy.signal.sawtooth(2 * np.pi * np.cumsum(pitch_hz) / RATE) + random.normal(0, 0.02, len(time_s))
    vowels = np.array(VOWELS_HZ)[random.integers(len(VOWELS_HZ), size=len(syllables))]

    step = RATE // 200
    for formant in vowels.T:
        state = np.zeros(2)
        for start in range(0, len(buzz), step):
            angle = 2 * np.pi * np.interp(time_s[start], syllables, formant) / RATE
            poles = [1, -2 * 0.994 * np.cos(angle), 0.994**2]
            part = buzz[start : start + step]
            part[:], state = scipy.signal.lfilter([sum(poles)], poles, part, zi=state)
    voice = buzz * (0.1 + np.abs(np.cos(np.pi * time_s / SYLLABLE_S)))
    return (0.3 * voice / np.abs(voice).max()).astype(np.float32)


def breeze(seconds: float) -> np.ndarray:
    noise = scipy.signal.lfilter([1], [1, -0.95], np.random.default_rng(2).normal(size=round(seconds * RATE)))
    return (0.005 * noise / noise.std()).astype(np.float32)
