"""One steady clock for a file, whatever its own timestamps do."""

from collections.abc import Iterator
from contextlib import suppress

import av
from av.container import InputContainer
from av.packet import Packet
from av.stream import Stream
from av.video.stream import VideoStream

BACKWARD_JUMP_S = 0.5
# Only MPEG streams jump ahead; in the other formats a long step is a frame that lasts.
FORWARD_JUMP_S, JUMPING_FORMATS = 2.0, ("mpegts", "mpeg")
# These have no container, and so no timestamps. A frame's time is known only by counting from the start.
RAW_FORMATS = ("h264", "hevc")
# These store the order of decoding alone, and a frame is shown as it leaves the decoder.
BY_DECODING_ORDER = ("avi", "asf", *RAW_FORMATS)


def readable_packets(container: InputContainer, *streams: Stream) -> Iterator[Packet]:
    """Up to the end of the file, or of what can be read."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from (packet for packet in container.demux(*streams) if packet.size)


class PacketClock:
    """Demuxes a file and closes the jumps in its picture's clock, moving the sound with them."""

    def __init__(self, container: InputContainer, video: VideoStream) -> None:
        self._container = container
        self._video = video
        self._longest_step_s = FORWARD_JUMP_S if container.format.name in JUMPING_FORMATS else float("inf")
        self._previous_s: float | None = None
        self._step_s = 1 / 30
        self._offset_s = self._earlier_offset_s = 0.0
        self._jump_position = 0
        self.jumped = False

    def packets(self, stream: Stream) -> Iterator[Packet]:
        """The packets of `stream`, restamped."""
        position = 0
        for packet in readable_packets(self._container, *{self._video, stream}):
            if packet.stream is self._video:
                self._follow(packet)
            if packet.stream is stream:
                # Sound from before a jump can leave the demuxer after the picture that made it.
                position = position if packet.pos is None else packet.pos
                offset_s = self._offset_s if position >= self._jump_position else self._earlier_offset_s
                ticks = round(offset_s / packet.time_base)
                packet.pts = None if packet.pts is None else packet.pts + ticks
                packet.dts = None if packet.dts is None else packet.dts + ticks
                yield packet

    def _follow(self, packet: Packet) -> None:
        if packet.dts is None and packet.pts is None:
            next_s = 0 if self._previous_s is None else self._previous_s + self._step_s
            packet.dts = round(next_s / packet.time_base)
            self._step_s = float((packet.duration or 0) * packet.time_base) or self._step_s
        if packet.dts is None:
            return
        now_s = float(packet.dts * packet.time_base)
        step_s = self._step_s if self._previous_s is None else now_s - self._previous_s
        self._previous_s = now_s
        if not -BACKWARD_JUMP_S <= step_s <= self._longest_step_s:
            self._earlier_offset_s = self._offset_s
            self._offset_s += self._step_s - step_s
            self._jump_position = packet.pos or 0
            self.jumped = True
        elif step_s > 0:
            self._step_s = step_s
