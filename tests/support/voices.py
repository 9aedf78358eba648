"""Recorded speech, made to sound whispered or far away."""

import numpy as np
from scipy import linalg, signal

from tests.support.footage import RATE

FRAME, ORDER = 400, 18  # at 16 kHz


def whispered(speech):
    """The same mouth, found by linear prediction, with breath in place of the voice."""
    speech = signal.lfilter([1, -0.97], 1, signal.resample_poly(speech, 1, 3))
    random, window, breath = np.random.default_rng(0), signal.get_window("hann", FRAME), np.zeros(len(speech))
    for start in range(0, len(speech) - FRAME, FRAME // 2):
        frame = speech[start : start + FRAME] * window
        lags = np.correlate(frame, frame, "full")[FRAME - 1 : FRAME + ORDER] + np.eye(1, ORDER + 1)[0] * 1e-9
        mouth = signal.lfilter(
            [1], [1, *-linalg.solve_toeplitz(lags[:-1], lags[1:])], random.normal(size=FRAME)
        )
        breath[start : start + FRAME] += mouth * window * frame.std() / mouth.std()
    return signal.resample_poly(breath, 3, 1).astype(np.float32)


def distant(speech):
    """With as much echo as direct sound, dying away in 0.8 s, and dulled by the air."""
    time_s = np.arange(round(0.8 * RATE)) / RATE
    echo = np.random.default_rng(0).normal(size=len(time_s)) * 1e-3 ** (time_s / 0.8)
    heard = speech + signal.fftconvolve(speech, echo / np.linalg.norm(echo))[: len(speech)]
    return signal.sosfilt(signal.butter(2, 2500, fs=RATE, output="sos"), heard).astype(np.float32)
