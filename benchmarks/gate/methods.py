"""The ways through one video that are compared. Each ends in the same rules, with the real species model."""

import math
import tempfile
import time
from collections import deque
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import psutil

from benchmarks.gate import detectors
from clips.detection import crops
from clips.detection.change import ChangeWatcher
from clips.detection.checker import Checker
from clips.detection.examination import examine
from clips.detection.shake import ShakeMeter
from clips.detection.tracks import joined_and_tracked
from clips.editing import coverage
from clips.editing.findings import Check
from clips.editing.plan import Facts, make_plan
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.inference import catalogue
from clips.media.frames import read_frames
from clips.media.probe import probe
from species.naming.classifying import classify_in_batches, confidence_needed
from species.naming.tracks import Tracks, worth_a_look
from species.naming.visits import conclude
from species.taxonomy.tree import REGIONS, Checklist, species_of
from tests.support.home import peak_memory

TUNING = Tuning()


@dataclass
class Result:
    wall_s: float = 0.0
    cpu_s: float = 0.0
    calls: int = 0
    peak_bytes: int = 0
    kept: list = field(default_factory=list)

    def time(self, work):
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        work()
        self.wall_s += time.perf_counter() - wall_s
        self.cpu_s += time.process_time() - cpu_s


class Rules:
    """What the sight and plan stages do with a scan. This is not timed."""

    def __init__(self, media, sight):
        self._media, self._sight, self._looks, self._pictures = media, sight, {}, {}
        self._checklist = Checklist(species_of(REGIONS), is_local=False)
        self.parts = []

    def add(self, checker):
        with tempfile.NamedTemporaryFile() as archive:
            checker.scan.crops = checker.crops.save(Path(archive.name))
            self._pictures |= {
                crop.name: crops.load(Path(archive.name), crop.name) for crop in checker.scan.crops
            }
        self.parts.append(checker.scan)

    def facts(self):
        scan = joined_and_tracked(self.parts)
        tracks = Tracks(scan, TUNING.animal_confidence)
        wanted = worth_a_look(tracks.crops(TUNING.person_confidence))
        new = [crop for crop in wanted if crop.name not in self._looks]
        for batch in classify_in_batches(
            self._sight, new, lambda crop: self._pictures[crop.name], self._checklist
        ):
            self._looks |= {look.crop.name: look for look in batch}
        # A further search may have given a crop to another track.
        looks = [replace(self._looks[crop.name], crop=crop) for crop in wanted]
        confidence = confidence_needed(catalogue.VIT, TUNING, has_place=False)
        _, opinion = conclude(tracks, looks, self._checklist, confidence)
        return Facts(self._media.duration_s, self._media.frame_rate, scan, opinion)


def run(method, detector, path):
    """In the method's own process."""
    result = (
        limit(path)
        if method == "limit"
        else {"baseline": baseline, "ours": ours}[method](path, *_models(method, detector))
    )
    return replace(result, peak_bytes=peak_memory(psutil.Process()))


@cache
def _models(method, detector):
    load = detectors.eager if method == "baseline" else detectors.as_shipped
    return detectors.warmed_up(load(detectors.spec_of(detector))), detectors.as_shipped(catalogue.VIT)


def limit(path):
    media, result = probe(path), Result()
    result.time(lambda: deque(read_frames(path, media), maxlen=0))
    return result


def baseline(path, detector, sight):
    """The frame that is on screen at each quarter of a second."""
    media, result = probe(path), Result()
    checker, rules = Checker(media, detector), Rules(media, sight)

    def scan():
        shake, change = ShakeMeter(), ChangeWatcher(4)
        for frame in read_frames(path, media):
            start_s, end_s = frame.span
            if math.ceil(4 * start_s - 1e-4) < math.ceil(4 * end_s - 1e-4):
                shake.see(thumbnail := checker.thumbnail(frame), start_s)
                change.reason_to_check(thumbnail, start_s, end_s)  # for a vehicle's motion
                check = Check(start_s, changed=True, pan=tuple(shake.pan.tolist()))
                checker.check(frame, check, change.checked(thumbnail, start_s))
        checker.finish()
        checker.scan.jerks = shake.jerks
        checker.scan.examined = checker.scan.searched = [Span(0, media.duration_s)]

    result.time(scan)
    rules.add(checker)
    return replace(result, calls=checker.calls, kept=make_plan(rules.facts(), TUNING).kept)


def ours(path, detector, sight):
    """As the gate stage runs it, with any further search that the plan asks for."""
    media, result = probe(path), Result()
    rules, asked = Rules(media, sight), []

    def still_to_search(scan):
        facts = Facts(media.duration_s, media.frame_rate, scan, coverage.guess_opinion(scan, TUNING))
        return coverage.unsearched(facts, [*asked, *coverage.needed(facts, TUNING)])

    while True:
        checker = Checker(media, detector)
        result.time(partial(examine, path, checker, rules.parts, still_to_search, TUNING.checks_per_second))
        result.calls += checker.calls
        rules.add(checker)
        facts = rules.facts()
        if not (asked := coverage.unsearched(facts, coverage.needed(facts, TUNING))):
            return replace(result, kept=make_plan(facts, TUNING).kept)
