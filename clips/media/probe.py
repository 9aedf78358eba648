"""Finds out what a file is, and refuses what cannot be processed."""

import contextlib
import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from clips.editing.photo_times import PhotoTimes
from clips.errors import BadFootage
from clips.media import avchd, photos
from clips.media.clock import BY_DECODING_ORDER, RAW_FORMATS, PacketClock
from clips.media.orientation import Orientation
from clips.media.sizes import Size, shrunk_to

MAX_DURATION_S = 4 * 3600
MAX_SIDE_PX = 8192
MIN_SIDE_PX = 16

# ffmpeg picks a demuxer by content, so a "video" could be a playlist that opens other files.
VIDEO_FORMATS = "mov,matroska,avi,mpegts,asf,mpeg,flv,dhav,h264,hevc"
# A video whose frames are usually this far apart is a time-lapse.
TIME_LAPSE_STEP_S = 1.2
STANDARD_RATES = [
    *map(Fraction, (10, 12, 15, 20, 24, 25, 30, 48, 50, 60)),
    *(Fraction(rate * 1000, 1001) for rate in (24, 30, 60)),
]
NO_INDEX = "The video has no index, so it cannot be read. The camera may have lost power while writing it."
UNRECOGNISED = "This is not a video or a photo, or it is too damaged to be recognised."


@dataclass(frozen=True)
class MediaInfo:
    video_stream: int
    audio_stream: int | None
    stored_size: Size
    size: Size  # upright, in square pixels
    quarter_turns: int  # anticlockwise, to make it upright
    interlaced: bool
    frame_rate: Fraction  # the constant rate at which it is published
    clock_origin_s: float  # the container's time at source time 0
    clock_jumps: bool  # if so, it cannot be sought by time
    duration_s: float  # of what can be read
    created: str = ""  # the recording time, as the camera wrote it
    damage: str = ""
    codec: str = ""
    plays_in_browsers: bool = False  # as it is, and on the source's clock
    flipped: bool = False  # top to bottom, before it is turned
    is_from_android: bool = False  # which stamps a video when it ends, in true UTC
    photos: PhotoTimes | None = None  # for a burst or a time-lapse

    @property
    def orientation(self) -> Orientation:
        return Orientation(self.flipped, self.quarter_turns)


@contextlib.contextmanager
def open_untrusted(path: Path, formats: str = VIDEO_FORMATS) -> Iterator[InputContainer]:
    if path.stat().st_size == 0:
        raise BadFootage("The file is empty. The camera may have lost power while writing it.")
    options = {"protocol_whitelist": "file", "format_whitelist": formats}
    try:
        container = av.open(f"file:{path.absolute()}", options=options, metadata_errors="replace")
    except (av.InvalidDataError, av.ArgumentError, av.EOFError, av.PatchWelcomeError) as error:
        with path.open("rb") as file:
            is_mp4 = file.read(8)[4:] in (b"ftyp", b"mdat", b"wide")
        raise BadFootage(NO_INDEX if is_mp4 else UNRECOGNISED) from error
    with container:
        yield container


def holds_video(path: Path) -> bool:
    """A picture must come out of it, as almost any bytes can pass for a raw stream."""
    with contextlib.suppress(BadFootage):
        orientation_of(path)
        return True
    return False


def of_photos(sizes: Sequence[Size], times: PhotoTimes, created: str = "") -> MediaInfo:
    size = shrunk_to(max(sizes), photos.WORKING_PX)
    return MediaInfo(
        video_stream=0,
        audio_stream=None,
        stored_size=size,
        size=size,
        quarter_turns=0,
        interlaced=False,
        frame_rate=times.frame_rate,
        clock_origin_s=0,
        clock_jumps=False,
        duration_s=times.duration_s,
        created=created,
        photos=times,
    )


def probe(path: Path) -> MediaInfo:
    if photos.is_photo(path):
        return of_photos([photos.check(path).upright_size], PhotoTimes((0,)), photos.exif_of(path).created)
    return _probe_video(path)


