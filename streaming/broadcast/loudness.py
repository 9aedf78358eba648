"""One fixed gain for each clip, which evens out the channel without lifting hiss."""

import numpy as np

from clips.audio.listening import GAIN_WINDOW_S, LISTENING_DB, levels_db
from clips.media.pcm import Pcm, samples_in

HISS_CEILING_DB = -50.0
PEAK_CEILING_DB = -1.0
MOST_LIFT_DB = 12.0


def gain_db(pcm: Pcm) -> float:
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
