"""What a photo and a Confirm cost apart from the models: processor time, queries and disk.

usage: python -m benchmarks.bookkeeping [--empty] [PHOTOS...]

A card of full-size photos, in bursts of three, goes through real workers with fake models. One burst in ten
has an animal. Its sightings are then confirmed in the console, a page at a time. With `--empty` none has,
so nothing is rendered.
"""

import sys
import time

import cv2
import numpy as np

from benchmarks import HOME, table
from benchmarks.backlog import count_done
from tests.support.footage import ANIMAL, patch, texture
from tests.support.home import Home, alive, wait_for
from tests.support.photos import write_photo

SIZE, CONFIRMED_AT_ONCE = (2560, 1440), 48
IS_EMPTY = "--empty" in sys.argv


def write_card(folder, count):
    """With grain, so that each is about as many bytes as a camera's."""
    grain = np.random.default_rng(0).integers(0, 12, (SIZE[1], SIZE[0], 1), np.uint8).repeat(3, axis=2)
    view = cv2.add(cv2.resize(texture((640, 360)), SIZE), grain)
    for number in range(count):
        burst, place = divmod(number, 3)
        picture = patch(view.copy(), (250, 250, 250), number % 97 / 100, 0.9, 0.01)
        if not (burst % 10 or IS_EMPTY):
            patch(picture, ANIMAL, 0.2 + place / 10, 0.3)
        write_photo(folder / f"IMAG{number:05d}.JPG", picture, 600 * burst + place)


def cpu_s(running):
    """Each process's own, and that of the children that it has waited for."""
    return sum(sum(process.cpu_times()[:4]) for process in alive(running.children()))


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def is_idle(home):
    return not home.query("SELECT 1 FROM clips_stagerun WHERE state IN ('pending', 'running') LIMIT 1")


def confirm_all(home, running):
    """The processor's milliseconds for each."""
    ids = [pk for (pk,) in home.query("SELECT id FROM species_sighting WHERE withdrawn_at IS NULL")]
    with running.browser() as (session, site):
        began_s = cpu_s(running)
        for first in range(0, len(ids), CONFIRMED_AT_ONCE):
            fields = {"do": "confirm", "sighting": ids[first : first + CONFIRMED_AT_ONCE]}
            headers = {"X-CSRFToken": session.cookies["csrftoken"], "Accept": "application/json"}
            session.post(f"{site}/admin/do/judge-sightings", fields, headers=headers).raise_for_status()
    wait_for(lambda: is_idle(home), "the confirmations", 600)
    return 1000 * (cpu_s(running) - began_s) / len(ids)


def measure(count):
    home = Home.with_fakes(HOME / f"home-{count}", WILDLIFE_PACE="1")
    write_card(card := HOME / f"card-{count}", count)
    originals_mb = megabytes(card)
    with home.up() as running:
        began, began_s = time.monotonic(), cpu_s(running)
        (home.path / "inbox/home").mkdir(parents=True, exist_ok=True)
        card.rename(home.path / "inbox/home/camera")
        wait_for(lambda: count_done(home), "the first result", 600, 0.5)
        first_s = time.monotonic() - began
        wait_for(lambda: count_done(home) == count and is_idle(home), "the card", 7200, 2)
        each_s, size = (cpu_s(running) - began_s) / count, megabytes(home.path) / originals_mb
        states = dict(home.query("SELECT state, count(*) FROM clips_stagerun GROUP BY state"))
        cancelled = states.get("cancelled", 0) / sum(states.values())
        confirm = "" if IS_EMPTY else f"{confirm_all(home, running):.0f} ms"
    return [
        count,
        f"{first_s:.0f} s",
        f"{each_s:.2f}",
        f"{cancelled:.0%}",
        f"{size:.1f}",
        confirm,
    ]


if __name__ == "__main__":
    headings = [
        "Photos",
        "First result",
        "CPU s for each",
        "Stages cancelled",
        "Home / originals",
        "A Confirm",
    ]
    counts = [int(argument) for argument in sys.argv[1:] if argument.isdecimal()]
    table(headings, [measure(count) for count in counts or (300, 3000)])