def _probe_video(path: Path) -> MediaInfo:
    with open_untrusted(path) as container:
        video = _main_video(container)
        video_stream, codec = video.index, video.codec_context.name
        _check_size(video.width, video.height)
        promised_s = _promised_duration_s(container, video)
        _check_duration(promised_s)
        audio = next((stream.index for stream in container.streams.audio if stream.codec_context), None)
        tags = {key.lower(): value for key, value in (video.metadata | container.metadata).items()}
        pixel_shape = video.sample_aspect_ratio or Fraction(1)
        streams = *container.streams.video, *container.streams.audio
        codecs = sorted(stream.codec_context.name for stream in streams if stream.codec_context)
        is_plain_mp4 = container.format.name.startswith("mov") and codecs in (["h264"], ["aac", "h264"])
        clock, format_name = PacketClock(container, video), container.format.name
        is_raw = format_name in RAW_FORMATS
        tick_s = float(video.time_base or 0)
        times, last_frame_s, first, in_stream = array("d"), 0.0, None, ""
        for packet in clock.packets(video):
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None and not packet.is_discard:
                times.append(float(stamp * packet.time_base))
                last_frame_s = float((packet.duration or 0) * packet.time_base)
            if first is None:
                in_stream = in_stream or (avchd.created(bytes(packet)) if format_name == "mpegts" else "")
                with contextlib.suppress(av.FFmpegError):
                    first = next(iter(video.decode(packet)), None)
        if first is None:
            with contextlib.suppress(av.FFmpegError):
                first = next(iter(video.decode(None)), None)
        if first is None or not times:
            raise BadFootage("No picture in the file can be decoded.")

    _check_size(first.width, first.height)
    ordered = np.sort(times)
    frame_s = _usual_step_s(ordered)
    duration_s = float(ordered[-1] - ordered[0]) + (min(last_frame_s, 1.0) or frame_s)
    _check_duration(duration_s)
    flipped, turns = Orientation.of(first)
    size = (round(first.width * pixel_shape), first.height)
    _check_size(*size)
    cut_short = promised_s - duration_s > 0.5 + frame_s
    time_lapse = _as_time_lapse(ordered)
    starts_as_decoded = is_raw or (time_lapse and format_name in BY_DECODING_ORDER)
    return MediaInfo(
        video_stream=video_stream,
        audio_stream=None if time_lapse else audio,
        stored_size=(first.width, first.height),
        size=(size[1], size[0]) if turns % 2 else size,
        quarter_turns=turns,
        flipped=flipped,
        interlaced=bool(first.interlaced_frame),
        frame_rate=time_lapse.frame_rate if time_lapse else _publishing_rate(1 / frame_s),
        clock_origin_s=(first.dts or 0) * tick_s if starts_as_decoded else float(ordered[0]),
        clock_jumps=clock.jumped or is_raw,
        duration_s=time_lapse.duration_s if time_lapse else round(duration_s, 6),
        created=tags.get("com.apple.quicktime.creationdate") or tags.get("creation_time", in_stream),
        damage=f"The file ends early: {duration_s:.1f} s of {promised_s:.1f} s can be read." * cut_short,
        codec=codec,
        plays_in_browsers=is_plain_mp4
        and first.format.name in ("yuv420p", "yuvj420p")
        and bool(abs(ordered[0]) < 0.05)
        and not (clock.jumped or cut_short or time_lapse),
        is_from_android="com.android.version" in tags,
        photos=time_lapse,
    )


def _as_time_lapse(ordered_times: np.ndarray) -> PhotoTimes | None:
    times = np.unique(ordered_times - ordered_times[0]).round(3)
    if len(times) < 2 or np.quantile(np.diff(times), 0.5, method="higher") < TIME_LAPSE_STEP_S:
        return None
    return PhotoTimes(tuple(times.tolist()), is_time_lapse=True)


def orientation_of(path: Path) -> Orientation:
    """Quicker than a probe, which reads the whole file."""
    with open_untrusted(path) as container:
        for packet in container.demux(video := _main_video(container)):
            with contextlib.suppress(av.FFmpegError):
                for frame in video.decode(packet):
                    return Orientation.of(frame)
    raise BadFootage("No picture in the file can be decoded.")


def _main_video(container: InputContainer) -> VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if not stream.codec_context:
                raise BadFootage("The picture is in a format that cannot be decoded.")
            return stream
    raise BadFootage("This is not a video: it has no picture.")


def _promised_duration_s(container: InputContainer, video: VideoStream) -> float:
    """The length that the header claims, or 0 where the format only estimates one."""
    if container.format.name == "avi" and video.time_base:
        return float(video.frames * video.time_base)
    if container.format.name.startswith("mov") and video.duration and video.time_base:
        return float(video.duration * video.time_base)
    if container.format.name.startswith("matroska") and (tag := video.metadata.get("DURATION")):
        with contextlib.suppress(ValueError):
            hours, minutes, seconds = map(float, tag.split(":"))
            return hours * 3600 + minutes * 60 + seconds - (container.start_time or 0) / av.time_base
    return 0.0


def _check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX or 0 < min(width, height) < MIN_SIDE_PX:
        raise BadFootage(
            f"The picture is {width}x{height}. Each side must be from {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels."
        )


def _check_duration(duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        raise BadFootage(
            f"The video is {duration_s / 3600:.1f} hours long. The limit is {MAX_DURATION_S // 3600} hours."
        )


def _usual_step_s(ordered_times: np.ndarray) -> float:
    steps = np.diff(ordered_times)
    steps = steps[steps > 0]
    if not steps.size:
        return 1 / 30
    # Containers round each timestamp, so one step alone is not exact.
    usual = np.quantile(steps, 0.5, method="lower")
    return float(steps[np.abs(steps - usual) < usual * 0.2].mean())


def _publishing_rate(measured: float) -> Fraction:
    if measured < 9.5:
        return Fraction(30)
    nearest = min(STANDARD_RATES, key=lambda rate: abs(rate - measured))
    if measured > 60 or math.isclose(nearest, measured, rel_tol=0.01):
        return nearest
    return Fraction(measured).limit_denominator(10)
