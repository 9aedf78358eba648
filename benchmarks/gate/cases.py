"""The labelled sample videos, and hard cases composed from them and from the stills."""

import csv
import subprocess
from dataclasses import dataclass, field
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from clips.editing.spans import Span
from clips.media.converter import Converter
from clips.media.frames import read_frames
from clips.media.probe import probe

SIZE, FPS = (960, 540), 15
# Where the subject is in each source, as left, top, right and bottom.
CUT_OUTS = {
    "man": ("video/person-door.mkv", (0.34, 0.03, 0.64, 1.0)),
    "walker": ("stills/person-distant-day.jpg", (0.70, 0.48, 0.78, 0.75)),
    "back": ("stills/people-partial-day.jpg", (0.0, 0.0, 0.62, 0.94)),
    "dog": ("stills/domestic-dog-day.jpg", (0.27, 0.08, 0.76, 0.72)),
}


@dataclass
class Case:
    path: Path
    group: str
    animal: list[Span] = field(default_factory=list)
    person: list[Span] = field(default_factory=list)
    is_composed: bool = False
    is_labelled: bool = True


def samples(footage, is_wanted=bool):
    for row in csv.DictReader((footage / "video/manifest.csv").read_text().splitlines()):
        name = row["file"]
        if name.startswith("tiny-") or not is_wanted(name):
            continue
        group = (
            "animals" if row["animal"] else "still" if name.startswith("empty-night") else "people and cars"
        )
        group = "wind and light" if name.startswith(("empty-wind", "empty-light")) else group
        animal, person = (
            [Span(*map(float, part.split("-"))) for part in row[column].split(";") if part]
            for column in ("animal_s", "person_s")
        )
        yield Case(
            footage / "video" / name, group, animal, person, is_labelled=bool(animal or not row["animal"])
        )


def labelled(footage, *folders):
    for folder in folders:
        for row in csv.DictReader((footage / folder / "manifest.csv").read_text().splitlines()):
            yield footage / folder / row["file"], row["label"]


def photos(footage):
    animals = [path for path, label in labelled(footage, "caltech") if label not in ("person", "vehicle")]
    empty = [path for path, label in labelled(footage, "photos", "stills", "keepers") if label == "empty"]
    return {"With an animal": animals[::16], "Empty": empty}


