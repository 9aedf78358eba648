"""A week at two made-up cameras, from scikit-image's public-domain photos."""

import os
from datetime import datetime, time, timedelta
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from PIL import ExifTags, Image, ImageOps

from clips.inference import samples
from clips.media.converter import rgb_as_bt709
from clips.media.encoding import film_encoder
from clips.media.pcm import Pcm, samples_in
from clips.storage.scratch import scratch_folder

SIZE, FRAME_RATE, VOICE_S = (768, 432), 10, 3
Shots = list[tuple[str, int]]  # the names of pictures, each with its seconds
When = tuple[int, time]  # how many days ago, and the time of day


# Each video's time, what it shows, and when a voice is heard.
VIDEOS: dict[str, tuple[When, Shots, float | None]] = {
    "Back door/cat-person-cat.mp4": ((1, time(7, 42)), [("cat", 9), ("person", 2), ("cat", 9)], None),
    "Back door/cat-and-a-voice.mp4": ((3, time(18, 5)), [("turned cat", 12)], 5.0),
    "Back door/empty-lawn.mp4": ((4, time(13, 20)), [("lawn", 6)], None),
}
PHOTOS: dict[str, tuple[When, str]] = {
    "Hedge/burst-1.jpg": ((2, time(6, 31, 0)), "cat"),
    "Hedge/burst-2.jpg": ((2, time(6, 31, 2)), "turned cat"),
    "Hedge/cat-at-night.jpg": ((5, time(23, 14)), "cat at night"),
    "Hedge/neighbour.jpg": ((6, time(11, 2)), "person"),
}


def write(folder: Path, zone: ZoneInfo, *, with_photos: bool) -> list[Path]:
    """The oldest first. It leaves the files that an earlier demo wrote, so that they count as duplicates."""

    def moment(when: When) -> datetime:
        return datetime.combine(datetime.now(zone).date() - timedelta(days=when[0]), when[1], zone)

    photos = PHOTOS if with_photos else {}
    for name in (*VIDEOS, *photos):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, (when, shots, voice_at_s) in VIDEOS.items():
        if not (folder / name).exists():
            _write_video(folder / name, shots, voice_at_s, moment(when))
    for name, (when, picture) in photos.items():
        if not (folder / name).exists():
            exif, taken = Image.Exif(), f"{moment(when):%Y:%m:%d %H:%M:%S}"
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
            _pictures()[picture].save(folder / name, quality=92, exif=exif)
    times = {name: moment(recipe[0]) for name, recipe in (VIDEOS | photos).items()}
    return [folder / name for name in sorted(times, key=times.__getitem__)]


def _write_video(path: Path, shots: Shots, voice_at_s: float | None, at: datetime) -> None:
    with scratch_folder() as scratch:
        sound, video = Pcm.silence(scratch / "sound.pcm"), scratch / path.name
        sound.add(0, samples.breeze(sum(seconds for _, seconds in shots))[:, None].repeat(2, axis=1))
        if voice_at_s:
            sound.add(samples_in(voice_at_s), samples.babble(VOICE_S)[:, None])
        with film_encoder(SIZE, FRAME_RATE, sound, video) as encoder:
            for picture, seconds in shots:
                frame = rgb_as_bt709(np.asarray(_pictures()[picture]))
                for _ in range(seconds * FRAME_RATE):
                    encoder.write(frame)
        os.utime(video, (at.timestamp(), at.timestamp()))
        video.replace(path)


@cache
def _pictures() -> dict[str, Image.Image]:
    photos = map(Image.fromarray, (samples.cat(), samples.person()[:320]))
    cat, person = (ImageOps.fit(photo, SIZE, Image.Resampling.LANCZOS) for photo in photos)
    return {
        "cat": cat,
        "turned cat": ImageOps.mirror(cat),
        "cat at night": ImageOps.grayscale(cat).convert("RGB"),
        "person": person,
        "lawn": Image.fromarray(samples.lawn(SIZE)),
    }
