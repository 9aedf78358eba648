"""Whether good moments rank first: clear stills of animals, and spoiled copies, through real models.

usage: python -m benchmarks.moments FOOTAGE
"""

import json
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageFilter, ImageOps

from benchmarks import table
from tests.support.home import ROOT, Home

CLEAR = ("cattle-day", "chamois-day", "domestic-dog-day", "red-fox-day", "roe-deer-day", "cougar-night")
BEST_OF_EACH = """
SELECT camera.name, MAX(quality), best_point_json FROM species_sighting sighting
JOIN clips_clip clip ON clip.id = clip_id JOIN clips_camera camera ON camera.id = camera_id GROUP BY 1
"""


def spoiled(image, box):
    middle = (box[0] + box[2]) / 2 * image.width
    # The wider side is kept, so that the animal is no smaller in the picture.
    across = (0, middle) if middle > image.width / 2 else (middle, image.width)
    return {
        "far": ImageOps.expand(image, (image.width, image.height), "grey").resize(image.size),
        "blurred": image.filter(ImageFilter.GaussianBlur(image.width / 200)),
        "half out of frame": image.crop((across[0], 0, across[1], image.height)),
    }


def scores(home, folder, images):
    """A picture in which no animal is found has none."""
    for name, image in images.items():
        (folder / name).mkdir(parents=True)
        image.save(folder / name / "photo.jpg", quality=92)
    home.run("process", folder)
    return {name: (quality, json.loads(point)[1]) for name, quality, point in home.query(BEST_OF_EACH)}


def main(scratch, footage):
    home = Home(scratch / "home", PYTHONPATH=str(ROOT))
    home.python("from tests.support import fakes; fakes.spare_encodes()")
    stills = {name: Image.open(footage / f"stills/{name}.jpg").convert("RGB") for name in CLEAR}
    clear = scores(home, scratch / "clear", stills)
    copies = {name: spoiled(stills[name], box) for name, (_, box) in clear.items()}
    poor = {f"{name} {fault}": image for name, own in copies.items() for fault, image in own.items()}
    found = scores(
        home, scratch / "poor", poor | {"empty": Image.open(footage / "stills/empty-forest-day.jpg")}
    )
    faults = list(next(iter(copies.values())))
    rows = [
        [
            name,
            *(found.get(label, ("none",))[0] for label in (name, *(f"{name} {fault}" for fault in faults))),
        ]
        for name in clear
    ]
    table(["Still", "As it is", *faults], rows)
    print("empty:", found.get("empty", "none"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), Path(sys.argv[1]))
