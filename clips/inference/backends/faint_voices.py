"""A closer search for faint voices with Silero alone, for where YAMNet is missing.

It finds whispers and distant speech that Silero's usual passes miss, at the price of more false alarms.
"""

import numpy as np
from scipy import ndimage, signal

from clips.editing import spans
from clips.editing.findings import Sound, SoundEvent
from clips.inference.backends import silero

# The background is measured in steps of about 0.1 s, in bands this wide, and followed over about 1.5 s.
# That is slower than a syllable, but quick enough to follow a gust or a passing car.
HOPS_IN_STEP, BINS_IN_BAND, STEPS_AROUND = 12, 32, 15
# A lull is raised by no more than this in power, or silence would be raised to the level of the rest.
MOST_RAISED = 3.3
# Nothing stays more than this far above the background in power, so that a loud bird does not drown a voice.
MOST_ABOVE = 10
# Silero is best on low voices, so it also listens to the sound slowed down. These are the lengths, in fifths.
LENGTHS = (5, 6)
# What Silero hears in noise depends on when its memory was last reset, and what it hears in speech does not.
# So it listens four times, with the resets moved by this many frames.
RESET_SHIFTS = (0, 31, 62, 93)
# Scores are averaged over half a second, which is about a word.
FRAMES_AVERAGED = 16
# A score that all four runs agree on counts for this much more. It never counts as a clear voice, so its
# surroundings are searched too.
AGREED_WEIGHT, AGREED_MOST = 2.5, 0.85
# From this mean score on, a voice and the noise cannot be told apart, here or for this long each way.
DOUBTFUL, DOUBTFUL_FOR_S = 0.08, 5.5


def listen(detector: silero.VoiceDetector, sound_16k: np.ndarray) -> list[SoundEvent]:
    """Faint voices, and the low noise in which a still fainter one may lie."""
    agreed, mean = np.max([_scores(detector, sound_16k, fifths) for fifths in LENGTHS], axis=0)
    doubts = [event.span for event in silero.voice_events(mean) if event.confidence >= DOUBTFUL]
    return silero.voice_events((AGREED_WEIGHT * agreed).clip(max=AGREED_MOST)) + [
        SoundEvent(Sound.LOW_NOISE, span, 1.0) for span in spans.pad(doubts, DOUBTFUL_FOR_S, DOUBTFUL_FOR_S)
    ]


def _scores(detector: silero.VoiceDetector, sound: np.ndarray, fifths: int) -> np.ndarray:
    """For each frame of `sound`, the lowest score of the four runs, and their mean."""
    lifted = silero.voice_band(signal.resample_poly(sound, fifths, 5), denoise=True, level_out=_levelled)
    runs = np.array([detector.speech(lifted, silero.FRAMES_REMEMBERED, shift) for shift in RESET_SHIFTS])
    frames = np.arange(0, len(sound), silero.FRAME) * fifths // 5 // silero.FRAME
    return ndimage.uniform_filter1d([runs.min(axis=0)[frames], runs.mean(axis=0)[frames]], FRAMES_AVERAGED)


def _levelled(spectrum: np.ndarray) -> np.ndarray:
    spectrum = _without_swells(spectrum)
    return spectrum / np.sqrt(np.maximum(1, silero.smoothed_power(spectrum) / MOST_ABOVE))


def _without_swells(spectrum: np.ndarray) -> np.ndarray:
    """Evens out a background that rises and falls, which one level for the whole recording cannot."""
    power = silero.smoothed_power(spectrum, (BINS_IN_BAND, HOPS_IN_STEP))
    steps = ndimage.median_filter(power[:, ::HOPS_IN_STEP], (1, STEPS_AROUND))
    background = ndimage.uniform_filter1d(steps.repeat(HOPS_IN_STEP, axis=1), HOPS_IN_STEP)
    return spectrum / np.sqrt(background[:, : spectrum.shape[1]].clip(1 / MOST_RAISED))
