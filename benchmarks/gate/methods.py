"""The ways through one video or photo that are compared."""

import json
import math
import subprocess
import sys
import time
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

import psutil

from benchmarks import models
from benchmarks.gate import detectors
from clips.editing.spans import Span
from clips.media.converter import Converter
from clips.media.frames import read_frames
from clips.media.probe import probe
from species.evaluation.dry_run import DryRun
from tests.support.home import peak_memory

TIMED_CALLS = 3


@dataclass
class Result:
    wall_s: float = 0.0
    cpu_s: float = 0.0
    calls: dict = field(default_factory=dict)
    maybe: bool = False
    peak_bytes: int = 0
    kept: list = field(default_factory=list)

    @contextmanager
    def timed(self):
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        yield
        self.wall_s += time.perf_counter() - wall_s
        self.cpu_s += time.process_time() - cpu_s


def run(method, detector, path):
    """In the method's own process."""
    result = (
        limit(path)
        if method == "limit"
        else {"baseline": baseline, "ours": ours}[method](path, _setup(method, detector))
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
    """The detector alone, on four frames a second. Only its first few calls are made, and multiplied."""
    media, timed, detector = probe(path), Result(), setup.models.detector
    calls, converter = math.ceil(4 * media.duration_s), Converter(media)
    for frame in (frames := list(islice(read_frames(path, media), TIMED_CALLS))):
        with timed.timed():
            detector.detect([converter.upright_rgb(frame, detector.input_size(media.size))])
    return Result(timed.wall_s * calls / len(frames), timed.cpu_s * calls / len(frames))


def ours(path, setup):
    """As the gate stage runs it, with any further search that the plan asks for."""
    dry_run, result = DryRun(path, setup), Result()
    outcome = dry_run.run(around_gate=result.timed)
    calls, edit_list = {str(model): count for model, count in dry_run.calls.items()}, outcome.edit_list
    return replace(result, calls=calls, kept=edit_list.kept, maybe=bool(edit_list.doubt))


class Release:
    """The gate of another checkout, in a process of its own."""

    PROGRAM = """if True:
        import dataclasses, json, pathlib, sys
        from benchmarks.gate import methods
        for line in sys.stdin:
            result = methods.run("ours", sys.argv[1], pathlib.Path(line.strip()))
            print(json.dumps(dataclasses.asdict(result)), flush=True)
    """

    def __init__(self, checkout, detector):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen(
            [sys.executable, "-c", self.PROGRAM, detector], cwd=checkout, **pipes
        )

    def run(self, path):
        print(path.resolve(), file=self._process.stdin, flush=True)
        done = json.loads(self._process.stdout.readline())
        kept = [Span(*span) for span in done["kept"]]
        return Result(done["wall_s"], done["cpu_s"], peak_bytes=done["peak_bytes"], kept=kept)
