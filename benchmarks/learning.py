"""Whether five corrections teach a species, and whether other species then start to get its name.

usage: python -m benchmarks.learning FOOTAGE

Each sample video is cut into stretches that stand for visits. Five are corrected, and the others, which share
no frame with them, are named. Every other species' visits and stills are named too: as they are, and pasted
into the taught camera's own scene, since a shared background is what could mislead.
"""

import csv
import re
import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks import table
from benchmarks.models import TUNING, as_shipped
from clips.detection.crops import SIDE_PX, as_stored
from clips.editing.boxes import WHOLE_FRAME
from clips.editing.findings import Check, Crop, Detection, Scan, Subject
from clips.inference import catalogue
from clips.media import stills
from clips.media.probe import probe
from species.naming import lessons
from species.naming.appearances import conclude
from species.naming.classifying import Classifier
from species.naming.tracks import Tracks
from species.taxonomy.tree import USUAL_REGIONS, Checklist, Taxon, species_of

TAUGHT, VISITS, CROPS_IN_A_VISIT = 5, 12, 2
# Only the fox and the tit are on a list. The classifier has never heard of the other names.
SPECIES = {
    "fox-night.mp4": "Red Fox",
    "squirrel.mp4": "The first squirrel",
    "squirrel-handheld.mp4": "The second squirrel",
    "blue-tit-feeder.mp4": "Eurasian Blue Tit",
    "otter-night-4k.mp4": "The otter",
    "small-cat-night.mp4": "The small cat",
    "chimpanzees.mp4": "Chimpanzee",
}
# The stills' labels that are one of those species.
STILLS = {"fox": "Red Fox"}
CHECKLIST = Checklist(species_of(USUAL_REGIONS), is_local=False)


class Namer:
    def __init__(self):
        self._detector, self._sight = map(as_shipped, (catalogue.DETR, catalogue.SIGLIP_2))

    def crop_of(self, picture):
        size = self._detector.input_size(picture.shape[1::-1])
        (found,) = self._detector.detect([cv2.resize(picture, size, interpolation=cv2.INTER_AREA)])
        animals = [
            item
            for item in found
            if item.subject == Subject.ANIMAL and item.confidence >= TUNING.animal_confidence
        ]
        return [as_stored(max(animals, key=lambda one: one.quality).box, picture)] if animals else []

    def classify(self, pictures):
        crops = [Crop(str(number), 0, WHOLE_FRAME, 1, track=1) for number in range(len(pictures))]
        classifier = Classifier(self._sight, CHECKLIST)
        return list(classifier.classify(crops, lambda crop: pictures[int(crop.name)]))


def name_of(looks, taught=None):
    scan = Scan([Check(0, True, (Detection(Subject.ANIMAL, 1, WHOLE_FRAME, track=1),))], surveyed_s=4)
    seen, _ = conclude(Tracks(scan, TUNING), looks, CHECKLIST, TUNING.unplaced_confidence, taught)
    return seen.appearances[0].name if seen.appearances else None


def visits_in(path, times, namer):
    media, (start_s, end_s) = probe(path), map(float, times.split("-"))
    moments = np.linspace(start_s, end_s, VISITS * CROPS_IN_A_VISIT + 2)[1:-1].reshape(VISITS, -1)
    visits = (
        [crop for at_s in visit for crop in namer.crop_of(stills.of_original(path, media, at_s, 1920))]
        for visit in moments
    )
    return [crops for crops in visits if crops]


def pasted(animal, scene):
    """The middle of one crop within the rim of another, and in infrared grey if that is."""
    if np.ptp(scene, axis=2).mean() < 4:
        animal = cv2.cvtColor(cv2.cvtColor(animal, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    middle = cv2.circle(
        np.zeros((SIDE_PX, SIDE_PX), np.float32), (SIDE_PX // 2,) * 2, SIDE_PX * 9 // 20, 1, -1
    )
    share = cv2.GaussianBlur(middle, (0, 0), 4)[..., None]
    return (share * animal + (1 - share) * scene).astype(np.uint8)


def rows_of(footage, folder):
    return list(csv.DictReader(Path(footage, folder, "manifest.csv").read_text().splitlines()))


def main(footage):
    namer = Namer()
    videos = {
        SPECIES[row["file"]]: visits_in(Path(footage, "video", row["file"]), row["animal_s"], namer)
        for row in rows_of(footage, "video")
        if row["file"] in SPECIES
    }
    everyone = [(name, crops) for name, visits in videos.items() for crops in visits]
    for row in (
        row for row in rows_of(footage, "stills") if not re.search("person|vehicle|empty", row["label"])
    ):
        if crops := namer.crop_of(cv2.imread(Path(footage, "stills", row["file"]), cv2.IMREAD_COLOR_RGB)):
            everyone.append((STILLS.get(row["label"], row["label"]), crops))
    looks = {id(crops): namer.classify(crops) for _, crops in everyone}

    rows = []
    for name, visits in videos.items():
        vectors = (
            lessons.mean_of([look.embedding for look in looks[id(crops)]]) for crops in visits[:TAUGHT]
        )
        taught = lessons.Lessons(
            [(Taxon(name, "", "Animal"), lessons.as_vector(lessons.as_bytes(vector))) for vector in vectors],
            catalogue.SIGLIP_2.same_species,
        )
        own = [looks[id(crops)] for crops in visits[TAUGHT:]]
        elsewhere = [
            looks[id(crops)]
            for truth, crops in everyone
            if truth == name and not any(crops is visit for visit in visits)
        ]
        others = [crops for truth, crops in everyone if truth != name]
        in_its_scene = [namer.classify([pasted(crop, visits[0][0]) for crop in crops]) for crops in others]

        def gained(tested, name=name, taught=taught):
            before, after = (
                sum(name_of(visit, known) == name for visit in tested) for known in (None, taught)
            )
            return f"{before} to {after} of {len(tested)}" if tested else ""

        rows.append(
            [name, *map(gained, (own, elsewhere, [looks[id(crops)] for crops in others], in_its_scene))]
        )
    table(
        ["Taught", "Its other visits", "At other cameras", "Other species", "Other species, in its scene"],
        rows,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
