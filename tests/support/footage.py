"""Paints test footage, and reads outputs back with ffmpeg, independently of the code under test."""

import json
import os
import re
import struct
import subprocess
import tempfile

import cv2
import numpy as np
from django.conf import settings

from tests.support.once import made_once

RATE = 48_000
ANIMAL, PERSON, VEHICLE, APE = (20, 220, 20), (220, 20, 20), (20, 20, 220), (220, 220, 20)
# The same to the fake detector and to its names, but not to its embeddings.
OTHER_ANIMAL = (20, 220, 55)
# The fake detector misses both. The fake witness sees a person in the first, and cannot name the second.
SLEEVE, STRANGE = (220, 20, 220), (20, 220, 220)
# Only the fake finder sees it.
FAINT = (240, 130, 20)
VOICE_HZ, BIRD_HZ = 1000, 5000
H264 = ["-c:v", "libx264", "-preset", "ultrafast", "-crf", "18", "-pix_fmt", "yuv420p"]
AAC = ["-b:a", "192k", "-aac_coder", "fast"]
EXACT_RGB = ["-sws_flags", "bicubic+accurate_rnd+full_chroma_int", "-pix_fmt", "rgb24"]
PLACES = {
    ANIMAL: (0.1, 0.3),
    OTHER_ANIMAL: (0.1, 0.3),
    APE: (0.1, 0.3),
    FAINT: (0.1, 0.3),
    PERSON: (0.7, 0.2),
    SLEEVE: (0.7, 0.2),
    STRANGE: (0.7, 0.2),
    VEHICLE: (0.4, 0.6),
}


def ffmpeg(*arguments, stdin=None):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=stdin or b"", stdout=subprocess.PIPE, check=True).stdout


def ffprobe(path):
    command = ["ffprobe", "-v", "error", "-show_format", "-show_streams", "-of", "json", path]
    return json.loads(subprocess.check_output(command))


def texture(size, seed=0):
    noise = np.random.default_rng(seed).integers(60, 190, (size[1] // 4, size[0] // 4), np.uint8)
    return cv2.cvtColor(cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC), cv2.COLOR_GRAY2RGB)


def patch(image, colour, left, top, side=0.25):
    height, width = image.shape[:2]
    x, y, pixels = int(left * width), int(top * height), int(side * height)
    image[max(0, y) : y + pixels, max(0, x) : max(0, x + pixels)] = colour
    return image


def write_video(path, frames, fps=10, sound=None, options=()):
    def encode():
        with tempfile.NamedTemporaryFile() as raw:
            raw.write(samples)
            raw.flush()
            with_sound = (
                ["-f", "f32le", "-ar", RATE, "-ac", sound.ndim, "-i", raw.name, *AAC] if samples else []
            )
            ffmpeg(*picture, *with_sound, *H264, *options, path, stdin=pixels)

    frames = list(frames)
    pixels = b"".join(frame.tobytes() for frame in frames)
    samples = b"" if sound is None else sound.astype("<f4").tobytes()
    size = f"{frames[0].shape[1]}x{frames[0].shape[0]}"
    picture = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", fps, "-i", "-"]
    path.parent.mkdir(parents=True, exist_ok=True)
    made_once(
        path, [pixels, samples, ascii((path.suffix, picture, np.ndim(sound), options)).encode()], encode
    )
    return path


def scene(path, seconds, *visitors, fps=10, size=(160, 96), seed=0, **keywords):
    """Each visitor is a colour, and the times at which it comes and goes."""
    background = texture(size, seed)

    def frame(at_s):
        image = background.copy()
        for colour, start_s, end_s in visitors:
            if start_s <= at_s + 1e-6 < end_s:
                patch(image, colour, *PLACES[colour])
        return image

    return write_video(path, (frame(n / fps) for n in range(round(seconds * fps))), fps, **keywords)


def noise_with(seconds, *tones, level=0.01):
    """Each tone is a pitch, and the times at which it starts and stops."""
    time_s = np.arange(round(seconds * RATE)) / RATE
    sound = np.convolve(np.random.default_rng(0).normal(0, level, len(time_s)), np.ones(4) / 2, "same")
    for hertz, start_s, end_s in tones:
        sound += 0.2 * np.sin(2 * np.pi * hertz * time_s) * ((start_s <= time_s) & (time_s < end_s))
    return sound


def frames_of(path, size=(160, 96)):
    pixels = ffmpeg("-i", path, "-s", "{}x{}".format(*size), *EXACT_RGB, "-f", "rawvideo", "-")
    return np.frombuffer(pixels, np.uint8).reshape(-1, size[1], size[0], 3)


def sound_of(path):
    return np.frombuffer(ffmpeg("-i", path, "-ar", RATE, "-ac", 2, "-f", "f32le", "-"), "<f4")[::2].copy()


def mask(image, colour):
    """Of a picture, or a stack of them."""
    rows = np.ascontiguousarray(image).reshape(-1, *image.shape[-2:])
    within = cv2.inRange(
        rows, tuple(int(level) - 49 for level in colour), tuple(int(level) + 49 for level in colour)
    )
    return within.reshape(image.shape[:-1]) > 0


def shows(frames, colour):
    return np.array([mask(frame, colour).sum() > 20 for frame in frames])


def lufs_of(path):
    """By ffmpeg's meter, which owes nothing to ours."""
    command = ["ffmpeg", "-nostats", "-i", str(path), "-vn", "-af", "ebur128", "-f", "null", "-"]
    return float(
        re.findall(r"I: +(\S+) LUFS", subprocess.run(command, capture_output=True, text=True).stderr)[-1]
    )


def tone_level(sound, hertz):
    return 2 * abs(np.mean(sound * np.exp(2j * np.pi * hertz * np.arange(len(sound)) / RATE)))


def tone_times(sound, hertz, step_s=0.02):
    step = round(step_s * RATE)
    return [
        at / RATE
        for at in range(0, len(sound) - step, step)
        if tone_level(sound[at : at + step], hertz) > 0.03
    ]


def flash_and_beep(path, seconds, fps, seed=0):
    """An animal, with a white bar along the top and a beep, both 0.6 s in."""
    plain = patch(texture((160, 90), seed), ANIMAL, *PLACES[ANIMAL])
    bright = np.vstack([np.full_like(plain[:10], 255), plain[10:]])
    frames = [bright if 0.6 <= n / fps + 1e-6 < 0.8 else plain for n in range(round(seconds * fps))]
    return write_video(path, frames, fps, noise_with(seconds, (3000, 0.6, 0.8), level=0.002))


def stored_path(key):
    return settings.MEDIA_ROOT / key


def set_display_matrix(path, a, b, c, d):
    """Of an MP4's first track. A player shows the stored point (x, y) at (ax + cy, bx + dy)."""
    data = bytearray(path.read_bytes())
    matrix_at = data.index(b"tkhd", data.rindex(b"moov")) + 44
    struct.pack_into(">5i", data, matrix_at, *(65536 * cell for cell in (a, b, 0, c, d)))
    path.write_bytes(data)
    return path


def dated(path, file_time_s):
    os.utime(path, (file_time_s, file_time_s))
    return path


def drop_into(inbox, path, hour):
    """As if it was recorded at that hour of one day, so that it adjoins no file of another hour."""
    inbox.mkdir(parents=True, exist_ok=True)
    dated(path, 1_750_000_000 + 3600 * hour).rename(inbox / path.name)
