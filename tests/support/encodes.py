"""Many tests publish the same few painted clips. ffmpeg encodes each once, and after that it is copied."""

from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

from clips.media import encoding
from tests.support.once import made_once


def join(pictures, sound, path, real=encoding.join):
    made_once(
        path, [image.read_bytes() for image in (*pictures, sound.path)], lambda: real(pictures, sound, path)
    )


def thumbnail(video, cut_s, path, *width, real=encoding.thumbnail):
    made_once(
        path, [video.read_bytes(), ascii((cut_s, width)).encode()], lambda: real(video, cut_s, path, *width)
    )


@contextmanager
def picture_encoder(media, max_width, path, *options, real=encoding.picture_encoder):
    def encode():
        with real(media, max_width, path, *options) as encoder:
            for frame in frames:
                encoder.write(frame)

    frames = []
    yield SimpleNamespace(write=lambda frame: frames.append(frame.copy()))
    made_once(path, [*frames, ascii((replace(media, created=""), max_width, options)).encode()], encode)


def reuse(monkeypatch):
    for function in (join, thumbnail, picture_encoder):
        monkeypatch.setattr(encoding, function.__name__, function)
