"""Renders a compilation in one encode. One clip is open at a time, however many there are."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from clips.audio.mixer import BLOCK, equal_power
from clips.media.conforming import conformed_frames, film_encoder
from clips.media.pcm import RATE, Pcm, decode_published
from clips.storage import store
from clips.storage.scratch import scratch_folder
from streaming.compilation.layout import FRAME_RATE, Layout

SIZE = (1920, 1080)
SAMPLES_PER_FRAME = RATE // FRAME_RATE
CLOSING_FADE = RATE // 20


@dataclass(frozen=True)
class Part:
    video_key: str
    srt: str


def render(parts: Sequence[Part], layout: Layout, path: Path, report: Callable[[float], None]) -> None:
    with (
        scratch_folder() as scratch,
        film_encoder(SIZE, FRAME_RATE, _sound(parts, layout, scratch), path) as encoder,
        closing(_picture(parts, layout)) as frames,
    ):
        for done, frame in enumerate(frames, 1):
            encoder.write(frame)
            report(done / layout.frames)


def _sound(parts: Sequence[Part], layout: Layout, scratch: Path) -> Pcm:
    track = Pcm.silence(scratch / "film.pcm", layout.frames * SAMPLES_PER_FRAME)
    dissolve = max(1, layout.dissolve * SAMPLES_PER_FRAME)
    for index, (part, start, frames) in enumerate(zip(parts, layout.starts(), layout.lengths, strict=True)):
        with store.local_copy(part.video_key) as video:
            own = decode_published(video, scratch / "part.pcm")
        length = frames * SAMPLES_PER_FRAME
        for at in range(0, length, BLOCK):
            places = np.arange(at, min(at + BLOCK, length))
            gain = equal_power((length - places) / (dissolve if index < len(parts) - 1 else CLOSING_FADE))
            gain *= equal_power(places / dissolve) if index else 1
            track.add(start * SAMPLES_PER_FRAME + at, own.read(at, len(places)) * gain[:, None])
    return track


def _picture(parts: Sequence[Part], layout: Layout) -> Generator[np.ndarray, None, None]:
    ending: list[np.ndarray] = []
    for index, (part, length) in enumerate(zip(parts, layout.lengths, strict=True)):
        with (
            scratch_folder() as scratch,
            store.local_copy(part.video_key) as video,
            conformed_frames(video, part.srt, SIZE, FRAME_RATE, length, scratch) as frames,
        ):
            held_back = layout.dissolve if index < len(parts) - 1 else 0
            alone = length - len(ending) - held_back
            for step, (outgoing, incoming) in enumerate(zip(ending, frames, strict=False), 1):
                share = step / (layout.dissolve + 1)
                yield cv2.addWeighted(outgoing, 1 - share, incoming, share, 0)
            ending.clear()
            yield from islice(frames, alone)
            ending.extend(frames)
