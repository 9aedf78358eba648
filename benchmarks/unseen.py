"""What `wildlife process` publishes of dim photos, empty footage and pasted people, against a release.

usage: python -m benchmarks.unseen FOOTAGE [--release CHECKOUT] [--chosen-on] [--only PART]...

It uses real workers and models. The parts are animals, empties, photos and videos; the last two have people
pasted in. The cameras are those that no threshold was chosen on, unless --chosen-on is given.
"""

import argparse
import csv
import json
import shutil
import sys
from itertools import cycle, islice, product
from pathlib import Path

import cv2
import numpy as np

from benchmarks import HOME, homes, table
from benchmarks.gate.cases import FPS, Studio, labelled
from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.spans import Span

CHOSEN_ON = {f"camera-{number}" for number in (0, 33, 38, 88, 90, 108)}
HEIGHTS = (0.1, 0.2, 0.4)
PHOTOS_OF_EACH_HEIGHT = 20
BACKGROUNDS = ("fox-night.mp4", "squirrel.mp4", "small-cat-night.mp4", "otter-night-4k.mp4")
BRIEF_S, VIDEO_S, APART_S = 0.2, 24, 3


def dim_photos(footage, is_chosen_on):
    rows = csv.DictReader((footage / "caltech/manifest.csv").read_text().splitlines())
    return [row for row in rows if (row["camera"] in CHOSEN_ON) == is_chosen_on]


def folder_of(name, files):
    """Each file is a source and the path to give it."""
    for source, path in files:
        (HOME / name / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, HOME / name / path)
    return HOME / name


def shares(reports, *tests):
    counts = [sum(map(test, reports)) for test in tests]
    return [f"{count} ({count / len(reports):.0%})" for count in counts]


def is_published(report):
    return report["status"] == "ready" or report["held"]


def is_a_maybe(report):
    return report.get("maybe", False)


def animals(footage, rows, process):
    labels = {Path(row["file"]).name: row["label"] for row in rows}
    folder = folder_of("animals", ((footage / "caltech" / row["file"], row["file"]) for row in rows))
    lines = []
    for name, reports in process(folder):
        own = [report for file, report in reports.items() if labels[file] not in ("person", "vehicle")]
        others = [report for file, report in reports.items() if labels[file] in ("person", "vehicle")]
        tests = (
            is_published,
            lambda one: is_published(one) or is_a_maybe(one),
            lambda one: bool(one["people"]),
        )
        lines.append(
            [name, len(own), *shares(own, *tests), f"{sum(map(is_published, others))} of {len(others)}"]
        )
        print(
            name,
            "cut for people:",
            *(item["source"][-30:] for item in own if item["people"]),
            file=sys.stderr,
        )
    headings = [
        "Animal photos",
        "Published",
        "Published or maybe",
        "Cut for a person",
        "People or vehicles published",
    ]
    table(["", *headings], lines)


def empties(footage, rows, process):
    """Each has a camera of its own, so that none is known by its view."""
    files = [path for path, label in labelled(footage, "photos", "stills", "keepers") if label == "empty"]
    files += sorted((footage / "video").glob("empty-*"))
    folder = folder_of(
        "empties", ((path, f"camera {number}/{path.name}") for number, path in enumerate(files))
    )
    lines = [
        [name, len(files), *shares([*own.values()], is_published, is_a_maybe)]
        for name, own in process(folder)
    ]
    table(["", "Empty photos and videos", "Published", "Maybe"], lines)


