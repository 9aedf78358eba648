"""Drops footage in, strikes with faults that may overlap, and waits for all to be finished."""

import hashlib
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from tests.support.campaign import judging
from tests.support.campaign.faults import Faults
from tests.support.campaign.site import Site
from tests.support.footage import ANIMAL, PERSON, drop_into, noise_with, scene
from tests.support.home import wait_for

# Nothing, an animal, and an animal that a person disturbs.
SCENES = [(2, []), (4, [(ANIMAL, 0, 4)]), (4, [(ANIMAL, 0, 4)]), (9, [(ANIMAL, 0, 9), (PERSON, 8, 9)])]
STUCK_AFTER_S = 120
UNFINISHED = "clips_stagerun WHERE state IN ('pending', 'running')"


@dataclass
class Outcome:
    problems: list[str]
    faults: Counter
    gaps: list[tuple[float, str]]  # on the channel, longest first, each with the fault before it
    outputs: int
    aired: int
    deleted: int  # originals, by the retention rules


class Campaign:
    def __init__(self, folder, seed, *, is_shared, highlights=True, say=print):
        self._folder, self._chance, self._say = folder, random.Random(seed), say
        self._options, self._struck = {"is_shared": is_shared, "highlights": highlights}, Counter()

    def run(self, clips, faults, apart_s=3):
        videos = [self._paint(number) for number in range(clips)]
        hashes = {hashlib.sha256(video.read_bytes()).hexdigest() for video in videos}
        with_animals = sum(bool(SCENES[number % len(SCENES)][1]) for number in range(clips))
        with ExitStack() as stack:
            site = self._site = Site(stack, self._folder, **self._options)
            self._faults = Faults(site)
            try:
                wait_for(site.receiver.received_bytes, "the stream")
                self._strike(videos, faults, apart_s)
                problems = self._wait_for_the_end(clips)
            finally:
                site.stop()
            site.shift_clock(0)  # the audit compares the time with the files'
            problems += judging.problems_of(site, hashes, with_animals, self._faults.decided)
            ((aired,),) = site.query("SELECT count(*) FROM streaming_airing WHERE outcome = 'aired'")
            ((deleted,),) = site.query("SELECT count(original_deleted_at) FROM clips_clip")
        outputs = len(list((self._folder / "outputs").iterdir()))
        return Outcome(problems, self._struck, sorted(site.gaps, reverse=True), outputs, aired, deleted)

    def _paint(self, number):
        seconds, visitors = SCENES[number % len(SCENES)]
        path = self._folder / f"card/clip {number}.mp4"
        return scene(path, seconds, *visitors, seed=number, sound=noise_with(seconds))

    def _strike(self, videos, count, apart_s):
        """Until so many have found something to strike. One of each kind can be under way at a time."""
        deck, under_way, waiting = [], {}, list(enumerate(videos))
        with ThreadPoolExecutor(len(self._faults.deck())) as pool:
            while self._struck.total() < count:
                while waiting and waiting[0][0] <= self._struck.total() * len(videos) / count:
                    drop_into(self._site.home.path / "inbox/home", waiting[0][1], waiting.pop(0)[0])
                deck = deck or self._chance.sample(kinds := self._faults.deck(), len(kinds))
                fault, chance = deck.pop(), random.Random(self._chance.random())
                if fault not in under_way and self._struck.total() + len(under_way) < count:
                    self._site.latest_fault = fault.__name__.replace("_", " ")
                    under_way[fault] = pool.submit(fault, chance)
                time.sleep(self._chance.uniform(0, 2 * apart_s))
                for fault in [item for item in under_way if under_way[item].done()]:
                    if under_way.pop(fault).result():
                        self._struck[name := fault.__name__.replace("_", " ")] += 1
                        self._say(f"{time.strftime('%X')} {self._struck.total()}: {name}")
        for number, video in waiting:
            drop_into(self._site.home.path / "inbox/home", video, number)

    def _wait_for_the_end(self, clips):
        """Each decision that is left is undone, so that every clip must end as it would have without."""
        site = self._site

        def left():
            decisions = site.query("SELECT id FROM clips_decision")
            for (pk,) in decisions:
                site.act("undo", decision=pk)
            ((finished,),) = site.query(
                "SELECT count(*) FROM clips_clip WHERE status != 'processing' AND tidied_run = run"
            )
            ((unsent,),) = site.query(
                "SELECT count(*) FROM clips_event WHERE id > (SELECT cursor FROM delivery_webhook)"
            )
            ((stages,),) = site.query(f"SELECT count(*) FROM {UNFINISHED}")
            return (
                clips - finished,
                stages,
                unsent,
                len(decisions),
                len(list(site.home.path.glob("inbox/home/*.mp4"))),
            )

        latest, moved_at = None, time.monotonic()
        while any(now := left()):
            latest, moved_at = now, time.monotonic() if now != latest else moved_at
            if time.monotonic() - moved_at > STUCK_AFTER_S:
                stuck = site.query(f"SELECT clip_id, stage, state, error FROM {UNFINISHED} LIMIT 9")
                return [
                    f"Stuck, with these clips, stages, events, decisions and inbox files left: {now} {stuck}"
                ]
            time.sleep(1)
        received = site.receiver.received_bytes()
        wait_for(lambda: site.receiver.received_bytes() > received, "the channel to be up at the end")
        return []
