"""Brings published clips to one size and rate, with captions burned in, and encodes the result."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import ffmpeg
import numpy as np

from clips.media import runner
from clips.media.encoding import AAC_IN_MP4, BT709, H264, KEYFRAME_S, raw_frames
from clips.media.pcm import RAW_INPUT, Pcm

CAPTION_STYLE = "FontName=DejaVu Sans,FontSize=15,Outline=1,Shadow=0.5,MarginV=22"


@contextmanager
def conformed_frames(
    video: Path, srt: str, size: tuple[int, int], rate: int, count: int, scratch: Path
) -> Iterator[Iterator[np.ndarray]]:
    """Exactly `count` yuv420p frames, letterboxed. Read them all."""
    picture = (
        ffmpeg.input(f"file:{video}", threads=2)
        .video.filter("tpad", stop_mode="clone", stop_duration=1)
        .filter("fps", rate)
        .filter("scale", *size, force_original_aspect_ratio="decrease", force_divisible_by=2)
        .filter("pad", *size, -1, -1)
    )
    if srt:
        (scratch / "captions.srt").write_text(srt, encoding="utf-8")
        picture = picture.filter("subtitles", "captions.srt", force_style=CAPTION_STYLE)
    command = picture.output("pipe:", f="rawvideo", pix_fmt="yuv420p", vframes=count)
    with runner.running(command, scratch) as decoder:
        yield (decoder.read(size[0] * size[1] * 3 // 2) for _ in range(count))


@contextmanager
def film_encoder(size: tuple[int, int], rate: int, sound: Pcm, path: Path) -> Iterator[runner.Ffmpeg]:
    inputs = (
        raw_frames(size, Fraction(rate)).filter("setsar", 1),
        ffmpeg.input(f"file:{sound.path}", **RAW_INPUT),
    )
    command = ffmpeg.output(*inputs, f"file:{path.name}", g=KEYFRAME_S * rate, **H264, **BT709, **AAC_IN_MP4)
    # Moving the index to the front rewrites the whole file, and no frames flow meanwhile.
    with runner.running(command, path.parent, stall_s=3600) as encoder:
        yield encoder
