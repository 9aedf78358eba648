"""How well, and how quickly, a description finds clips.

usage: python -m benchmarks.search finds CALTECH
       python -m benchmarks.search speed [CLIPS]

`finds` shows the scoring cameras' photos straight to the real models, without the rest of the pipeline. Each
close-up is of the finder's best box. No clip has a species, so only the pictures count. Photos labelled as a
person or a vehicle are left out, as they would not be published.

`speed` times whole pages of the library, through a real Redis and the real text model. Every clip is
published, and has two random vectors, some of which are like the description.
"""

import csv
import json
import sys
import time
from datetime import datetime
from pathlib import Path
from statistics import median
from zoneinfo import ZoneInfo

import numpy as np
import psutil
from astral import Observer, sun
from django.conf import settings
from django.db import connection, transaction
from django.urls import reverse

from benchmarks import table
from clips.coordination import loops
from clips.inference import cache, catalogue, choice
from clips.media import stills
from clips.models import Clip, Output
from species.models import SearchVectors, Sighting
from species.search import by_description, indexing, texts
from tests.support import archive
from tests.support.console import signed_in
from wildlife_site.ops.monitoring import totals
from wildlife_site.ops.supervisor import startup
from wildlife_site.ops.supervisor.programs import Role, programs_for
from wildlife_site.ops.supervisor.services import Services

WITNESS, SAMPLE = catalogue.WITNESS, 1000
SCORING_CAMERAS = {f"camera-{number}" for number in (7, 61, 100, 105, 120)}
PLACE, ZONE = Observer(34.1, -118.6), ZoneInfo("America/Los_Angeles")
# They were written before any result was seen. A right photo has this label, light and least number of boxes.
DESCRIPTIONS = {
    "a deer in daylight": ("deer", "day", 1),
    "two birds": ("bird", None, 2),
    "a skunk at night": ("skunk", "night", 1),
    "two raccoons": ("raccoon", None, 2),
    "a coyote by day": ("coyote", "day", 1),
    "a rabbit in the dark": ("rabbit", "night", 1),
    "a spotted wild cat": ("bobcat", None, 1),
    "two dogs": ("dog", None, 2),
    "an animal with a ringed tail": ("raccoon", None, 1),
    "a squirrel on the ground": ("squirrel", None, 1),
}


def is_right(photo, label, light, count):
    is_day = sun.elevation(PLACE, datetime.fromisoformat(photo["taken_at"]).replace(tzinfo=ZONE)) > 0
    is_lit_so = light in (None, "day" if is_day else "night")
    return photo["label"] == label and is_lit_so and len(json.loads(photo["boxes"] or "[]")) >= count


def finds(folder):
    photos = csv.DictReader((folder / "manifest.csv").read_text().splitlines())
    photos = [
        row
        for row in photos
        if row["camera"] in SCORING_CAMERAS and row["label"] not in ("person", "vehicle")
    ]
    finder, witness, stored, spent_s = cache.load(catalogue.MEGADETECTOR_LITE), cache.load(WITNESS), [], 0
    for photo in photos:
        picture = stills.from_jpeg((folder / photo["file"]).read_bytes())
        best = max(finder.detect([picture])[0], key=lambda found: found.confidence, default=None)
        began = time.process_time()
        stored.append(indexing.vectors_of([(picture, best and best.box)], witness))
        spent_s += time.process_time() - began

    rows = []
    with texts.reading(WITNESS) as read:
        for text, wanted in DESCRIPTIONS.items():
            scores = by_description.scores_of(stored, read(text))
            found = [photos[at] for at in np.argsort(-scores) if scores[at] >= by_description.LEAST_SCORE]
            right = [sum(is_right(photo, *wanted) for photo in some) for some in (photos, found[:5])]
            rows.append((text, right[0], len(found), right[1]))
    table(("Description", "Right photos", "Found", "Right in the first five"), rows)
    print(f"\n{sum(row[3] > 0 for row in rows)} of {len(rows)} have a right one in the first five.")
    print(f"{len(photos)} photos took {spent_s / len(photos):.2f} CPU seconds each to embed.")


