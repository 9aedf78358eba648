"""A live stream as FLV tags, and the ffmpeg commands that pass it on untouched."""

import ssl
import struct
from fractions import Fraction
from typing import Any, NamedTuple

import av
import certifi
import ffmpeg
import numpy as np

from clips.media.pcm import RATE
from clips.media.runner import SECRETS, WithSecrets

AUDIO, VIDEO = 8, 9
AUDIO_KBPS = 128
FLV_HEADER = b"FLV\x01\x05\x00\x00\x00\x09\x00\x00\x00\x00"
PLAYLIST = "live.m3u8"


class Tag(NamedTuple):
    """Encoded once, and framed by each sender on its own clock."""

    kind: int
    stream_ms: int
    body: bytes
    is_keyframe: bool = False

    def as_flv(self, shift_ms: int) -> bytes:
        at_ms = self.stream_ms + shift_ms
        head = struct.pack(">II3x", self.kind << 24 | len(self.body), (at_ms & 0xFFFFFF) << 8 | at_ms >> 24)
        return b"".join([head, self.body, struct.pack(">I", len(head) + len(self.body))])


def picture_tag(stream_ms: int, picture: bytes, is_keyframe: bool) -> Tag:
    return Tag(VIDEO, stream_ms, (b"\x17" if is_keyframe else b"\x27") + b"\x01\0\0\0" + picture, is_keyframe)


class SoundEncoder:
    """One AAC encode for the whole stream. Joining separate ones would add a gap at every clip."""

    def __init__(self) -> None:
        self._codec: Any = av.CodecContext.create("aac", "w")
        self._codec.sample_rate, self._codec.layout, self._codec.format = RATE, "stereo", "fltp"
        self._codec.bit_rate, self._codec.time_base = AUDIO_KBPS * 1000, Fraction(1, RATE)
        self._codec.options = {"aac_coder": "fast", "aac_tns": "0", "aac_pns": "0", "aac_is": "0"}
        self._codec.open()
        self._samples = 0

    def opening_tags(self, picture_headers: bytes) -> list[Tag]:
        return [
            Tag(VIDEO, 0, b"\x17\0\0\0\0" + picture_headers),
            Tag(AUDIO, 0, b"\xaf\0" + self._codec.extradata),
        ]

    def encode(self, stereo: np.ndarray) -> list[Tag]:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(stereo.T), format="fltp", layout="stereo")
        frame.sample_rate, frame.pts, frame.time_base = RATE, self._samples, self._codec.time_base
        self._samples += len(stereo)
        return [
            Tag(AUDIO, round(packet.pts * 1000 / RATE), b"\xaf\x01" + bytes(packet))
            for packet in self._codec.encode(frame)
        ]


def to_rtmp(url: str, rate: int, offset_s: float = 0.0) -> WithSecrets:
    # ffmpeg checks no certificate unless it is told to, and the stream key is a password.
    authorities = ssl.get_default_verify_paths().cafile or certifi.where()
    tls = {"tls_verify": 1, "ca_file": authorities} if url.startswith("rtmps:") else {}
    scheme, _, server, path = url.split("/", 3)
    options = {"f": "flv", "flvflags": "no_duration_filesize", "r": rate, "output_ts_offset": offset_s}
    return WithSecrets(_passed_on(f"{scheme}//{server}", **options, **tls, **SECRETS), _app_and_key(path))


def _app_and_key(path: str) -> dict[str, str]:
    """Divides an address's path where ffmpeg would. An app may have a second part, which has no colon."""
    app, _, key = path.partition("/")
    instance, slash, rest = key.partition("/")
    if slash and ":" not in instance:
        app, key = f"{app}/{instance}", rest
    return {"rtmp_app": app} | ({"rtmp_playpath": key} if key else {})


def to_hls(name: str) -> Any:
    """Writes fragmented MP4 into the working folder. MPEG-TS's clock would wrap after 26 hours."""
    return _passed_on(
        PLAYLIST,
        f="hls",
        hls_time=2,
        hls_list_size=5,
        hls_flags="delete_segments+temp_file+omit_endlist",
        hls_segment_type="fmp4",
        hls_fmp4_init_filename=f"{name}.mp4",
        hls_segment_filename=f"{name}-%d.m4s",
        hls_start_number_source="epoch",
    )


def _passed_on(target: str, **options: Any) -> Any:
    stream = ffmpeg.input("pipe:", f="flv", analyzeduration=300_000, fpsprobesize=0)
    return stream.output(target, c="copy", **options).global_args("-progress", "pipe:1", "-stats_period", "1")
