"""Reads a network camera, and writes what it sends into pieces, without encoding it again."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer
from av.packet import Packet
from av.video.reformatter import VideoReformatter

from clips.errors import BadFootage
from clips.media.clock import readable_packets
from clips.media.orientation import Orientation
from clips.media.probe import MAX_SIDE_PX, open_untrusted
from clips.media.sizes import Size, shrunk_to

CONNECT_S, SILENT_S = 15.0, 10.0
NETWORK_OPTIONS = {
    "protocol_whitelist": "rtsp,rtp,udp,tcp,tls,http,https",
    "format_whitelist": "rtsp,mpjpeg,mjpeg,mpegts,flv,matroska,mov",
    "rtsp_transport": "tcp",
    "http_proxy": "",  # a proxy would see the camera's password
}
# A stream shows nothing until its next keyframe. Some kinds are always read for the whole time that is
# given here, so the longer one is only a second try.
PROBES_S, PROBED_BYTES = (1, 30), 100 * 10**6
# Frames are stored out of order by less than this.
REORDER_S = 1.0
COPIED_SOUND = ("aac", "mp2", "mp3", "opus", "pcm_s16be", "pcm_s16le")
# G.711, G.722 and G.726. Matroska has no place for these, so they are unpacked, which loses nothing.
TELEPHONE_SOUND = ("pcm_mulaw", "pcm_alaw", "adpcm_g72")
MILLISECOND = Fraction(1, 1000)
# Up to 720p at 30 frames a second, decoding every frame costs little.
CHEAP_PIXELS_PER_S = 32e6
# If keyframes come more often than this, they alone show any animal that stays this long.
SHORTEST_VISIT_S = 1.0


class FeedError(Exception):
    """The message never holds the address."""


class FeedFrozen(FeedError):
    pass


@dataclass(frozen=True)
class Received:
    packet: Packet
    at_s: float  # on the camera's clock
    is_picture: bool

    @property
    def starts_afresh(self) -> bool:
        return self.is_picture and self.packet.is_keyframe


class Connection:
    def __init__(self, container: InputContainer, now_s: Callable[[], float]) -> None:
        self._container, self._now_s = container, now_s
        if (video := _picture_stream(container)) is None or max(video.width, video.height) > MAX_SIDE_PX:
            raise FeedError("It sends no picture that can be read.")
        self.streams = [video, *islice(filter(_can_be_stored, container.streams.audio), 1)]
        # Motion JPEG has no clock of its own.
        self._has_clock = container.format.name not in ("mpjpeg", "mjpeg")

    def first_frame(self) -> av.VideoFrame:
        deadline_s = self._now_s() + CONNECT_S
        in_time = takewhile(lambda _: self._now_s() < deadline_s, self.packets())
        for packet in dropwhile(lambda packet: not packet.starts_afresh, in_time):
            if packet.is_picture and (frames := packet.packet.decode()):
                return cast(av.VideoFrame, frames[0])
        raise FeedError("It sent no whole picture.")

    def packets(self) -> Iterator[Received]:
        at_s, last_picture_s = 0.0, -1.0
        for packet in self._container.demux(*self.streams):
            is_picture = packet.stream is self.streams[0]
            if not self._has_clock:
                at_s = last_picture_s = max(self._now_s(), last_picture_s + 0.01)
            elif packet.pts is not None:
                at_s = float(packet.pts * packet.time_base)
            if packet.size and (packet.pts is not None or not self._has_clock):
                yield Received(packet, at_s, is_picture)


@contextlib.contextmanager
def connected(url: str, now_s: Callable[[], float]) -> Iterator[Connection]:
    try:
        for probe_s in PROBES_S:
            probe = {"analyzeduration": str(probe_s * 10**6), "probesize": str(PROBED_BYTES)}
            timeouts = CONNECT_S + probe_s, SILENT_S
            with av.open(
                url, options=NETWORK_OPTIONS | probe, timeout=timeouts, metadata_errors="replace"
            ) as container:
                if _picture_stream(container) or probe_s == PROBES_S[-1]:
                    yield Connection(container, now_s)
                    return
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        raise FeedError("It refuses the user name or password.") from None
    except av.ExitError:
        raise FeedFrozen(f"It has sent nothing for {SILENT_S:.0f} s.") from None
    except (av.InvalidDataError, av.ArgumentError):
        raise FeedError("The address does not lead to a video stream.") from None
    except av.FFmpegError as error:
        raise FeedError(f"{error.strerror}.") from None


class Writer:
    """A Matroska file, which can be read up to wherever a crash ends it."""

    def __init__(self, path: Path, streams: Sequence[Any], origin_s: float) -> None:
        options = {
            "fflags": "+bitexact+flush_packets",
            "cluster_time_limit": "500",
            "avoid_negative_ts": "disabled",
        }
        self._container = av.open(f"file:{path}", "w", format="matroska", container_options=options)
        self._streams = [
            self._container.add_stream("pcm_s16le", stream.sample_rate, layout=stream.layout.name)
            if _is_telephone_sound(stream)
            else self._container.add_stream_from_template(stream, opaque=True)
            for stream in streams
        ]
        self._origin_s, self._latest_ms = origin_s, [0] * len(streams)

    def write(self, received: Received) -> None:
        index, packet = 0 if received.is_picture else 1, received.packet
        at_ms, reorder_ms = round(1000 * (received.at_s - self._origin_s)), round(1000 * REORDER_S)
        if at_ms < max(0, self._latest_ms[index] - reorder_ms):
            return
        self._latest_ms[index] = max(self._latest_ms[index], at_ms)
        if _is_telephone_sound(packet.stream):
            packet = Packet(b"".join(frame.to_ndarray().tobytes() for frame in packet.decode()))
        # Matroska stores no decoding times, but asks that they never fall.
        packet.time_base, packet.duration = MILLISECOND, 0
        packet.pts, packet.dts = at_ms, self._latest_ms[index] - reorder_ms
        packet.stream = self._streams[index]
        self._container.mux_one(packet)

    def close(self) -> None:
        self._container.close()


def join(pieces: Sequence[tuple[Path, float]], destination: Path) -> None:
    """Joins pieces, each given with its length. They must be from one connection, with no gaps."""
    with contextlib.ExitStack() as stack:
        writer, start_s = None, 0.0
        for path, length_s in pieces:
            with open_untrusted(path) as container:
                streams = list(container.streams)
                writer = writer or stack.enter_context(contextlib.closing(Writer(destination, streams, 0)))
                for packet in _stored_packets(container):
                    at_s = start_s + float(packet.pts * packet.time_base)
                    writer.write(Received(packet, at_s, packet.stream is streams[0]))
            start_s += length_s


def length_s(path: Path) -> float:
    """The length of a piece that a crash left unfinished."""
    with open_untrusted(path) as container:
        packets = _stored_packets(container, *container.streams.video)
        times = [float(packet.pts * packet.time_base) for packet in packets]
    if not times:
        raise BadFootage("It holds no picture.")
    return max(times) * len(times) / max(1, len(times) - 1)


def is_readable(path: Path) -> bool:
    try:
        return length_s(path) >= 0
    except BadFootage:
        return False


class Viewer:
    """Decodes no more of a piece than it takes to see whether anything moves."""

    def __init__(self, sample_s: float) -> None:
        self._sample_s = sample_s
        self._small, self._large = VideoReformatter(), VideoReformatter()

    def frames(self, path: Path, has_motion: Callable[[], bool]) -> Iterator[tuple[float, av.VideoFrame]]:
        """While nothing moves in a large picture, only its keyframes are decoded. May raise BadFootage."""
        with open_untrusted(path) as container:
            video, due_s = container.streams.video[0], 0.0
            video.codec_context.thread_count = 1
            try:
                for group in _groups(_stored_packets(container, video)):
                    if len(group) == 1 and float(group[0].pts * video.time_base) < due_s:
                        continue
                    is_wanted = not _keyframe_is_enough(group, video.width * video.height) or has_motion()
                    for packet in [*(group if is_wanted else group[:1]), None]:
                        for frame in video.decode(packet):
                            if frame.time >= due_s:
                                due_s = frame.time + self._sample_s - 0.01
                                yield frame.time, frame
                    video.codec_context.flush_buffers()
            except av.FFmpegError as error:
                raise BadFootage("A part of the recording cannot be decoded.") from error

    def thumbnail(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        pixels = self._small.reformat(frame, *size, "rgb24", interpolation="AREA").to_ndarray()
        return Orientation.of(frame).upright(pixels)

    def picture(self, frame: av.VideoFrame, longest_side: int) -> np.ndarray:
        size = shrunk_to((frame.width, frame.height), longest_side)
        return Orientation.of(frame).upright(self._large.reformat(frame, *size, "rgb24").to_ndarray())


def _keyframe_is_enough(group: list[Any], pixels: int) -> bool:
    span_s = float((max(packet.pts for packet in group) - group[0].pts) * group[0].time_base)
    return 0 < span_s < SHORTEST_VISIT_S and pixels * (len(group) - 1) / span_s > CHEAP_PIXELS_PER_S


def _picture_stream(container: InputContainer) -> Any:
    return next((stream for stream in container.streams.video if stream.codec_context and stream.width), None)


def _can_be_stored(audio: Any) -> bool:
    is_readable = audio.codec_context and audio.sample_rate
    return bool(is_readable) and (_is_telephone_sound(audio) or audio.codec.canonical_name in COPIED_SOUND)


def _is_telephone_sound(stream: Any) -> bool:
    return stream.type == "audio" and stream.codec.canonical_name.startswith(TELEPHONE_SOUND)


def _stored_packets(container: InputContainer, *streams: Any) -> Iterator[Any]:
    return (packet for packet in readable_packets(container, *streams) if packet.pts is not None)


def _groups(packets: Iterator[Any]) -> Iterator[list[Any]]:
    """Splits the packets into groups that each start at a keyframe."""
    group: list[Any] = []
    for packet in packets:
        if packet.is_keyframe and group:
            yield group
            group = []
        group.append(packet)
    yield from [group] if group else []
