"""Renders a compilation in one encode. One clip is open at a time, however many there are."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path

import cv2
import numpy as np

from clips.audio.mixer import BLOCK, equal_power
from clips.editing.spans import Span
from clips.media import conforming
from clips.media.converter import rgb_as_bt709
from clips.media.pcm import RATE, Pcm, decode_published, samples_in
from clips.media.stills import size_of_published
from clips.storage import store
from clips.storage.scratch import scratch_folder
from streaming.compilation.layout import FRAME_RATE, Layout
from streaming.graphics import lower_third
from streaming.graphics.branding import Branding
from streaming.graphics.labels import Labelling
from streaming.sound import levelling
from streaming.sound.beds import Bed
from streaming.sound.loudness import gain_db

SIZE = (1920, 1080)
SAMPLES_PER_FRAME = RATE // FRAME_RATE
CLOSING_FADE = RATE // 20


@dataclass(frozen=True)
class Footage:
    video_key: str
    labelling: Labelling | None
    start_s: float = 0
    slowed: int = 1


# The other kind is a card, as RGB.
Part = Footage | np.ndarray


def render(
    parts: Sequence[Part],
    layout: Layout,
    branding: Branding,
    bed: Bed,
    path: Path,
    report: Callable[[float], None],
) -> None:
    with (
        scratch_folder() as scratch,
        conforming.film_encoder(SIZE, FRAME_RATE, _sound(parts, layout, bed, scratch), path) as encoder,
        closing(_picture(parts, layout, branding)) as frames,
    ):
        for done, frame in enumerate(frames, 1):
            encoder.write(frame)
            report(done / layout.frames)


def _sound(parts: Sequence[Part], layout: Layout, bed: Bed, scratch: Path) -> Pcm:
    track = Pcm.silence(scratch / "film.pcm", layout.frames * SAMPLES_PER_FRAME)
    dissolve = max(1, layout.dissolve * SAMPLES_PER_FRAME)
    for index, (part, start, frames) in enumerate(zip(parts, layout.starts(), layout.lengths, strict=True)):
        if not isinstance(part, Footage) or part.slowed > 1:
            continue
        with store.local_copy(part.video_key) as video:
            own = decode_published(video, scratch / "part.pcm")
        length, first, level = frames * SAMPLES_PER_FRAME, samples_in(part.start_s), 10 ** (gain_db(own) / 20)
        for at in range(0, length, BLOCK):
            places = np.arange(at, min(at + BLOCK, length))
            gain = equal_power((length - places) / (dissolve if index < len(parts) - 1 else CLOSING_FADE))
            gain *= level * (equal_power(places / dissolve) if index else 1)
            track.add(start * SAMPLES_PER_FRAME + at, own.read(first + at, len(places)) * gain[:, None])
    levelling.add_bed(track, bed)
    return track


@contextmanager
def _frames(part: Part, count: int, branding: Branding) -> Iterator[Iterator[np.ndarray]]:
    if not isinstance(part, Footage):
        yield repeat(rgb_as_bt709(part).ravel(), count)
        return
    with scratch_folder() as scratch, store.local_copy(part.video_key) as video:
        rate, overlays = FRAME_RATE * part.slowed, []
        if part.labelling:
            overlays = lower_third.overlays_for(part.labelling, branding, size_of_published(video), SIZE)
        cut = Span(0, count / rate).shifted(part.start_s)
        picture = conforming.with_graphics(video, overlays, SIZE, rate, cut, scratch)
        with conforming.frames_of(picture, SIZE, rate, count, scratch) as frames:
            yield frames


def _picture(parts: Sequence[Part], layout: Layout, branding: Branding) -> Generator[np.ndarray, None, None]:
    ending: list[np.ndarray] = []
    for index, (part, length) in enumerate(zip(parts, layout.lengths, strict=True)):
        with _frames(part, length, branding) as frames:
            held_back = layout.dissolve if index < len(parts) - 1 else 0
            alone = length - len(ending) - held_back
            for step, (outgoing, incoming) in enumerate(zip(ending, frames, strict=False), 1):
                share = step / (layout.dissolve + 1)
                yield cv2.addWeighted(outgoing, 1 - share, incoming, share, 0)
            ending.clear()
            yield from islice(frames, alone)
            ending.extend(frames)
