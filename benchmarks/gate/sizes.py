"""The gate's speed with detectors of MegaDetector's sizes, which have random weights here.

usage: python -m benchmarks.gate.sizes FOOTAGE [--estimate] [--size spruce|sorrel|v5a]...

DETR first goes through each sample video, and its answers are replayed while the other network is timed.
That takes over an hour for v5a's size on a CPU, so --estimate times a few calls, multiplies that by the
number made, and adds the rest of the gate's time.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import models
from benchmarks.gate import cases, detectors, methods
from clips.inference import catalogue
from clips.media.probe import probe

TIMED_CALLS = 4


class Stopwatch:
    """Takes the detector's own time out of the gate's."""

    def __init__(self, detector):
        self._detector, self.seconds = detector, 0.0

    def __getattr__(self, name):
        return getattr(self._detector, name)

    def detect(self, images):
        began = time.perf_counter()
        found = self._detector.detect(images)
        self.seconds += time.perf_counter() - began
        return found


def seconds_a_call(detector):
    frames = [np.zeros((*detector.input_size((1280, 720))[::-1], 3), np.uint8)] * detector.batch_size
    watch = Stopwatch(detector)
    for _ in range(TIMED_CALLS):
        watch.detect(frames)
    return watch.seconds / TIMED_CALLS / len(frames)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("footage", type=Path)
    parser.add_argument("--estimate", action="store_true")
    parser.add_argument("--size", action="append", choices=detectors.SIZES)
    parser.add_argument("--only", default="", help="videos with this in their name")
    options = parser.parse_args()
    real = models.as_shipped(catalogue.DETR)
    timed = {size: detectors.warmed_up(detectors.of_size(size)) for size in options.size or detectors.SIZES}
    call_s = {size: seconds_a_call(detector) for size, detector in timed.items()}

    footage_s, gate_s = Counter(), Counter()
    for case in cases.samples(options.footage, lambda name: options.only in name):
        if options.estimate:
            result = methods.ours(case.path, models.setup_with(watch := Stopwatch(real)))
            spent = {
                size: max(result.wall_s - watch.seconds, methods.limit(case.path).wall_s)
                + result.calls * call_s[size]
                for size in timed
            }
        else:
            spent = {size: replayed(case.path, detectors.Replay(real, one)) for size, one in timed.items()}
        for group in ("the sample mix", case.group):
            footage_s[group] += probe(case.path).duration_s
            gate_s.update({(size, group): seconds for size, seconds in spent.items()})

    print(
        f"| Minutes for an hour of | {' | '.join(footage_s)} | Seconds a call |",
        "|---" * (len(footage_s) + 2) + "|",
        sep="\n",
    )
    for size, detector in timed.items():
        minutes = " | ".join(
            f"{60 * gate_s[size, group] / seconds:.1f}" for group, seconds in footage_s.items()
        )
        print(f"| {size}'s size, on {detector.device} | {minutes} | {call_s[size]:.3f} |")


def replayed(path, replay):
    methods.ours(path, models.setup_with(replay))
    replay.is_recording = False
    return methods.ours(path, models.setup_with(replay)).wall_s


if __name__ == "__main__":
    main()
