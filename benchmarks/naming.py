"""How the labelled stills are named: right, rolled up to a group that holds the truth, wrong, or not at all.

usage: python -m benchmarks.naming FOOTAGE [DETECTOR]

Each still is taken as a motionless clip is: in an area with no coordinates, and in one in its own region.
"""

import csv
import sys
from collections import Counter
from pathlib import Path

import cv2

from benchmarks.gate import detectors
from clips.detection.crops import square_around
from clips.detection.tracks import joined_and_tracked
from clips.editing.findings import Check, Crop, Scan, Subject
from clips.editing.tuning import Tuning
from clips.inference import catalogue
from species.naming.classifying import classify_in_batches, confidence_needed
from species.naming.tracks import Tracks
from species.naming.visits import conclude
from species.taxonomy.tree import REGIONS, Checklist, species_of

TUNING = Tuning()
EUROPE, AMERICA = "Europe", "North America"
# The manifest's labels, as our taxa. A label that is a group counts as right for any of its members.
TRUTH = {
    "american black bear": ("American Black Bear", AMERICA),
    "cougar": ("Cougar", AMERICA),
    "coyote": ("Coyote", AMERICA),
    "bobcat": ("Bobcat", AMERICA),
    "wolf": ("Gray Wolf", AMERICA),
    "grey fox": ("Gray Fox", AMERICA),
    "virginia opossum": ("Virginia Opossum", AMERICA),
    "striped skunk": ("Striped Skunk", AMERICA),
    "eastern fox squirrel": ("Fox Squirrel", AMERICA),
    "american crow": ("American Crow", AMERICA),
    "rabbit": ("Rabbit or Hare", AMERICA),
    "deer": ("Deer", AMERICA),
    "domestic dog": ("Domestic Dog", AMERICA),
    "domestic cattle": ("Cattle", AMERICA),
    "heron (Ardea)": ("Gray Heron", EUROPE),
    "badger": ("European Badger", EUROPE),
    "chamois": ("Chamois", EUROPE),
    "fox": ("Red Fox", EUROPE),
    "roe deer": ("Roe Deer", EUROPE),
    "squirrel": ("Eurasian Red Squirrel", EUROPE),
    "wild boar": ("Wild Boar", EUROPE),
}


def names_for(picture, detector, sight, checklist):
    size = detector.input_size(picture.shape[1::-1])
    (found,) = detector.detect([cv2.resize(picture, size, interpolation=cv2.INTER_AREA)])
    animals = [
        one for one in found if one.subject == Subject.ANIMAL and one.confidence >= TUNING.animal_confidence
    ]
    if any(one.subject == Subject.PERSON and one.confidence >= TUNING.person_confidence for one in found):
        return []  # it is cut
    checks = [Check(at_s, not at_s, tuple(animals)) for at_s in (0, 1, 3)]
    crops = [Crop(f"{number}", 0, one.box, one.quality) for number, one in enumerate(animals)]
    scan = joined_and_tracked(
        [Scan(checks, surveyed_s=6, crops=crops, needs_second_opinion=not detector.trained_on_camera_traps)]
    )
    batches = classify_in_batches(sight, scan.crops, lambda crop: square_around(crop.box, picture), checklist)
    looks = [look for batch in batches for look in batch]
    confidence = confidence_needed(catalogue.VIT, TUNING, has_place=checklist.is_local)
    seen, _ = conclude(Tracks(scan, TUNING.animal_confidence), looks, checklist, confidence)
    return [(one.name, one.count) for one in seen.appearances]


def main(footage, detector_name=catalogue.DETR.name):
    detector, sight = (
        detectors.as_shipped(spec) for spec in (detectors.spec_of(detector_name), catalogue.VIT)
    )
    tree, counts = (
        Checklist(species_of(REGIONS), is_local=False),
        {"No coordinates": Counter(), "In its region": Counter()},
    )
    for row in csv.DictReader(Path(footage, "stills/manifest.csv").read_text().splitlines()):
        truth, region = TRUTH.get(row["label"], (None, AMERICA))  # any name is wrong for the others
        picture = cv2.imread(Path(footage, "stills", row["file"]), cv2.IMREAD_COLOR_RGB)
        checklists = tree, Checklist(species_of([region]), is_local=True)
        for count, checklist in zip(counts.values(), checklists, strict=True):
            names = names_for(picture, detector, sight, checklist)
            print(row["file"], names, file=sys.stderr)
            count["no name"] += bool(truth and not names)
            for name, _ in names:
                is_right = truth and tree.is_within(name, truth)
                is_above = truth and tree.is_within(truth, name)
                count["right" if is_right else "rolled up" if is_above else "wrong"] += 1

    print("| Area | Right | Rolled up | Wrong | No name | Wrong, of those shown |\n|---|---|---|---|---|---|")
    for area, count in counts.items():
        numbers = " | ".join(str(count[one]) for one in ("right", "rolled up", "wrong", "no name"))
        print(f"| {area} | {numbers} | {count['wrong'] / (count.total() - count['no name']):.0%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
