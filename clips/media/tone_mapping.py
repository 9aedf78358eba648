"""Brings HDR pictures down to ordinary ones. Left as they are, they look flat and grey."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

# Transfer functions by their number in a stream (ITU-T H.273).
PQ, HLG = 16, 18
# In nits. The first is where HDR puts a white sheet of paper (ITU-R BT.2408).
WHITE, HLG_PEAK, PQ_PEAK = 203, 1000, 10_000
# Light above this share of white is compressed, so that highlights keep their detail.
KNEE = 0.75
DISPLAY_GAMMA = 2.4
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
# Light is held as 16-bit numbers, up to this many times white.
BRIGHTEST, LEVELS = 4, 65536


def to_sdr(rgb48: np.ndarray, transfer: int) -> np.ndarray:
    """From 16-bit BT.2020 RGB to 8-bit BT.709 RGB."""
    return _to_signal().take(cv2.transform(_to_light(transfer).take(rgb48), BT2020_TO_BT709))


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    scene = np.where(
        signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    )
    return HLG_PEAK * scene**1.2


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    power = signal ** (1 / 78.84375)
    share = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
    return PQ_PEAK * share ** (1 / 0.1593017578125)


NITS: dict[int, Callable[[np.ndarray], np.ndarray]] = {HLG: _hlg_nits, PQ: _pq_nits}


@cache
def _to_light(transfer: int) -> np.ndarray:
    light = NITS[transfer](np.linspace(0, 1, LEVELS)) / WHITE
    return (np.minimum(light / BRIGHTEST, 1) * (LEVELS - 1)).round().astype(np.uint16)


@cache
def _to_signal() -> np.ndarray:
    light = np.linspace(0, BRIGHTEST, LEVELS)
    above = np.maximum(light - KNEE, 0)
    compressed = np.minimum(light, KNEE) + (1 - KNEE) * above / (above + 1 - KNEE)
    return (255 * compressed ** (1 / DISPLAY_GAMMA)).round().astype(np.uint8)
