"""The one picture decoder. The gate and the render both read here, so what is examined is what is encoded."""

from bisect import bisect_right
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
from av.video.frame import PictureType, VideoFrame
from av.video.stream import VideoStream

from clips.editing.photo_times import PhotoTimes
from clips.editing.spans import EPSILON_S, Span
from clips.media import photos
from clips.media.clock import BY_DECODING_ORDER, PacketClock
from clips.media.probe import MediaInfo, open_untrusted

# A frame that nothing follows for longer than this is a hole in the recording.
LONGEST_FRAME_S, LAST_FRAME_S = 10.0, 1.0
# Seeking in MPEG-TS can land some keyframes late.
SEEK_MARGINS_S = (0.5, 12.0)
# The GPU shrinks larger frames before it hands them over.
GPU_FRAME_PX = 1920


@dataclass(frozen=True)
class Frame:
    span: Span  # while it is on screen, in source time
    damaged: bool
    picture: VideoFrame
    follows_loss: bool = False  # frames just before it could not be decoded
    decoder: str = ""  # if it is not the usual one


def read_frames(path: Path, info: MediaInfo, from_s: float = 0.0) -> Generator[Frame, None, None]:
    """The frames that are on screen from source time `from_s` on, in order.

    A photo is one frame. For a burst, `path` is a folder in which each photo is named by its index.
    """
    if not info.photos:
        frames = _with_ends(_decode_from(path, info, from_s), info)
    elif info.photos.is_time_lapse:
        frames = _of_time_lapse(path, info, info.photos, info.photos.index_at(from_s))
    else:
        frames = _of_burst(path, info.photos, info.photos.index_at(from_s))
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


def _of_burst(path: Path, times: PhotoTimes, first: int) -> Iterator[Frame]:
    for index in range(first, len(times)):
        picture = photos.read(path / str(index) if path.is_dir() else path)
        yield Frame(times.span_of(index), False, VideoFrame.from_ndarray(picture, "rgb24"))


def _of_time_lapse(path: Path, info: MediaInfo, times: PhotoTimes, first: int) -> Iterator[Frame]:
    usual_rate = Fraction((len(times) - 1) / times.taken_s[-1])
    for frame in _decode_from(path, replace(info, frame_rate=usual_rate), times.taken_s[first]):
        if (index := bisect_right(times.taken_s, frame.span.start + 0.002) - 1) >= first:
            yield replace(frame, span=times.span_of(index))
            first = index + 1


def _decode_from(path: Path, info: MediaInfo, from_s: float, decoder: str = "") -> Iterator[Frame]:
    # After a jump, a time no longer says where in the file it is.
    for margin_s in () if info.clock_jumps else (seconds for seconds in SEEK_MARGINS_S if seconds < from_s):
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
        by_decoding_order = container.format.name in BY_DECODING_ORDER
        if decoder and by_decoding_order:  # the GPU's frames have no decoding times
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
        width, height = (round(side * scale / 2) * 2 for side in (video.width, video.height))
        codec.options = {"resize": f"{width}x{height}"}
    return codec


def _with_ends(frames: Iterator[Frame], info: MediaInfo) -> Iterator[Frame]:
    """Makes each frame last until the next one starts."""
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
