"""The one picture decoder. The gate and the render both read here, so what is examined is what is encoded."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.frame import PictureType, VideoFrame
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from av.video.stream import VideoStream

from clips.editing.spans import EPSILON_S, Span
from clips.media.clock import PacketClock
from clips.media.probe import MediaInfo, open_untrusted

# A frame that nothing follows for longer than this is a hole in the recording.
LONGEST_FRAME_S, LAST_FRAME_S = 10.0, 1.0
# Seeking in MPEG-TS can land some keyframes late.
SEEK_MARGINS_S = (0.5, 12.0)
# The GPU shrinks larger frames before it hands them over.
GPU_FRAME_PX = 1920
# Matrices by their number in a stream (ITU-T H.273). Untagged footage goes by its size, as in players.
MATRICES = {1: Colorspace.ITU709, 5: Colorspace.ITU601, 6: Colorspace.ITU601, 9: Colorspace.BT2020}


@dataclass(frozen=True)
class Frame:
    span: Span  # while it is on screen, in source time
    damaged: bool
    picture: VideoFrame
    follows_loss: bool = False  # frames just before it could not be decoded
    decoder: str = ""  # if it is not the usual one


class Converter:
    """Turns one file's frames into pixels. Keep one for each size, as setting up a conversion is slow."""

    def __init__(self, info: MediaInfo) -> None:
        self._orientation = info.orientation
        self._reformatter = VideoReformatter()

    def upright_rgb(self, frame: Frame, size: tuple[int, int]) -> np.ndarray:
        width, height = reversed(size) if self._orientation.quarter_turns % 2 else size
        pixels = self._convert(frame.picture, width, height, "rgb24", ColorRange.JPEG)
        return self._orientation.upright(pixels)

    def bt709(self, frame: Frame, stored_size: tuple[int, int]) -> np.ndarray:
        """Limited-range BT.709 yuv420p, turned as it is stored."""
        return np.ascontiguousarray(self._convert(frame.picture, *stored_size, "yuv420p", ColorRange.MPEG))

    def _convert(
        self, picture: VideoFrame, width: int, height: int, pixels: str, to: ColorRange
    ) -> np.ndarray:
        usual = Colorspace.ITU709 if min(picture.width, picture.height) >= 720 else Colorspace.ITU601
        full_range = picture.color_range == ColorRange.JPEG or picture.format.name.startswith("yuvj")
        return self._reformatter.reformat(
            picture,
            width=width,
            height=height,
            format=pixels,
            src_colorspace=MATRICES.get(picture.colorspace, usual),
            dst_colorspace=Colorspace.ITU709,
            src_color_range=ColorRange.JPEG if full_range else ColorRange.MPEG,
            dst_color_range=to,
            interpolation=Interpolation.AREA if width < picture.width else Interpolation.BICUBIC,
        ).to_ndarray()


def read_frames(path: Path, info: MediaInfo, from_s: float = 0.0) -> Generator[Frame, None, None]:
    """The frames that are on screen from source time `from_s` on, in order."""
    frames = _with_ends(_decode_from(path, info, from_s), info)
    yield from (frame for frame in frames if frame.span.end > from_s + EPSILON_S)


def read_frames_on_gpu(
    path: Path, info: MediaInfo, from_s: float, decoder: str
) -> Generator[Frame, None, None]:
    """Only for the survey. The GPU does not report damaged frames, so it cannot clear any of people.

    Software carries on from wherever the GPU fails or stops.
    """
    with suppress(av.FFmpegError):
        for frame in _with_ends(_decode_from(path, info, from_s, decoder), info):
            if frame.span.start > from_s + LONGEST_FRAME_S:
                break
            if frame.span.end > from_s + EPSILON_S:
                from_s = frame.span.end
                yield replace(frame, decoder=decoder)
    if from_s < info.duration_s - LAST_FRAME_S or not from_s:
        yield from read_frames(path, info, from_s)


def _decode_from(path: Path, info: MediaInfo, from_s: float, decoder: str = "") -> Iterator[Frame]:
    # After a jump, a time no longer says where in the file it is.
    for margin_s in () if info.clock_jumps else (one for one in SEEK_MARGINS_S if one < from_s):
        frames = _decode(path, info, decoder, seek_s=from_s - margin_s)
        first = next(frames, None)
        if first and first.span.start <= from_s and not first.damaged:
            return chain([first], frames)
        frames.close()
    return _decode(path, info, decoder)


def _decode(path: Path, info: MediaInfo, decoder: str, seek_s: float = 0.0) -> Generator[Frame, None, None]:
    with open_untrusted(path) as container:
        video = next(stream for stream in container.streams.video if stream.index == info.video_stream)
        video.thread_type = "AUTO"
        codec = _named_decoder(decoder, video) if decoder else video.codec_context
        tick_s = float(video.time_base or 0)
        if seek_s:
            try:
                container.seek(round((seek_s + info.clock_origin_s) / tick_s), stream=video)
            except av.FFmpegError:
                return
        # These store the order of decoding alone, and a frame is shown as it leaves the decoder.
        by_decoding_order = container.format.name in ("avi", "asf")
        if decoder and by_decoding_order:  # which the GPU does not report
            return
        frame_s = float(1 / info.frame_rate)
        previous_s, damaged, lost = -frame_s, False, False
        for packet in chain(PacketClock(container, video).packets(video), [None]):
            try:
                pictures = codec.decode(packet)
            except av.FFmpegError:
                if decoder:
                    raise
                damaged = lost = True
                continue
            for picture in pictures:
                stamp = picture.dts if by_decoding_order or picture.pts is None else picture.pts
                source_s = previous_s + frame_s if stamp is None else stamp * tick_s - info.clock_origin_s
                source_s = round(source_s, 6)
                # Damage spreads to every frame that is predicted from a damaged one.
                fresh = picture.key_frame or picture.pict_type == PictureType.I
                damaged = picture.is_corrupt or (damaged and not fresh)
                if source_s > previous_s and source_s >= 0:
                    previous_s = source_s
                    yield Frame(Span(source_s, source_s + frame_s), damaged, picture, lost)
                    lost = False


def _named_decoder(name: str, video: VideoStream) -> Any:
    codec: Any = av.CodecContext.create(name, "r")
    codec.extradata, codec.width, codec.height = video.codec_context.extradata, video.width, video.height
    if (scale := GPU_FRAME_PX / max(video.width, video.height)) < 1:
        codec.options = {
            "resize": "x".join(str(round(side * scale / 2) * 2) for side in (video.width, video.height))
        }
    return codec


def _with_ends(frames: Iterator[Frame], info: MediaInfo) -> Iterator[Frame]:
    held = next(frames, None)
    for frame in frames:
        assert held
        yield _until(held, min(held.span.end, frame.span.start) if frame.follows_loss else frame.span.start)
        held = frame
    if held:
        # The last frame may last a while, but frames that are missing after it do not count.
        yield _until(held, info.duration_s) if 0 < info.duration_s - held.span.end < LAST_FRAME_S else held


def _until(frame: Frame, end_s: float) -> Frame:
    lasts = end_s - frame.span.start <= LONGEST_FRAME_S
    return replace(frame, span=Span(frame.span.start, end_s)) if lasts else frame
