"""Many tests publish the same few painted clips. ffmpeg encodes each once, and after that it is copied."""

from contextlib import contextmanager
from types import SimpleNamespace

from clips.media import encoding
from tests.support.once import made_once


def join(pictures, sound, path, real=encoding.join):
    made_once(
        path, [image.read_bytes() for image in (*pictures, sound.path)], lambda: real(pictures, sound, path)
    )


@contextmanager
def encoder_of(picture, rate, path, codec, real=encoding.encoder_of):
    def encode():
        with real(picture, rate, path, codec) as encoder:
            for frame in frames:
                encoder.write(frame)

    frames = []
    yield SimpleNamespace(write=lambda frame: frames.append(frame.copy()))
    made_once(path, [*frames, ascii((picture.output("-").get_args(), rate, codec)).encode()], encode)


def reuse(monkeypatch):
    monkeypatch.setitem(encoding.AAC_IN_MP4, "aac_coder", "fast")  # tests/system has the usual, slower one
    for function in (join, encoder_of):
        monkeypatch.setattr(encoding, function.__name__, function)
