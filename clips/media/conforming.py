"""Brings published clips to one size and rate, with captions burned in, and encodes the result."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np

from clips.media import hardware, runner
from clips.media.encoding import AAC_IN_MP4, BT709, KEYFRAME_S, raw_frames
from clips.media.pcm import RAW_INPUT, Pcm

# Sizes are in 288ths of the picture's height.
CAPTION_STYLE = "FontName=DejaVu Sans,FontSize=15,Outline=1,Shadow=0.5,MarginV=22"
UPRIGHT_CAPTION_STYLE = "FontName=DejaVu Sans,FontSize=9,Outline=0.6,Shadow=0.3,MarginV=60"
# Moving an MP4's index to the front rewrites the whole file, and no frames flow meanwhile.
LONG_S = 3600


def at_rate(video: Path, rate: int, from_s: float = 0.0) -> Any:
    """A published clip's picture from `from_s` on, still on the clip's clock, and a little longer than it."""
    picture = ffmpeg.input(f"file:{video}", ss=f"{from_s:.4f}", threads=2).video
    picture = picture.filter("tpad", stop_mode="clone", stop_duration=1).filter("fps", rate, start_time=0)
    return picture.filter("setpts", f"PTS+{from_s:.4f}/TB")


def letterboxed(picture: Any, size: tuple[int, int]) -> Any:
    fitted = picture.filter("scale", *size, force_original_aspect_ratio="decrease", force_divisible_by=2)
    return fitted.filter("pad", *size, -1, -1).filter("setsar", 1)


def covering_size(source: tuple[int, int], size: tuple[int, int]) -> tuple[int, int]:
    scale = max(size[0] / source[0], size[1] / source[1])
    width, height = (
        max(least, round(side * scale / 2) * 2) for side, least in zip(source, size, strict=True)
    )
    return width, height


def panned(
    picture: Any,
    source: tuple[int, int],
    size: tuple[int, int],
    lefts: Sequence[tuple[float, float]],
    scratch: Path,
) -> Any:
    """A window of `size`. `lefts` gives times, and from each its left edge as a share of the picture."""
    width, height = covering_size(source, size)
    (scratch / "pan.txt").write_text(
        "".join(f"{max(0, at_s):.4f} crop x {left * width:.0f};\n" for at_s, left in lefts)
    )
    picture = picture.filter("scale", width, height).filter("sendcmd", f="pan.txt")
    return picture.filter("crop", *size, round(lefts[0][1] * width), (height - size[1]) // 2).filter(
        "setsar", 1
    )


def captioned(picture: Any, srt: str, scratch: Path, style: str = CAPTION_STYLE) -> Any:
    if not srt:
        return picture
    (scratch / "captions.srt").write_text(srt, encoding="utf-8")
    return picture.filter("subtitles", "captions.srt", force_style=style)


@contextmanager
def conformed_frames(
    video: Path, srt: str, size: tuple[int, int], rate: int, count: int, scratch: Path
) -> Iterator[Iterator[np.ndarray]]:
    """Exactly `count` yuv420p frames, letterboxed. Read them all."""
    picture = captioned(letterboxed(at_rate(video, rate), size), srt, scratch)
    command = picture.output("pipe:", f="rawvideo", pix_fmt="yuv420p", vframes=count)
    with runner.running(command, scratch) as decoder:
        yield (decoder.read(size[0] * size[1] * 3 // 2) for _ in range(count))


@contextmanager
def film_encoder(size: tuple[int, int], rate: int, sound: Pcm, path: Path) -> Iterator[runner.Ffmpeg]:
    picture = raw_frames(size, Fraction(rate)).filter("setsar", 1)
    with (
        hardware.h264_encoder(size) as codec,
        runner.running(_film(picture, rate, sound, codec, path), path.parent, LONG_S) as encoder,
    ):
        yield encoder


def write_film(picture: Any, size: tuple[int, int], rate: int, frames: int, sound: Pcm, path: Path) -> None:
    """Filters' own files must be beside `path`."""
    picture = picture.trim(end_frame=frames).filter("setpts", "PTS-STARTPTS")
    with hardware.h264_encoder(size) as codec:
        runner.run(_film(picture, rate, sound, codec, path), path.parent, LONG_S)


def _film(picture: Any, rate: int, sound: Pcm, codec: dict[str, Any], path: Path) -> Any:
    inputs = picture, ffmpeg.input(f"file:{sound.path}", **RAW_INPUT)
    return ffmpeg.output(
        *inputs, f"file:{path.name}", r=rate, g=KEYFRAME_S * rate, **codec, **BT709, **AAC_IN_MP4
    )
