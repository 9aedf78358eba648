"""1,000 and then 10,000 files dropped in an inbox at once: the time for each, the console, and memory.

usage: python -m benchmarks.backlog [--photos] [FILES...]

The files are a second long and the models are fakes, so that all that is timed is our own bookkeeping.
One in ten has an animal. The channel and highlights are off.
With `--photos` it is 500 and then 5,000 photos, in bursts of three that are a minute apart.
"""

import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import table
from tests.support.footage import ANIMAL, scene
from tests.support.home import Home
from tests.support.photos import photo

PAGES = ["/admin/", "/admin/status/", "/admin/library/"]
LOOK_EVERY_S = 10


def write_files(folder, count):
    """An unused box at the end makes each one's hash its own."""
    empty, animal = (
        scene(folder.with_suffix(".mp4"), 1, *visitors).read_bytes() for visitors in ([], [(ANIMAL, 0, 1)])
    )
    folder.mkdir()
    for number in range(count):
        (folder / f"{number:05d}.mp4").write_bytes(
            (empty if number % 10 else animal) + b"\0\0\0\x10free%08d" % number
        )


def write_photos(folder, count):
    for number in range(count):
        burst, place = divmod(number, 3)
        photo(folder / f"IMAG{number:05d}.JPG", 60 * burst + place, *([] if burst % 10 else [ANIMAL]))


def count_done(home):
    """A burst counts for each of its photos."""
    joined = "clips_clip AS clip LEFT JOIN clips_photo AS photo ON photo.clip_id = clip.id"
    return home.query(f"SELECT count(*) FROM {joined} WHERE status IN ('ready', 'discarded')")[0][0]


def memory_mb(running):
    total = 0
    for process in [running.process, *running.children()]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def measure(scratch, count, write):
    home = Home.with_fakes(scratch / f"home-{count}", WILDLIFE_PACE="1")
    home.python(
        "from clips.models import Area; Area.objects.create(name='Home', overrides={'min_kept_s': 0.5})"
    )
    write(card := scratch / f"card-{count}", count)
    with home.up() as running, running.browser() as (session, site):
        (home.path / "inbox/home").mkdir(parents=True, exist_ok=True)
        card.rename(home.path / "inbox/home/camera")
        began, looked_at, page_ms, memory = time.monotonic(), 0, [], []
        while (done := count_done(home)) < count:
            time.sleep(1)
            if time.monotonic() - looked_at > LOOK_EVERY_S:
                looked_at = time.monotonic()
                page_ms += [1000 * session.get(site + page).elapsed.total_seconds() for page in PAGES]
                memory.append(memory_mb(running))
                print(
                    f"{looked_at - began:.0f} s: {done}, {memory[-1]:.0f} MB, {max(page_ms[-3:]):.0f} ms",
                    file=sys.stderr,
                )
        each_s = (time.monotonic() - began) / count
    pages = f"{statistics.median(page_ms):.0f} ms", f"{max(page_ms):.0f} ms"
    ((published,),) = home.query("SELECT count(*) FROM clips_output WHERE kind = 'clip.mp4'")
    return each_s, [f"{count:,}", f"{published:,}", f"{each_s:.2f} s", *pages, f"{max(memory):,.0f} MB"]


if __name__ == "__main__":
    write, usual = (write_photos, (500, 5000)) if "--photos" in sys.argv else (write_files, (1000, 10_000))
    with tempfile.TemporaryDirectory() as folder:
        counts = [int(argument) for argument in sys.argv[1:] if argument.isdecimal()] or usual
        results = [measure(Path(folder), count, write) for count in counts]
    headings = [
        "Files",
        "Clips published",
        "For each",
        "Median page",
        "Slowest page",
        "Peak memory",
        "Time for each, against the first",
    ]
    table(headings, [[*row, f"{each_s / results[0][0]:.2f}"] for each_s, row in results])
