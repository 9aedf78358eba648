"""The labelled photos through real workers and models: what is kept, and their times.

usage: python -m benchmarks.photos FOOTAGE [kept] [printed]

`kept` runs them as one camera's. `printed` reads their times again with the EXIF removed.
"""

import csv
import json
import sys
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

from PIL import Image

from benchmarks import table
from tests.support.home import ROOT, Home

ZONE = "America/Denver"
# Runs the intake stage alone, and prints each photo's time.
READ_TIMES = """
import json, pathlib
from django.conf import settings
from clips.models import Area, Photo
from clips.models.stages import Stage
from clips.pipeline import sending
from tests.support.driver import Driver
sending.submit = sending.send_next = lambda *ids: None
settings.GATHER_S = 0
driver = Driver(Area.objects.default())
for path in sorted(pathlib.Path({folder!r}).iterdir()):
    driver.take(path)
    driver.drain(skip=[one for one in Stage if one != Stage.INTAKE])
clips = {{one.name: (one.clip, one.taken_s) for one in Photo.objects.all()}}
print(json.dumps({{
    name: [clip.local_time.replace(tzinfo=None).isoformat(), after_s, clip.time_source, clip.time_doubtful]
    for name, (clip, after_s) in clips.items()
}}))
"""


def kind_of(row):
    return row["label"] if row["label"] in ("empty", "vehicle") else "animal"


def kept(folder, rows, scratch):
    home = Home(scratch / "home", PYTHONPATH=str(ROOT), TZ=ZONE)
    home.python("from tests.support import fakes; fakes.spare_encodes()")
    reports = {
        Path(report["source"]).name: report
        for report in json.loads(home.run("process", folder, "--json", timeout_s=7200).stdout)
    }
    published = Counter(kind_of(row) for row in rows if reports[row["file"]]["pictures"])
    right = Counter(
        kind_of(row)
        for row in rows
        if reports[row["file"]]["recorded_at"][:19] == row["taken_at"].replace(" ", "T")
        and not reports[row["file"]]["time_doubtful"]
    )
    for row in rows:
        if bool(reports[row["file"]]["pictures"]) != (kind_of(row) == "animal"):
            print(row["file"], row["label"], reports[row["file"]]["reason"], file=sys.stderr)
    counts = Counter(map(kind_of, rows))
    table(
        ["Shows", "Photos", "Published", "Time right"],
        [[kind, n, published[kind], right[kind]] for kind, n in counts.items()],
    )


def printed(folder, rows, scratch):
    (bare := scratch / "bare").mkdir()
    for row in rows:
        Image.open(folder / row["file"]).save(bare / row["file"], quality="keep", exif=b"")
    home = Home(scratch / "bare-home", PYTHONPATH=str(ROOT), TZ=ZONE)
    found, results = json.loads(home.python(READ_TIMES.format(folder=str(bare)))), Counter()
    for row in rows:
        start, after_s, source, is_doubtful = found[row["file"]]
        off_s = (
            datetime.fromisoformat(row["taken_at"]) - datetime.fromisoformat(start)
        ).total_seconds() - after_s
        # The strip is printed up to two seconds before the EXIF is written, and may have no seconds.
        result = "not read" if source != "strip" else "right" if -2 <= off_s <= 62 else "wrong"
        results[result, is_doubtful] += 1
        if result != "right":
            print(row["file"], row["taken_at"], found[row["file"]], file=sys.stderr)
    table(
        ["Printed time", "Trusted", "Marked doubtful"],
        [
            [outcome, results[outcome, False], results[outcome, True]]
            for outcome in ("right", "wrong", "not read")
        ],
    )


if __name__ == "__main__":
    photo_folder = Path(sys.argv[1], "photos").resolve()
    manifest = list(csv.DictReader((photo_folder / "manifest.csv").read_text().splitlines()))
    with tempfile.TemporaryDirectory() as temporary:
        for part in (kept, printed):
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(photo_folder, manifest, Path(temporary))
