"""Names the scoring cameras' photos in a browser, by their labels, and counts what that takes.

usage: python -m benchmarks.review FOOTAGE HOME [SCREENSHOTS]

HOME has processed those cameras' folders, and is not running. It is copied, so it stays as it is.
A click, a drag, a key and a typed name each count as one action.
"""

import csv
import json
import secrets
import shutil
import sys
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from benchmarks import HOME, table
from clips.editing.boxes import Box
from species.taxonomy.tree import shipped
from tests.support.browser import console_in_browser, drag
from tests.support.home import IS_AT_REST, ROOT, Home, wait_for

CAMERAS = [f"camera-{number}" for number in (7, 61, 100, 105, 120)]
# What is typed for a label that is a group. Any name within that group is right too.
GROUPS = {
    "rabbit": "Rabbit or Hare",
    **{word: word.title() for word in ("bird", "deer", "rodent", "skunk", "squirrel")},
}
NO_ANIMAL = ""
JOBS = "SELECT id FROM clips_job WHERE state IN ('pending', 'running')"
IS_LOADED = """() => !document.querySelector('#step[aria-busy]')
    && [...document.querySelectorAll('[data-item] img, .pointable img[src]')].every((one) => one.complete)"""
SHOWN = """(tiles) => tiles.map((tile) => ({
    clip: +tile.querySelector('a').pathname.split('/').at(-2),
    box: new URL(tile.querySelector('img').src).searchParams.get('box'),
    proposed: tile.dataset.proposed,
    offered: [...tile.querySelectorAll('[data-name]')].map((button) => button.dataset.name),
}))"""


def label_of(row):
    by_scientific_name = {taxon.scientific_name: taxon.name for taxon in shipped().values()}
    name = (
        by_scientific_name[row["scientific_name"]] if row["scientific_name"] else GROUPS.get(row["label"], "")
    )
    boxes = [Box(x, y, x + across, y + down) for x, y, across, down in json.loads(row["boxes"] or "[]")]
    return SimpleNamespace(name=name, boxes=boxes)


def is_right(name, truth):
    name = name if name in shipped() else name.rpartition(",")[0]
    while name and name != truth:
        name = shipped()[name].parent if name in shipped() else ""
    return bool(name)


class Operator:
    """It knows each photo's label, and answers each step in as few actions as that step allows."""

    def __init__(self, page, home, labels, screenshots):
        self.page, self.home, self.labels, self._screenshots = page, home, labels, screenshots
        self.actions, self._steps = Counter(), 0

    def empty_the_queue(self):
        while True:
            self._wait_for_work()
            self.page.goto("/admin/review/")  # as the page would by itself
            if not self._shown("[data-item]"):
                return
            while tiles := self._shown("[data-item]"):
                if self.page.locator("[data-claim]").count():
                    self._answer_person(self.labels[tiles[0]["clip"]].name)
                else:
                    self._answer_group(list(map(self._truth_of, tiles)), tiles)

    def search_the_discards(self):
        self._click("turning pages", "text=Discarded clips")
        while True:
            for index, tile in enumerate(self._shown("#discards .tile")):
                if (label := self.labels[tile["clip"]]).name and label.boxes:
                    with self.page.expect_response("**/do/**"):
                        drag(self.page, f".pointable >> nth={index}", label.boxes[0][:2], label.boxes[0][2:])
                    self.actions["pointing out"] += 1
            if not self.page.locator("[data-next]").count():
                return self._click("turning pages", "text=To review")
            self._click("turning pages", "[data-next]")

    def _truth_of(self, tile):
        label, box = self.labels[tile["clip"]], Box(*map(float, (tile["box"] or "0,0,1,1").split(",")))
        return label.name if any(map(box.shared_area, label.boxes)) or not label.boxes else NO_ANIMAL

    def _answer_person(self, truth):
        key = self._key_for(truth) or "n" if truth else "p"
        self._press("doubtful people", key)

    def _answer_group(self, truths, tiles):
        commonest = Counter(truths).most_common(1)[0][0]
        for index, (truth, tile) in enumerate(zip(truths, tiles, strict=True)):
            if not is_right(tile["proposed"], truth) if tile["proposed"] else truth != commonest:
                offered = [name for name in tile["offered"] if is_right(name, truth)]
                own = (
                    f'[data-name="{offered[0]}"]' if offered else ".picture" if truth else "[data-own=reject]"
                )
                self._click("odd ones", f"[data-item] >> nth={index} >> {own}")
        if tiles[0]["proposed"]:
            return self._press("answering groups", "Enter")
        if key := self._key_for(commonest) if commonest else "x":
            return self._press("answering groups", key)
        self.page.keyboard.press("r")
        taxon = shipped()[commonest]
        self.page.keyboard.type(taxon.as_line() if taxon.scientific_name else taxon.name)
        self.actions["typing names"] += 2
        return self._press("typing names", "Enter")

    def _key_for(self, truth):
        keys = self.page.eval_on_selector_all(
            "[data-key][data-name]", "(buttons) => buttons.map(({ dataset }) => [dataset.key, dataset.name])"
        )
        return next((key for key, name in keys if is_right(name, truth)), None)

    def _shown(self, selector):
        self.page.wait_for_load_state()
        self.page.wait_for_function(IS_LOADED)
        self._steps += 1
        if self._screenshots:
            self.page.screenshot(path=self._screenshots / f"{self._steps:03}.png")
        return self.page.eval_on_selector_all(selector, SHOWN)

    def _press(self, purpose, key):
        self.actions[purpose] += 1
        # Someone who looks at the pictures first leaves time to learn from the answer before.
        wait_for(lambda: not self.home.query(f"{JOBS} AND kind = 'learning'"), "the learning", 600, 0.5)
        with self.page.expect_response(lambda response: "/admin/review/" in response.url):  # the next step
            self.page.keyboard.press(key)

    def _click(self, purpose, selector):
        self.actions[purpose] += 1
        self.page.click(selector)

    def _wait_for_work(self):
        """New boxes are described by a job, which is asked for every quarter of a minute."""
        at_work = f"SELECT id FROM clips_clip WHERE NOT {IS_AT_REST}"
        wait_for(lambda: not self.home.query(at_work), "the clips", 1800, 1)
        time.sleep(20)
        wait_for(lambda: not self.home.query(f"{at_work} UNION {JOBS}"), "the jobs", 1800, 1)