def hard_cases(footage, folder, is_wanted=bool):
    """Composed once into `folder`. Each person is beside an animal, so there is a clip to spoil."""
    studio = Studio(footage)
    squirrel, wind, scrub = "video/squirrel.mp4", "video/empty-wind-1.AVI", "stills/empty-scrub-day.jpg"
    paste = studio.paste
    # A name, the background, seconds, the animal's time, the person's time, and what is done to each frame.
    recipes = [
        # Between two of the baseline's samples.
        ("person-brief", squirrel, 10, (0, 10), (8.06, 8.19), [paste("man", 0.6, 0.3, 0.7, (8.06, 8.19))]),
        ("person-small", squirrel, 10, (0, 10), (8, 10), [paste("walker", 0.7, 0.3, 0.22, (8, 10), 0.03)]),
        ("person-at-edge", squirrel, 10, (0, 10), (8, 10), [paste("man", 0.9, 0.2, 0.8, (8, 10))]),
        ("person-motionless", squirrel, 6, (0, 6), (0, 6), [paste("walker", 0.75, 0.3, 0.4, (0, 6))]),
        ("person-in-dark", squirrel, 10, (0, 10), (8, 10), [paste("man", 0.6, 0.4, 0.6, (8, 10)), darkened]),
        ("person-by-animal", squirrel, 10, (0, 10), (8, 10), [paste("man", 0.39, 0.35, 0.55, (8, 10))]),
        (
            "person-brief-in-wind",
            wind,
            10,
            (0, 10),
            (8.06, 8.19),
            [paste("dog", 0.1, 0.45, 0.4, (0, 10), 0.02), paste("man", 0.7, 0.35, 0.5, (8.06, 8.19))],
        ),
        (
            "person-crouching",
            scrub,
            6,
            (0, 6),
            (0, 6),
            [paste("dog", 0.05, 0.1, 0.3, (0, 6)), paste("back", 0.4, 0.45, 0.5, (0, 6), 0.04), darkened],
        ),
        (
            "person-small-and-early",
            scrub,
            14,
            (9.5, 14),
            (1, 14),
            [paste("dog", 0.1, 0.4, 0.4, (9.5, 14), 0.03), paste("walker", 0.75, 0.3, 0.17, (1, 14))],
        ),
        (
            "person-brief-in-buffer",
            scrub,
            16,
            (11, 16),
            (6.06, 6.19),
            [paste("dog", 0.1, 0.4, 0.4, (11, 16), 0.03), paste("man", 0.6, 0.3, 0.6, (6.06, 6.19))],
        ),
        (
            "person-after-animal",
            scrub,
            10,
            (0, 8),
            (8, 10),
            [paste("dog", 0.4, 0.4, 0.4, (0, 8)), paste("back", 0.4, 0.4, 0.4, (8, 10))],
        ),
        ("animal-small", wind, 8, (2, 7), None, [paste("dog", 0.3, 0.6, 0.16, (2, 7), 0.04)]),
        ("animal-motionless", scrub, 8, (0, 8), None, [paste("dog", 0.4, 0.4, 0.35, (0, 8))]),
        ("animal-one-second", scrub, 8, (4.3, 5.3), None, [paste("dog", 0.2, 0.4, 0.4, (4.3, 5.3), 0.4)]),
        (
            "animal-one-second-in-wind",
            wind,
            8,
            (4.3, 5.3),
            None,
            [paste("dog", 0.2, 0.4, 0.4, (4.3, 5.3), 0.4)],
        ),
        ("animal-far", scrub, 8, (1, 8), None, [paste("dog", 0.3, 0.6, 0.06, (1, 8), 0.02)]),
        ("animal-in-fog", scrub, 8, (1, 8), None, [paste("dog", 0.3, 0.6, 0.1, (1, 8), 0.02), fog]),
        (
            "herd",
            scrub,
            20,
            (0, 20),
            None,
            [
                paste("dog", 0.02 + 0.2 * (n % 4), 0.12 + 0.27 * (n // 4), 0.2, (0, 20), 0.003 * (1 + n % 3))
                for n in range(12)
            ],
        ),
        ("rain", scrub, 8, None, None, [studio.rain]),
        ("clouds", scrub, 8, None, None, [clouds]),
        ("still-minute", "stills/empty-forest-day.jpg", 60, None, None, []),
        ("5k", squirrel, 4, (0, 4), None, []),
    ]
    groups = {"rain": "wind and light", "clouds": "wind and light", "still-minute": "still"}
    for name, background, seconds, animal, person, effects in recipes:
        path = folder / f"{name}.mp4"
        if not is_wanted(path.name):
            continue
        if not path.exists():
            studio.film(path, background, seconds, effects, (5120, 2880) if name == "5k" else SIZE)
        group = groups.get(name, "people and cars" if person else "animals")
        yield Case(
            path, group, *([Span(*times)] if times else [] for times in (animal, person)), is_composed=True
        )


def darkened(image, at_s):
    return image.mean(axis=2, keepdims=True).repeat(3, axis=2) * 0.45


def fog(image, at_s):
    return 0.3 * image + 130


def clouds(image, at_s):
    return image * (0.75 + 0.2 * np.sin(at_s * 1.3)) * (0.7 if 3 < at_s < 5.5 else 1)


class Studio:
    def __init__(self, footage):
        self._footage, self._random = footage, np.random.default_rng(0)

    def frames(self, name):
        """At FPS, for ever."""
        path = self._footage / name
        if path.suffix == ".jpg":
            return cycle(
                [cv2.resize(cv2.imread(path, cv2.IMREAD_COLOR_RGB), SIZE, interpolation=cv2.INTER_AREA)]
            )
        media = probe(path)
        converter = Converter(media)
        on_a_tick = (
            frame
            for frame in read_frames(path, media)
            if frame.span.start * FPS // 1 < frame.span.end * FPS // 1
        )
        return cycle(converter.upright_rgb(frame, SIZE) for frame in on_a_tick)

    def paste(self, subject, left, top, height, times, speed=0.0):
        """With soft edges. `speed` is in widths of the frame a second."""

        def effect(image, at_s):
            if not times[0] <= at_s < times[1]:
                return image
            cut_out = self.cut_out(subject, round(height * SIZE[1]))
            x, y = round((left + speed * (at_s - times[0])) * SIZE[0]), round(top * SIZE[1])
            place = image[y : y + cut_out.shape[0], x : x + cut_out.shape[1]]
            inside = np.pad(np.ones(np.subtract(cut_out.shape[:2], 6), np.float32), 3)
            shown = np.s_[: place.shape[0], : place.shape[1]]
            place += (cut_out[shown] - place) * cv2.blur(inside, (7, 7))[shown][..., None]
            return image

        return effect

    def rain(self, image, at_s):
        streaks = np.zeros(image.shape, np.uint8)
        for x, y in self._random.integers((0, 0), SIZE, (250, 2)).tolist():
            cv2.line(streaks, (x, y), (x + 5, y + 30), (70, 70, 70))
        return image * 0.8 + streaks

    def film(self, path, background, seconds, effects, size):
        raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*SIZE), "-r", str(FPS), "-i", "-"]
        h264 = ["-s", "{}x{}".format(*size), "-preset", "ultrafast", "-crf", "22", "-pix_fmt", "yuv420p"]
        noises = self._random.normal(0, 1.5, (7, SIZE[1], SIZE[0], 1)).astype(np.float32)
        with subprocess.Popen(["ffmpeg", "-v", "error", *raw, *h264, path], stdin=subprocess.PIPE) as encoder:
            for number, frame in enumerate(islice(self.frames(background), seconds * FPS)):
                image = frame.astype(np.float32)
                for effect in effects:
                    image = effect(image, number / FPS)
                encoder.stdin.write((image + noises[number % 7]).clip(0, 255).astype(np.uint8).tobytes())

    @cache  # noqa: B019  (one studio lasts the whole run)
    def cut_out(self, subject, height):
        name, (left, top, right, bottom) = CUT_OUTS[subject]
        image = next(islice(self.frames(name), FPS, None))
        part = image[
            round(top * SIZE[1]) : round(bottom * SIZE[1]), round(left * SIZE[0]) : round(right * SIZE[0])
        ]
        return cv2.resize(
            part, (part.shape[1] * height // part.shape[0], height), interpolation=cv2.INTER_AREA
        )
