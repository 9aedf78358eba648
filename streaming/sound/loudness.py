"""Measures loudness, and gives each clip one fixed gain, which evens it out without lifting hiss."""

import numpy as np
import scipy

from clips.audio.listening import GAIN_WINDOW_S, LISTENING_DB, levels_db
from clips.media.pcm import RATE, Pcm, samples_in

# A quiet clip is turned up no further than would bring its hiss to this level.
HISS_CEILING_DB = -50.0
PEAK_CEILING_DB = -1.0
MOST_LIFT_DB, MOST_BED_LIFT_DB = 12.0, 30.0
# The usual loudness of television.
TARGET_LUFS = -24.0
TARGET_POWER = 10 ** ((TARGET_LUFS + 0.691) / 10)
# The ear's weighting at 48 kHz, from ITU-R BS.1770.
K_WEIGHTING = np.array(
    [
        [1.53512485958697, -2.69169618940638, 1.19839281085285, 1, -1.69065929318241, 0.73248077421585],
        [1, -2, 1, 1, -1.99004745483398, 0.99007225036621],
    ]
)
STEP, SMOOTHED_OVER = RATE // 2, 16


def powers(pcm: Pcm) -> np.ndarray:
    """The weighted power of each STEP, summed over both channels."""
    state, found = np.zeros((2, 2, 2)), [np.zeros(0)]
    for start in range(0, len(pcm), 20 * STEP):
        stereo = pcm.read(start, min(20 * STEP, len(pcm) - start))
        weighted, state = scipy.signal.sosfilt(K_WEIGHTING, stereo, axis=0, zi=state)
        starts = np.arange(0, len(stereo), STEP)
        energies = np.add.reduceat(np.square(weighted).sum(axis=1), starts)
        found.append(energies / np.diff([*starts, len(stereo)]))
    return np.concatenate(found)


def smoothed(power: np.ndarray) -> np.ndarray:
    return scipy.ndimage.uniform_filter1d(power, SMOOTHED_OVER, mode="reflect").clip(0)


def gain_db(pcm: Pcm) -> float:
    """Birdsong is louder to the ear than its level says, so it may have to come down further."""
    loud = np.percentile(smoothed(powers(pcm)), 90) + 1e-12
    return min(_gain_by_level_db(pcm), float(10 * np.log10(TARGET_POWER / loud)))


def most_gain_db(pcm: Pcm) -> float:
    """With more, some of it would be louder than it was when it was checked for voices."""
    stereo, window = pcm.read(0, len(pcm)), min(len(pcm), samples_in(GAIN_WINDOW_S))
    loudest = scipy.ndimage.uniform_filter1d(np.square(stereo, dtype=np.float64), window, axis=0).max()
    return float(np.clip(LISTENING_DB - 10 * np.log10(loudest + 1e-12), 0, MOST_BED_LIFT_DB))


def _gain_by_level_db(pcm: Pcm) -> float:
    window = samples_in(GAIN_WINDOW_S)
    levels, quiet, peak = [], [], 1e-6
    for start in range(0, len(pcm), window):
        stereo = pcm.read(start, min(window, len(pcm) - start))
        levels.append(levels_db(stereo, GAIN_WINDOW_S)[0])
        quiet.append(np.median(levels_db(stereo, 0.1)))
        peak = max(peak, float(np.abs(stereo).max()))
    too_loud_db = float(np.percentile(levels, 90)) - LISTENING_DB
    if too_loud_db > 0:
        return -too_loud_db
    # No part may end up louder than it was when it was checked for voices.
    room = (
        LISTENING_DB - max(levels),
        HISS_CEILING_DB - np.percentile(quiet, 10),
        PEAK_CEILING_DB - 20 * np.log10(peak),
    )
    return float(np.clip(min(room), 0, MOST_LIFT_DB))