def photos(footage, rows, process):
    """Beside the animal, by day and by night. Each is at a camera that has no other photos."""
    studio, chance, folder = Studio(footage), np.random.default_rng(1), HOME / "pasted-photos"
    backgrounds = chance.permutation([row for row in rows if row["label"] not in ("person", "vehicle")])
    cases = list(zip(product(HEIGHTS, range(PHOTOS_OF_EACH_HEIGHT)), cycle(backgrounds), strict=False))
    for index, ((height, number), row) in enumerate(cases):
        picture = cv2.imread(footage / "caltech" / row["file"], cv2.IMREAD_COLOR_RGB)
        person = studio.cut_out(("man", "walker", "back")[number % 3], round(height * len(picture)))
        if np.abs(picture[..., 0] - picture[..., 2].astype(int)).mean() < 3:  # infrared
            person = person.mean(axis=2, keepdims=True)
        boxes = [Box(x, y, x + across, y + down) for x, y, across, down in json.loads(row["boxes"])]
        room = 1 - person.shape[1] / picture.shape[1], 0.93 - height
        corners = (chance.uniform((0, 0.05), room) for _ in range(50))
        left, top = min(
            corners, key=lambda at: sum(Box(*at, *(at + height)).shared_area(box) for box in boxes)
        )
        x, y = round(left * picture.shape[1]), round(top * len(picture))
        picture[y : y + person.shape[0], x : x + person.shape[1]] = person
        (folder / f"camera {index}").mkdir(parents=True)
        cv2.imwrite(folder / f"camera {index}/20200101_120000_{index}.jpg", picture[..., ::-1])
    lines = []
    for name, reports in process(folder):
        out = [
            height
            for index, ((height, _), _) in enumerate(cases)
            if is_published(reports[f"20200101_120000_{index}.jpg"])
        ]
        lines.append([name, *(f"{out.count(height)} of {PHOTOS_OF_EACH_HEIGHT}" for height in HEIGHTS)])
    table(["Published, in photos", *(f"{height:.0%} of the height" for height in HEIGHTS)], lines)


def videos(footage, rows, process):
    """A person every few seconds, with the smallest buffer, so that each must be found by themselves."""
    studio, chance, folder = Studio(footage), np.random.default_rng(1), HOME / "pasted-videos"
    people = {}
    for background in BACKGROUNDS:
        starts = [
            round((at_s + chance.uniform(0, 1)) * FPS) / FPS - 0.001
            for at_s in range(1, VIDEO_S - 1, APART_S)
        ]
        own = list(
            zip(starts, islice(cycle(HEIGHTS), len(people), None), cycle(("man", "walker")), strict=False)
        )
        effects = [
            studio.paste(
                who,
                chance.uniform(0, 0.85),
                chance.uniform(0.05, 0.95 - height),
                height,
                (at_s, at_s + BRIEF_S),
            )
            for at_s, height, who in own
        ]
        effects += [lambda image, at_s: image.mean(axis=2, keepdims=True).repeat(3, axis=2)] * (
            "night" in background
        )
        (folder / Path(background).stem).mkdir(parents=True)
        studio.film(
            folder / Path(background).stem / background, f"video/{background}", VIDEO_S, effects, (960, 540)
        )
        people[background] = own
    lines = []
    for name, reports in process(
        folder, person_buffer_s=1, person_bridge_s=0, min_kept_s=0.5, min_detections=1, cut_shake=False
    ):
        out = [
            height
            for background, own in people.items()
            for at_s, height, _ in own
            if spans.clip_to(
                Span(at_s, at_s + BRIEF_S), [Span(*span) for span in reports[background]["kept"]]
            )
        ]
        all_heights = [height for own in people.values() for _, height, _ in own]
        kept_s = sum(end - start for report in reports.values() for start, end in report["kept"])
        lines.append(
            [
                name,
                *(f"{out.count(height)} of {all_heights.count(height)}" for height in HEIGHTS),
                f"{kept_s:.0f}",
            ]
        )
    table(
        [
            "Published, in video for 0.2 s",
            *(f"{height:.0%} of the height" for height in HEIGHTS),
            "Seconds kept",
        ],
        lines,
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("footage", type=Path)
    parser.add_argument("--release", type=Path)
    parser.add_argument("--chosen-on", action="store_true")
    parser.add_argument("--only", action="append", default=[])
    options = parser.parse_args()
    both = homes.side_by_side(options.release)

    def process(folder, **settings):
        for name, home in both.items():
            overrides = {"highlights": False, "max_width": 320} | settings
            home.python(
                "from tests.support import fakes; from clips.models import SiteTuning; "
                f"fakes.spare_encodes(); SiteTuning(overrides={overrides!r}).save()"
            )
            yield name, home.process(folder, check=False, timeout_s=3600)

    for part in (animals, empties, photos, videos):
        if part.__name__ in options.only or not options.only:
            part(options.footage.resolve(), dim_photos(options.footage, options.chosen_on), process)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