@transaction.atomic
def fill_library(count, like):
    """A small archive, whose clips are then copied with their outputs and sightings, which is far quicker."""
    archive.grow_to(SAMPLE)
    Clip.objects.update(status=Clip.Status.READY, pulled_at=None, held_reason="")
    for pk in list(Clip.objects.filter(outputs=None).values_list("pk", flat=True)):
        Output.objects.bulk_create(Output(clip_id=pk, kind=kind, revision=1) for kind in Output.Kind)
    for shift in range(SAMPLE, count, SAMPLE):
        copy_sample(Clip, "id", sha256=f"sha256 || '{shift}'")
        for model in (Output, Sighting):
            copy_sample(model, "clip_id", clip_id=f"clip_id + {shift}")
    chance = np.random.default_rng(0)

    def vectors():
        noise = chance.integers(-35, 36, (2, len(like)), np.int8)
        return (noise + chance.uniform(0, 100) * like).astype(np.int8).tobytes()

    for batch in Clip.objects.all().in_batches():
        SearchVectors.objects.bulk_create(
            SearchVectors(clip_id=pk, revision=1, model_name=WITNESS.name, vectors=vectors())
            for pk in batch.values_list("pk", flat=True)
        )


def copy_sample(model, clip_column, **changed):
    columns = [f'"{field.column}"' for field in model._meta.fields if not field.primary_key]
    values = ", ".join(changed.get(column.strip('"'), column) for column in columns)
    name = model._meta.db_table
    sample = f"SELECT {values} FROM {name} WHERE {clip_column} <= {SAMPLE} ORDER BY id"
    connection.cursor().execute(f"INSERT INTO {name} ({', '.join(columns)}) {sample}")


def cpu_seconds():
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in (own, *own.children()))


def speed(count):
    settings.ALLOWED_HOSTS = ["testserver"]
    startup.prepare_home()
    choice.use(WITNESS)
    with texts.reading(WITNESS) as read:
        fill_library(count, like=sum(map(read, DESCRIPTIONS)) / 3)
    totals.recount_if_stale()
    clients = {"An operator": signed_in("operator", "Operators"), "A viewer": signed_in("viewer", "Viewers")}

    def seconds(client, **query):
        """By the clock, and of the processor, which a busy machine changes less."""
        began, began_cpu = time.perf_counter(), cpu_seconds()
        while "data-pictures=" in (page := client.get(reverse("library"), query).text):
            assert 'data-pictures="waiting"' in page
        assert "data-clip=" in page
        return time.perf_counter() - began, cpu_seconds() - began_cpu

    with Services() as services:
        services.start([program for program in programs_for([Role.CPU]) if program.name == "redis"])
        loops.in_background(texts.answer_until_idle, 1)
        began = time.perf_counter()
        while texts.from_housekeeping(WITNESS, "a fox") is None:
            pass
        memory_mb = max(child.memory_info().rss for child in psutil.Process().children()) / 1e6
        print(f"The text model took {time.perf_counter() - began:.1f} s to load, and {memory_mb:.0f} MB.")
        rows = []
        for who, client in clients.items():
            # Each description is new, so that its vector is not in the cache.
            searches = {
                "a description": [{"q": f"{text} for {who}"} for text in DESCRIPTIONS],
                "a description, at night": [
                    {"q": f"{text}, {who}", "light": "night"} for text in DESCRIPTIONS
                ],
                "a camera": [{"q": "Camera 3"}] * 5,
            }
            for name, queries in searches.items():
                times, cpu = zip(*(seconds(client, **query) for query in queries), strict=True)
                rows.append((who, name, *(f"{s:.2f} s" for s in (median(times), max(times), median(cpu)))))
    table((f"Among {count:,} clips", "Searches for", "Median", "Slowest", "Processor"), rows)


if __name__ == "__main__":
    if sys.argv[1] == "finds":
        finds(Path(sys.argv[2]))
    else:
        speed(int(sys.argv[2]) if sys.argv[2:] else 100_000)
