"""Whether people who are shown briefly between or beside animals reach any output.

usage: python -m benchmarks.close_people FOOTAGE [SECONDS]...
Each labelled person is shown for 0.2 s and for 1 s. The videos go through `wildlife process`, with real
workers, and every frame that comes out is compared with the animal's picture.
"""

import sys
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from benchmarks import HOME, models, table
from benchmarks.gate.cases import labelled
from clips.editing.spans import Span
from clips.editing.timeline import Timeline
from tests.support.footage import frames_of, write_video
from tests.support.home import ROOT, Home

SIZE, BESIDE, SMALL, FPS = (640, 480), (240, 180), (64, 48), 5
# Far enough apart that some of the animal is kept between every two people.
APART_S = 16
ANIMAL = "keepers/CA-01_0008230.jpg"
DIFFERENT_LEVELS = 30


def picture_of(path, size=None):
    """The ranch camera's frames were squeezed into squares."""
    picture = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
    size = size or (SIZE if path.parent.name == "keepers" else picture.shape[1::-1])
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def published(footage, home, people, place, seconds):
    """The people who reach the output, and the share of the possible animal time that is kept."""
    plain = picture_of(footage / ANIMAL)
    frames = [plain] * (APART_S // 2 * FPS)
    for path in people:
        shown, (width, height) = plain.copy(), SIZE if place == "between" else BESIDE
        shown[-height:, :width] = picture_of(path, (width, height))
        frames += [shown] * round(seconds * FPS) + [plain] * round((APART_S - seconds) * FPS)
    name = f"{place}-{seconds}"
    (report,) = home.process(write_video(HOME / f"{name}.mp4", frames, FPS), "--camera", name).values()
    timeline = Timeline([Span(*span) for span in report["kept"]])
    usual, output = (
        cv2.resize(plain, SMALL, interpolation=cv2.INTER_AREA).astype(int),
        frames_of(report["video"], SMALL),
    )
    leaks = {
        people[
            int(timeline.to_source(timeline.cut_duration_s * (number + 0.5) / len(output)) // APART_S)
        ].name
        for number, frame in enumerate(output)
        if (np.abs(frame - usual).max(axis=2) > DIFFERENT_LEVELS).mean() > 0.02
    }
    possible_s = len(frames) / FPS - len(people) * (seconds + 2 * models.TUNING.person_buffer_s)
    return sorted(leaks), timeline.cut_duration_s / possible_s


def main(footage, lengths_s):
    home = Home(HOME / "home", PYTHONPATH=str(ROOT))
    home.python("from tests.support import fakes; fakes.spare_encodes()")
    people = [path for path, label in labelled(footage, "keepers", "stills") if "person" in label]
    rows = []
    for place, seconds in product(("beside", "between"), lengths_s):
        leaks, kept = published(footage, home, people, place, seconds)
        rows.append(
            [f"{place.title()}, for {seconds} s", len(people), ", ".join(leaks) or "None", f"{kept:.0%}"]
        )
        print(*rows[-1], file=sys.stderr, flush=True)
    table(["Shown", "People", "In the output", "Of the animal time outside their buffers, kept"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [float(argument) for argument in sys.argv[2:]] or [0.2, 1])
