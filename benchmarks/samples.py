"""What the pipeline makes of each labelled sample video, as a Markdown table.

usage: python -m benchmarks.samples FOLDER [RESULTS.json]

FOLDER holds the videos and their manifest.csv. RESULTS.json is the output of an earlier `process --json`.
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

from clips.editing import spans
from clips.editing.spans import Span
from tests.support.home import Home


def labelled(text):
    return [Span(*map(float, part.split("-"))) for part in text.split(";") if part]


def main(folder, results=None):
    if results:
        reports = {Path(one["source"]).name: one for one in json.loads(results.read_bytes())}
    else:
        with tempfile.TemporaryDirectory() as scratch:
            reports = Home(Path(scratch, "home")).process(folder.resolve(), check=False)
    print("| File | Label | Result | Kept | Animal time kept | Person time kept | Names | Detector calls |")
    print("|---|---|---|---|---|---|---|---|")
    for row in csv.DictReader((folder / "manifest.csv").read_text().splitlines()):
        report = reports[row["file"]]
        kept, animal = [Span(*span) for span in report["kept"]], labelled(row["animal_s"])
        cells = [
            f"`{row['file']}`",
            row["animal"] or ("person" if row["person_s"] else "no animal"),
            "held" if report["held"] else (report["reason"] or report["status"]).split(":")[0].rstrip("."),
            f"{spans.total(kept):.1f} of {report['duration']:.1f} s",
            f"{spans.total(spans.intersect(kept, animal)) / spans.total(animal):.0%}" if animal else "",
            f"{spans.total(spans.intersect(kept, labelled(row['person_s']))):.1f} s"
            if row["person_s"]
            else "",
            ", ".join(
                dict.fromkeys("♪ " * (one["kind"] == "heard") + one["name"] for one in report["sightings"])
            ),
            str(report["detector_calls"]),
        ]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
