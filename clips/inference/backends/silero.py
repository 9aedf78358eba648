"""Finds faint speech, which a general sound classifier scores too low."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import ndimage, signal

from clips.editing.findings import SCORE_FLOOR, Sound, SoundEvent
from clips.editing.spans import Span
from clips.inference.backends import steady_noise
from clips.inference.backends.network import onnx_session
from clips.inference.catalogue import SILERO_MODEL

RATE = 16_000
FRAME, CONTEXT = 512, 64
FRAMES_IN_EVENT = 8
# The model's state makes it miss speech after a long wait, so a second pass resets it every 4 s.
FRAMES_REMEMBERED = 125
# Just after a reset it takes any sound's start for speech, so each run begins this much earlier.
SETTLING_FRAMES = 16
# Taking the noise out finds distant speech, but also leaves warbles that pass for it. So it counts for less,
# and at the default settings only prolongs a voice that has been found.
DENOISED_WEIGHT, DENOISED_MOST, LEAST_GAIN = 0.75, 0.24, 0.15


def to_16_khz(sound: np.ndarray) -> np.ndarray:
    return signal.resample_poly(sound, 1, 3).astype(np.float32)


def voice_band(
    sound: np.ndarray, *, denoise: bool = False, level_out: Callable[[np.ndarray], np.ndarray] | None = None
) -> np.ndarray:
    """Flatten steady noise and turn down birds, so that a faint voice stands out."""
    shape = {"nperseg": FRAME, "noverlap": FRAME * 3 // 4 if denoise else FRAME // 2}
    hertz, _, spectrum = signal.stft(np.pad(sound, (0, FRAME)), RATE, **shape)
    noise = np.median(np.abs(spectrum), axis=1, keepdims=True)
    # The floor keeps a band that the recording lacks from being raised to the others' level.
    spectrum /= noise + 1e-3 * noise.max() + 1e-9
    if level_out:
        spectrum = level_out(spectrum)
    if denoise:
        spectrum *= np.clip(1 - 1 / smoothed_power(spectrum).clip(1e-6), LEAST_GAIN, 1)
    weights = (hertz > (80 if denoise else 120)) / np.hypot(1, hertz / 800)
    flattened = signal.istft(spectrum * weights[:, None], **shape)[1][: len(sound)]
    return (0.05 * flattened / (flattened.std() + 1e-9)).astype(np.float32)


def smoothed_power(spectrum: np.ndarray, bins_and_hops: tuple[int, int] = (3, 7)) -> np.ndarray:
    """It is 1 for noise whose median magnitude is 1."""
    return ndimage.uniform_filter(np.abs(spectrum) ** 2, bins_and_hops) * np.log(2)


def voice_events(scores: np.ndarray) -> list[SoundEvent]:
    """Turns a score for each frame into an event for each few frames."""
    peaks = np.maximum.reduceat(scores, np.arange(0, len(scores), FRAMES_IN_EVENT))
    step_s = FRAMES_IN_EVENT * FRAME / RATE
    return [
        SoundEvent(Sound.VOICE_ACTIVITY, Span(index * step_s, (index + 1) * step_s), float(peak))
        for index, peak in enumerate(peaks)
        if peak >= SCORE_FLOOR
    ]


class VoiceDetector:
    def __init__(self, folder: Path) -> None:
        self._session = onnx_session(folder / SILERO_MODEL.name, threads=1)

    def listen(self, sound_16k: np.ndarray) -> list[SoundEvent]:
        """Voices, and the steady noise under which it could not have heard one."""
        plain = self.speech(sound_16k, remembered=len(sound_16k))
        flattened = self.speech(voice_band(sound_16k), FRAMES_REMEMBERED)
        denoised = self.speech(voice_band(sound_16k, denoise=True), FRAMES_REMEMBERED)
        scores = np.max([plain, flattened, (DENOISED_WEIGHT * denoised).clip(max=DENOISED_MOST)], axis=0)
        return steady_noise.listen(sound_16k, RATE) + voice_events(scores)

    def speech(self, sound: np.ndarray, remembered: int, shift: int = 0) -> np.ndarray:
        """A score for each frame. The model is reset every `remembered` frames, but `shift` frames early."""
        lead = CONTEXT + (SETTLING_FRAMES + shift) * FRAME
        padded = np.pad(np.pad(sound, (lead, 0), "reflect"), (0, -len(sound) % FRAME))
        frames = np.lib.stride_tricks.sliding_window_view(padded, CONTEXT + FRAME)[::FRAME].copy()
        blank = np.zeros((1, 1, 128), np.float32)
        scores = []
        for start in range(0, len(frames) - SETTLING_FRAMES, remembered):
            run = frames[start : start + SETTLING_FRAMES + remembered]
            probabilities = self._session.run(None, {"input": run, "h": blank, "c": blank})[0]
            scores.append(probabilities[SETTLING_FRAMES:])
        return np.concatenate(scores)[shift:]
