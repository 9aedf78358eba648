"""Finds the steady noise, such as rain or crickets, under which a faint voice could pass unheard."""

import numpy as np
from scipy import ndimage, signal

from clips.editing.findings import Sound, SoundEvent
from clips.editing.spans import Span

FRAME, FRAMES_IN_STEP, BINS_IN_BAND = 512, 32, 4
# About three seconds each way. Birdsong leaves each band quiet for a part of that, and rain does not.
STEPS_AROUND, QUIET_PERCENTILE = 13, 25
# Rumble below this hides no speech.
LOWEST_HZ = 150
# Noise hides speech once its steady part has been this share of the whole sound for a few steps.
HIDES_SPEECH, FEWEST_STEPS = 0.33, 3
# It goes on hiding speech, before and after that, for as long as the share is above this.
STILL_HIDES = 0.15


def listen(sound: np.ndarray, rate: int) -> list[SoundEvent]:
    hertz, _, spectrum = signal.stft(np.pad(sound, (0, max(0, FRAME - len(sound)))), rate, nperseg=FRAME)
    starts = np.arange(0, spectrum.shape[1], FRAMES_IN_STEP)
    power = np.add.reduceat(np.abs(spectrum) ** 2, starts, axis=1) / np.diff([*starts, spectrum.shape[1]])
    bands = np.add.reduceat(power, np.arange(np.searchsorted(hertz, LOWEST_HZ), len(hertz), BINS_IN_BAND))
    steady = ndimage.percentile_filter(bands, QUIET_PERCENTILE, (1, STEPS_AROUND)).sum(axis=0)
    usual = ndimage.median_filter(power.sum(axis=0), STEPS_AROUND)
    surely = ndimage.binary_opening(steady > HIDES_SPEECH * usual, np.ones(min(FEWEST_STEPS, len(steady))))
    hiding = ndimage.binary_propagation(surely, mask=steady > STILL_HIDES * usual)
    step = Span(0, FRAMES_IN_STEP * FRAME / 2 / rate)
    return [
        SoundEvent(Sound.STEADY_NOISE, step.shifted(index * step.length), 1.0)
        for index in np.flatnonzero(hiding).tolist()
    ]