def outcome(home, labels):
    """How many photos of animals have only right names, and how many have any other name."""
    names = {clip: [] for clip in labels}
    for clip, name in home.query(
        "SELECT clip_id, name FROM species_sighting JOIN species_species ON species_id = species_species.id"
        " WHERE withdrawn_at IS NULL AND kind = 'seen'"
    ):
        names[clip].append(is_right(name, labels[clip].name))
    return sum(bool(own) and all(own) for own in names.values()), sum(not all(own) for own in names.values())


def main(footage, ready, screenshots=None):
    rows = csv.DictReader((footage / "caltech/manifest.csv").read_text().splitlines())
    by_file = {row["file"]: label_of(row) for row in rows if row["camera"] in CAMERAS}
    home, password = Home(HOME / "home", PYTHONPATH=str(ROOT)), secrets.token_hex()
    shutil.copytree(ready, home.path, ignore=shutil.ignore_patterns("run"))
    home.run("migrate")
    home.python(
        "from django.contrib.auth.models import User; from tests.support import fakes; fakes.spare_encodes();"
        "User.objects.filter(username='admin').delete();"
        f"User.objects.create_superuser('admin', '', {password!r})"
    )
    files = "SELECT clip.id, camera.name || '/' || clip.name FROM clips_clip clip, clips_camera camera"
    labels = {clip: by_file[file] for clip, file in home.query(f"{files} WHERE camera_id = camera.id")}
    results = [["Before", 0, 0, *outcome(home, labels)]]
    with (
        home.up() as running,
        console_in_browser(SimpleNamespace(port=running.port, password=password)) as page,
    ):
        operator = Operator(page, home, labels, screenshots)

        def note(title):
            total = operator.actions.total()
            results.append([title, total, round(100 * total / len(labels)), *outcome(home, labels)])
            print(results[-1], dict(operator.actions), file=sys.stderr)

        operator.empty_the_queue()
        note("The queue is empty")
        operator.search_the_discards()
        operator.empty_the_queue()
        note("The discards are searched too")
    animals = sum(bool(label.name) for label in labels.values())
    table(
        [f"{len(labels)} photos", "Actions", "For 100 photos", f"Right, of {animals}", "With another name"],
        results,
    )
    table(["Spent on", "Actions"], operator.actions.most_common())


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
