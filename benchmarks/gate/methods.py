"""The ways through one video that are compared. Each ends in the same rules, with the real species model."""

import math
import time
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

import numpy as np
import psutil

from benchmarks import models
from benchmarks.gate import detectors
from clips.detection.change import ChangeWatcher
from clips.detection.shake import ShakeMeter
from clips.editing.findings import Check
from clips.editing.spans import Span
from clips.media.frames import read_frames
from clips.media.probe import probe
from species.evaluation.dry_run import DryRun
from tests.support.home import peak_memory

TIMED_CALLS = 3


@dataclass
class Result:
    wall_s: float = 0.0
    cpu_s: float = 0.0
    calls: int = 0
    witness_calls: int = 0
    peak_bytes: int = 0
    kept: list = field(default_factory=list)

    @contextmanager
    def timed(self):
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        yield
        self.wall_s += time.perf_counter() - wall_s
        self.cpu_s += time.process_time() - cpu_s

    def of(self, dry_run, outcome):
        calls = {"calls": dry_run.detector_calls, "witness_calls": dry_run.witness_calls}
        return replace(self, kept=outcome.edit_list.kept, **calls)


def run(method, detector, path):
    """In the method's own process."""
    if method == "limit":
        result = limit(path)
    else:
        result = {"baseline": baseline, "estimate": estimate, "ours": ours}[method](
            path, _setup(method, detector)
        )
    return replace(result, peak_bytes=peak_memory(psutil.Process()))


@cache
def _setup(method, detector):
    load = models.as_shipped if method == "ours" else detectors.eager
    return models.setup_with(detectors.warmed_up(load(models.spec_of(detector))))


def limit(path):
    media, result = probe(path), Result()
    with result.timed():
        deque(read_frames(path, media), maxlen=0)
    return result


def baseline(path, setup):
    """The detector alone, on the frame that is on screen at each quarter of a second."""
    dry_run, result = DryRun(path, setup), Result()
    checker, shake, change = dry_run.new_checker(), ShakeMeter(), ChangeWatcher(4)
    with result.timed():
        for frame in read_frames(path, dry_run.media):
            start_s, end_s = frame.span
            if math.ceil(4 * start_s - 1e-4) < math.ceil(4 * end_s - 1e-4):
                shake.see(thumbnail := checker.thumbnail(frame), start_s)
                change.reason_to_check(thumbnail, start_s, end_s)  # for a vehicle's motion
                check = Check(start_s, changed=True, pan=tuple(shake.pan.tolist()))
                checker.check(frame, check, change.checked(thumbnail, start_s))
        checker.finish()
    checker.scan.jerks = shake.jerks
    checker.scan.examined = checker.scan.searched = [Span(0, dry_run.media.duration_s)]
    return result.of(dry_run, dry_run.outcome_with(checker))


def estimate(path, setup):
    """The baseline's time, from its first few calls. It has no verdicts."""
    dry_run, timed = DryRun(path, setup), Result()
    checker, calls = dry_run.new_checker(), math.ceil(4 * dry_run.media.duration_s)
    for frame in islice(read_frames(path, dry_run.media), TIMED_CALLS):
        with timed.timed():
            checker.check(frame, Check(frame.span.start, changed=True), np.zeros((1, 1)))
            checker.finish()
    share = checker.calls / calls
    return Result(timed.wall_s / share, timed.cpu_s / share, calls)


def ours(path, setup):
    """As the gate stage runs it, with any further search that the plan asks for."""
    dry_run, result = DryRun(path, setup), Result()
    outcome = dry_run.run(around_gate=result.timed)
    return result.of(dry_run, outcome)
