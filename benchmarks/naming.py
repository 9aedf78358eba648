"""How the labelled photos are named in their region, as `wildlife evaluate` would score them.

usage: python -m benchmarks.naming FOOTAGE [DETECTOR]
The photos are split in two by camera and day. Prompts and thresholds were chosen on the first half only.
"""

import csv
import sys
from pathlib import Path

from benchmarks import models, table
from clips.editing.findings import Subject
from clips.inference import catalogue
from species.evaluation import report
from species.evaluation.scoring import Example, Naming, Result, Totals, score
from species.taxonomy.tree import shipped

# The manifest's labels, as our taxa. A label that is a group counts as right for any of its members.
TRUTH = {
    label: label.title()
    for label in ["bear", "bird", "bobcat", "cattle", "cougar", "coyote", "deer", "moose"]
}
TRUTH["rabbit"] = "Rabbit or Hare"


def halves(rows):
    def day_of(row):
        return row["make"].lower(), row["model"], row["taken_at"][:10]

    days = sorted({day_of(row) for row in rows})
    return [[row for row in rows if days.index(day_of(row)) % 2 == half] for half in (0, 1)]


def figures(scores):
    totals = Totals.of(scores)
    no_name = sum(not score.names for score in scores)
    wrong = totals.names[Naming.WRONG]
    return [
        len(scores),
        f"{totals.named_right} ({totals.named_right / len(scores):.0%})",
        totals.names[Naming.BROADER],
        f"{wrong} ({wrong / totals.names.total():.0%})",
        no_name,
        totals.results[Result.ANIMAL_CUT],
    ]


def main(footage, detector=catalogue.DETR.name):
    folder = Path(footage, "photos")
    setup = models.setup_with(models.as_shipped(models.spec_of(detector)), "North America")
    rows = [
        row
        for row in csv.DictReader((folder / "manifest.csv").read_text().splitlines())
        if row["label"] in TRUTH
    ]
    chosen_on, held_out = (
        [
            score(Example(folder / row["file"], Subject.ANIMAL, shipped()[TRUTH[row["label"]]]), setup)
            for row in half
        ]
        for half in halves(rows)
    )
    print(*report.mistakes(chosen_on + held_out, folder), sep="\n", file=sys.stderr)
    parts = {"Chosen on": chosen_on, "Held out": held_out, "Both": chosen_on + held_out}
    table(
        [
            "Photos",
            "Animals",
            "Right",
            "Broader",
            "Wrong, of names shown",
            "No name",
            "Of those, cut for a person",
        ],
        [[name, *figures(scores)] for name, scores in parts.items()],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
