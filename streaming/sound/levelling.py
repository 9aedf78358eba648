"""Adds as much of a bed as a track lacks of the target loudness, second by second."""

from functools import cache

import numpy as np
import scipy

from clips.audio.mixer import AMBIENCE_LOOP, BLOCK, ambience_loop
from clips.media.pcm import RATE, Pcm
from streaming.sound import loudness
from streaming.sound.beds import Bed
from streaming.sound.loudness import K_WEIGHTING, STEP, TARGET_POWER

# A meter leaves out whatever is 10 dB under the rest, so the lulls are kept above this share of the target.
LULLS = 0.15
# Two tracks' beds do not match where they meet, and would click.
EDGE = RATE // 20


def add_bed(track: Pcm, bed: Bed, start: int = 0, *, is_loop: bool = False) -> None:
    """The bed plays from sample `start` of its loop. A track that `is_loop` gets no fade at its ends."""
    own = loudness.powers(track)
    lull = (LULLS * TARGET_POWER - scipy.ndimage.minimum_filter1d(own, loudness.SMOOTHED_OVER)).clip(0)
    lacking = np.maximum(TARGET_POWER - loudness.smoothed(own), loudness.smoothed(lull))
    if bed.loop and (its_own := loudness.powers(bed.loop)).mean():
        # The breeze fills the recording's own lulls, and whatever it may not be raised to.
        share = 1 if np.percentile(its_own, 10) > LULLS * its_own.mean() else 1 - LULLS
        power = np.minimum(share * lacking, its_own.mean() * 10 ** (loudness.most_gain_db(bed.loop) / 10))
        _add(track, bed.loop.read(0, len(bed.loop)), start, np.sqrt(power / its_own.mean()), EDGE)
        lacking = (lacking - power).clip(0)
    if is_loop:
        _add(track, _breeze(len(track)), 0, np.sqrt(lacking), 1)
    else:
        _add(track, _breeze(AMBIENCE_LOOP), start, np.sqrt(lacking), EDGE)


def _add(track: Pcm, loop: np.ndarray, start: int, gains: np.ndarray, edge: int) -> None:
    total, middles = len(track), (np.arange(len(gains)) + 0.5) * STEP
    for at in range(0, total, BLOCK):
        places = np.arange(at, min(at + BLOCK, total))
        gain = np.interp(places, middles, gains) * (np.minimum(places + 1, total - places) / edge).clip(0, 1)
        track.add(at, loop.take(start + places, axis=0, mode="wrap") * gain[:, None])


@cache
def _breeze(samples: int) -> np.ndarray:
    """With a weighted power of 1."""
    breeze = ambience_loop(samples)
    weighted = scipy.signal.sosfilt(K_WEIGHTING, breeze, axis=0)
    return breeze / np.sqrt(np.square(weighted).sum(axis=1).mean()).astype(np.float32)
