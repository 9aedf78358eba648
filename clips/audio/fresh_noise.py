"""Makes steady noise afresh, with the same colour and level, so that no voice can be hidden in it.

What stands well out of the noise stays, such as birdsong. A voice as loud as that is heard and replaced.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from clips.editing import spans
from clips.editing.spans import Span
from clips.media.pcm import RATE, Pcm, samples_in

FRAME = 1024
BLOCK = 20 * RATE
# The noise is measured over this long and this wide, which smooths away syllables and a voice's harmonics.
SMOOTH_FRAMES, SMOOTH_BINS = 2 * RATE // (FRAME // 2), 5
CONTEXT = RATE
STANDS_OUT_DB = 12
# It must also be louder than a hidden voice could be at that pitch, against the whole of the noise.
VOICE_HZ, VOICE_DB = (800, 2000), (0, -20)
# Most of a voice lies below this, and most birdsong above it.
LOW_NOISE_HZ = 2000
FADE = RATE // 50


def renew(sound: Pcm, stretches: Sequence[Span], only_low: Sequence[Span]) -> None:
    """Changes `sound` itself. The parts of the stretches that are `only_low` keep their high pitches."""
    _renew_below(RATE / 2, sound, spans.subtract(stretches, only_low))
    _renew_below(LOW_NOISE_HZ, sound, only_low)


def _renew_below(highest_hz: float, sound: Pcm, stretches: Sequence[Span]) -> None:
    """The fades lie outside the stretches."""
    for stretch in stretches:
        start, end = max(0, samples_in(stretch.start) - FADE), min(len(sound), samples_in(stretch.end) + FADE)
        for at in range(start, end, BLOCK):
            places = np.arange(at, min(at + BLOCK, end))
            first, last = max(0, at - CONTEXT), min(len(sound), places[-1] + 1 + CONTEXT)
            old = sound.read(first, max(FRAME, last - first))
            new = _renewed(old, highest_hz, seed=at)
            inside = np.minimum(places - samples_in(stretch.start), samples_in(stretch.end) - places)
            share = (1 + inside / FADE).clip(0, 1)[:, None]
            sound.add(at, (new - old)[places - first] * share)


def _renewed(stereo: np.ndarray, highest_hz: float, seed: int) -> np.ndarray:
    random = np.random.default_rng([seed, len(stereo)])
    is_mono = np.allclose(stereo[:, 0], stereo[:, 1], atol=1e-4)
    channels = [_renewed_channel(side, highest_hz, random) for side in stereo.T[: 1 if is_mono else 2]]
    return np.column_stack([channels[0], channels[-1]])


def _renewed_channel(sound: np.ndarray, highest_hz: float, random: np.random.Generator) -> np.ndarray:
    hertz, _, spectrum = scipy.signal.stft(sound, RATE, nperseg=FRAME)
    power = np.abs(spectrum) ** 2
    # For noise, the mean is the median over ln 2.
    floor = np.median(power, axis=1, keepdims=True) / np.log(2)
    whole = np.median(scipy.ndimage.uniform_filter1d(power.sum(axis=0), SMOOTH_FRAMES // 2))
    voice = whole * 10 ** (np.interp(hertz, VOICE_HZ, VOICE_DB)[:, None] / 10)
    stands_out = power > np.maximum(floor * 10 ** (STANDS_OUT_DB / 10), voice)
    stays = scipy.ndimage.binary_dilation(stands_out, np.ones((3, 3)))
    # A noise that gets louder is followed, but the birds are left out of its level.
    rest = scipy.ndimage.uniform_filter(np.where(stays, floor, power), (SMOOTH_BINS, SMOOTH_FRAMES))
    white = scipy.signal.stft(random.normal(size=len(sound)), nperseg=FRAME)[2]
    noise = white * np.sqrt(rest.clip(0) / np.mean(np.abs(white) ** 2))
    stays[hertz > highest_hz] = True
    return scipy.signal.istft(np.where(stays, spectrum, noise), nperseg=FRAME)[1][: len(sound)]
