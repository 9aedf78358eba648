"""The one sound decoder. Sound goes to a file on the source's clock, so length costs no memory."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import av
import ffmpeg
import numpy as np
from av.audio.stream import AudioStream
from av.packet import Packet

from clips.errors import BadFootage
from clips.media.clock import PacketClock
from clips.media.probe import VIDEO_FORMATS, MediaInfo, open_untrusted, probe

RATE = 48_000
CHANNELS = 2
FULL_SCALE = 32768
FRAME_BYTES = CHANNELS * 2
SOUND_FORMATS = f"wav,flac,ogg,mp3,aiff,aac,{VIDEO_FORMATS}"
# Timestamps wobble by less than this; following them exactly would click.
WOBBLE_S = 0.04


def samples_in(seconds: float) -> int:
    return round(seconds * RATE)


def read_samples(file: BinaryIO, count: int) -> np.ndarray:
    stored = np.frombuffer(file.read(count * FRAME_BYTES), "<i2").reshape(-1, CHANNELS)
    return np.pad(stored.astype(np.float32) / FULL_SCALE, ((0, count - len(stored)), (0, 0)))


class Pcm:
    """A file of 48 kHz 16-bit stereo, as float arrays of shape (samples, 2). Past its end is silence."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def silence(cls, path: Path, samples: int = 0) -> "Pcm":
        with path.open("wb") as file:
            file.truncate(samples * FRAME_BYTES)
        return cls(path)

    def __len__(self) -> int:
        return self.path.stat().st_size // FRAME_BYTES

    def as_input(self) -> Any:
        return ffmpeg.input(f"file:{self.path}", f="s16le", ar=RATE, ac=CHANNELS)

    def read(self, start: int, count: int) -> np.ndarray:
        with self.path.open("rb") as file:
            file.seek(start * FRAME_BYTES)
            return read_samples(file, count)

    def add(self, start: int, samples: np.ndarray) -> None:
        mixed = (self.read(start, len(samples)) + samples) * FULL_SCALE
        with self.path.open("r+b") as file:
            file.seek(start * FRAME_BYTES)
            file.write(np.clip(mixed.round(), -FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes())


def decode_sound(path: Path, info: MediaInfo, destination: Path) -> Pcm:
    """A video's sound, with sample 0 at source time 0. What is missing or undecodable is silence."""
    if info.audio_stream is None:
        return Pcm.silence(destination)
    with open_untrusted(path) as container:
        video = next(stream for stream in container.streams.video if stream.index == info.video_stream)
        audio = next(stream for stream in container.streams.audio if stream.index == info.audio_stream)
        frames = _decode(audio, PacketClock(container, video).packets(audio))
        return _write(frames, destination, info.clock_origin_s, info.duration_s)


def decode_published(video: Path, destination: Path) -> Pcm:
    return decode_sound(video, probe(video), destination)


def decode_recording(path: Path, destination: Path, limit_s: float) -> Pcm:
    """The first `limit_s` seconds of a sound file."""
    with open_untrusted(path, SOUND_FORMATS) as container:
        audio = next((stream for stream in container.streams.audio if stream.codec_context), None)
        if audio is None:
            raise BadFootage("The file has no sound.")
        packets = (packet for packet in container.demux(audio) if packet.size)
        return _write(_decode(audio, packets), destination, (container.start_time or 0) / 1e6, limit_s)


def _decode(audio: AudioStream, packets: Iterable[Packet]) -> Iterator[tuple[float | None, bytes]]:
    """Runs of 48 kHz stereo, each with its time on the container's clock."""
    resampler, shape = None, None
    for packet in chain(packets, [None]):
        try:
            frames = audio.decode(packet)
        except av.FFmpegError:
            continue
        for frame in frames:
            if resampler is None or shape != (frame.format.name, frame.layout.name, frame.rate):
                shape = (frame.format.name, frame.layout.name, frame.rate)
                resampler = av.AudioResampler("s16", "stereo", RATE)
            at_s = None if frame.pts is None else float(frame.pts * (audio.time_base or 0))
            frame.pts = None
            yield at_s, b"".join(run.to_ndarray().tobytes() for run in resampler.resample(frame))


def _write(runs: Iterable[tuple[float | None, bytes]], path: Path, origin_s: float, limit_s: float) -> Pcm:
    cursor: int | None = None
    with path.open("wb") as file:
        for at_s, data in runs:
            stamped = (cursor or 0) if at_s is None else samples_in(at_s - origin_s)
            if cursor is None or abs(stamped - cursor) > samples_in(WOBBLE_S):
                cursor = stamped
            if cursor < samples_in(limit_s):
                file.seek(max(cursor, 0) * FRAME_BYTES)
                file.write(data[max(-cursor, 0) * FRAME_BYTES : (samples_in(limit_s) - cursor) * FRAME_BYTES])
            cursor += len(data) // FRAME_BYTES
    return Pcm(path)
