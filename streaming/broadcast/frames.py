"""Reads a broadcast copy, frame by frame."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np

from clips.media.broadcast import Profile, read_pictures
from clips.media.pcm import read_samples
from clips.storage import store


class Frame(NamedTuple):
    picture: bytes
    is_keyframe: bool
    sound: np.ndarray


def read_frames(picture_keys: Sequence[str], sound_key: str, profile: Profile) -> Iterator[Frame]:
    """All its files are opened at the start, so a copy that is remade while it is on air plays to its end."""
    step = profile.samples_per_frame
    with ExitStack() as stack:
        sound, *parts = (stack.enter_context(_opened(key)) for key in (sound_key, *picture_keys))
        for number, (picture, is_keyframe) in enumerate(chain.from_iterable(map(read_pictures, parts))):
            if not (within := number % profile.rate):
                second = read_samples(sound, profile.rate * step)
            yield Frame(picture, is_keyframe, second[within * step : (within + 1) * step])


def _opened(key: str) -> BinaryIO:
    with store.local_copy(key) as path:
        return path.open("rb")
