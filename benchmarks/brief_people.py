"""How often a person who is pasted into real footage for 0.2 s is handed to the detector by the search.

usage: python -m benchmarks.brief_people VIDEO...

This measures the choice of frames alone. Whether the detector then knows the person is its own matter.
"""

import copy
import sys
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from clips.detection.change import ChangeWatcher, thumbnail_size
from clips.inference import samples
from clips.media.converter import Converter
from clips.media.frames import read_frames
from clips.media.probe import probe

HEIGHTS = (0.5, 0.2, 0.1)
TRIALS, BRIEF_S, MOST_FRAMES = 100, 0.2, 400


def is_checked(watcher, thumbnail, span):
    if reason := watcher.reason_to_check(thumbnail, *span):
        watcher.checked(thumbnail, span.start)
    return bool(reason)


def measure(path):
    media, random = probe(path), np.random.default_rng(0)
    converter, (width, height) = Converter(media), thumbnail_size(media.size)
    frames = [
        (converter.upright_rgb(one, (width, height)), one.span)
        for one in islice(read_frames(path, media), MOST_FRAMES)
    ]
    watcher, states, calls = ChangeWatcher(4), [], 0
    for frame in frames:
        states.append(copy.copy(watcher))
        calls += is_checked(watcher, *frame)

    count, shares = max(1, round(BRIEF_S * media.frame_rate)), []
    for share in HEIGHTS:
        tall = round(height * share)
        person, caught = (
            cv2.resize(samples.person()[:, 30:360], (tall // 2, tall), interpolation=cv2.INTER_AREA),
            0,
        )
        for _ in range(TRIALS):
            at, x, y = (
                random.integers(most) for most in (len(frames) - count, width - tall // 2, height - tall)
            )
            watcher, seen = copy.copy(states[at]), False
            for thumbnail, span in frames[at : at + count]:
                pasted = thumbnail.copy()
                pasted[y : y + tall, x : x + tall // 2] = person
                seen |= is_checked(watcher, pasted, span)
            caught += seen
        shares.append(f"{caught / TRIALS:.0%}")
    print(f"| `{path.name}` | {calls / frames[-1][1].end:.1f} | {' | '.join(shares)} |")


if __name__ == "__main__":
    print(f"| Footage | Checks a second | {' | '.join(f'{share:.0%} of the height' for share in HEIGHTS)} |")
    print("|---|---|---|---|---|")
    for name in sys.argv[1:]:
        measure(Path(name))
