"""How many of the animals at five cameras are named right, as six other cameras' photos are reviewed.

usage: python -m benchmarks.learning FOOTAGE [HOME]
It uses real workers and models. HOME is one that has processed all of FOOTAGE/caltech already, and is copied.
"""

import csv
import random
import shutil
import sys
import time
from pathlib import Path

from benchmarks import HOME, table
from benchmarks.unseen import CHOSEN_ON
from clips.models import Area, Job, Output, Rerun, StageRun
from species.models import Learned, Sighting
from species.naming import describing, learning
from species.sightings import review
from species.taxonomy import lists
from tests.support.home import Home, wait_for

REVIEWED = (0, 10, 25, 50, 100, 1000)
# The data set's labels that are no species' name.
NAMES = {"cat": "Domestic Cat", "dog": "Domestic Dog", "rabbit": "Rabbit or Hare"}


def labels_in(footage):
    rows = csv.DictReader((footage / "caltech/manifest.csv").read_text().splitlines())
    return {
        (row["camera"], Path(row["file"]).name): NAMES.get(row["label"], row["label"].title())
        for row in rows
        if row["label"] not in ("person", "vehicle")
    }


def seen(labels, *, is_scored):
    """The sightings of each photo that was kept, with its true name."""
    by_clip = {}
    for sighting in Sighting.objects.current().select_related("clip__camera", "species").order_by("pk"):
        camera, name = sighting.clip.camera.name, sighting.clip.name
        if (camera, name) in labels and (camera not in CHOSEN_ON) == is_scored:
            by_clip.setdefault(sighting.clip, (labels[camera, name], []))[1].append(sighting)
    return by_clip


def shares(labels):
    """A photo is wrong if any of its names is. A broader name, such as "Animal", is neither."""
    checklist, scored = lists.checklist_for(Area.objects.get()), seen(labels, is_scored=True)
    right = wrong = 0
    for truth, sightings in scored.values():
        names = [sighting.species.name for sighting in sightings]
        is_wrong = not all(checklist.agree(name, truth) for name in names)
        wrong += is_wrong
        right += not is_wrong and any(checklist.is_within(name, truth) for name in names)
    found = Output.objects.filter(kind=Output.Kind.VIDEO).values_list("clip__camera__name", "clip__name")
    count = sum(photo in labels and photo[0] not in CHOSEN_ON for photo in found)
    return [count, f"{right / count:.0%}", f"{wrong / count:.0%}"]


def has_learned():
    is_busy = Job.objects.unfinished().exists() or Learned.objects.filter(is_applied=False).exists()
    return not (is_busy or learning.untrained())


def is_at_rest():
    return not (
        describing.is_any_missing() or Rerun.objects.exists() or StageRun.objects.unfinished().exists()
    )


def main(footage, processed):
    home, labels = Home(HOME), labels_in(footage)
    if processed:
        shutil.copytree(processed, HOME, dirs_exist_ok=True, ignore=shutil.ignore_patterns("run"))
    home.run("models")
    if not processed:
        Area.objects.create(name="Home", latitude=34.1, longitude=-118.6, overrides={"highlights": False})
        home.run("process", *sorted(footage.glob("caltech/camera-*")))
    rows, done = [], 0
    with home.up():
        wait_for(is_at_rest, "the embeddings", 3600, 1)
        random.Random(0).shuffle(others := list(seen(labels, is_scored=False).values()))
        for count in sorted({min(count, len(others)) for count in REVIEWED}):
            for truth, sightings in others[done:count]:
                surest = max(sightings, key=lambda sighting: sighting.merit)
                review.name(surest, lists.checklist_for(Area.objects.get())[truth], None)
            done, began = count, time.monotonic()
            wait_for(has_learned, "the new names", 600, 0.5)
            rows.append([count, *shares(labels), f"{time.monotonic() - began:.0f} s"])
            print(rows[-1], file=sys.stderr)
    table(["Photos reviewed", "Animals found", "Named right", "Named wrong", "Until the names changed"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else None)
