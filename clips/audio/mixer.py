"""Mixes an edit list's pieces of sound into one track."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from clips.editing.edit_list import AMBIENCE, SoundPiece
from clips.editing.soundtrack import AMBIENCE_DB
from clips.media.pcm import CHANNELS, RATE, Pcm, samples_in

Reader = Callable[[int, int], np.ndarray]

BLOCK = 10 * RATE
EDGE_FADE = RATE // 200
AMBIENCE_LOOP = 20 * RATE


def mix(pieces: Sequence[SoundPiece], origins: Mapping[str, Pcm], crossfade_s: float, path: Path) -> Pcm:
    total = samples_in(pieces[-1].cut.end)
    track = Pcm.silence(path, total)
    reach = samples_in(crossfade_s / 2)
    for piece in pieces:
        read = read_ambience if piece.origin == AMBIENCE else origins[piece.origin].read
        start, end = map(samples_in, piece.cut)
        stop = min(total, end + reach)
        for at in range(max(0, start - reach), stop, BLOCK) if end > start else ():
            places = np.arange(at, min(at + BLOCK, stop))
            # A crossfade needs sound beyond the piece's ends. It is the piece's own, mirrored, because
            # what really comes next is unwanted or cut.
            inside = _mirrored(places - start, end - start)
            first = int(inside.min())
            samples = read(samples_in(piece.origin_start_s) + first, int(inside.max()) - first + 1)
            rise = (places - start + reach) / (2 * reach) if start else places / EDGE_FADE
            fall = (end + reach - places) / (2 * reach) if end < total else (total - places) / EDGE_FADE
            gain = equal_power(rise) * equal_power(fall) * 10 ** (piece.gain_db / 20)
            track.add(at, samples[inside - first] * gain[:, None])
    return track


def excerpt(source: Pcm, samples: range, fade_s: float, path: Path, gain_db: float = 0.0) -> Pcm:
    """A part of some published sound, faded in and out."""
    track = Pcm.silence(path, len(samples))
    for at in range(0, len(samples), BLOCK):
        places = np.arange(at, min(at + BLOCK, len(samples)))
        fade = (np.minimum(places, len(samples) - 1 - places) / samples_in(fade_s)).clip(0, 1)
        track.add(at, source.read(samples.start + at, len(places)) * fade[:, None] * 10 ** (gain_db / 20))
    return track


def equal_power(share: np.ndarray) -> np.ndarray:
    return np.sin(share.clip(0, 1) * np.pi / 2)


def read_ambience(start: int, count: int) -> np.ndarray:
    return ambience_loop(AMBIENCE_LOOP).take(np.arange(start, start + count), axis=0, mode="wrap")


@cache
def ambience_loop(samples: int) -> np.ndarray:
    """A soft breeze. Shaped as a spectrum, it ends where it begins."""
    hertz = np.fft.rfftfreq(samples, 1 / RATE)[:, None]
    shape = (hertz / (hertz + 120)) ** 2 / np.hypot(1, hertz / 350) / np.hypot(1, hertz / 6000)
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, (len(hertz), CHANNELS))
    noise = np.fft.irfft(shape * np.exp(1j * phases), samples, axis=0)
    turn = np.linspace(0, 2 * np.pi, samples, endpoint=False)[:, None]
    noise *= 1 + 0.15 * np.sin(2 * turn) + 0.1 * np.sin(5 * turn)
    return (noise / noise.std() * 10 ** (AMBIENCE_DB / 20)).astype(np.float32)


def _mirrored(offsets: np.ndarray, length: int) -> np.ndarray:
    folded = offsets % (2 * length)
    return np.minimum(folded, 2 * length - 1 - folded)
