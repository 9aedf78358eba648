"""The gate against what peers do and against decoding alone, on the same footage and detector.

usage: python -m benchmarks.gate FOOTAGE [--detector NAME_OR_CHECKPOINT] [--estimate] [--only WORD]...

FOOTAGE holds video/ and stills/. Each method has a process of its own, and they take each video in turn.
The baseline is most of the time taken, so --estimate times only a few of its calls on each video.
"""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import HOME, models, table
from benchmarks.gate import cases, methods
from clips.editing import spans
from clips.inference import cache, catalogue
from clips.media.probe import probe

METHODS = ("baseline", "ours", "limit")


def seconds(times):
    return sum(map(spans.total, times))


def speed(name, runs):
    wall = {method: sum(results[method].wall_s for _, results in runs) for method in METHODS}
    cpu = {method: sum(results[method].cpu_s for _, results in runs) for method in METHODS}
    return [
        name,
        f"{sum(probe(case.path).duration_s for case, _ in runs):.0f}",
        *(f"{wall[method]:.1f} ({cpu[method]:.1f})" for method in METHODS),
        " / ".join(str(sum(results[method].calls for _, results in runs)) for method in METHODS[:2]),
        sum(results["ours"].witness_calls for _, results in runs),
        f"**{wall['baseline'] / wall['ours']:.1f}**",
    ]


def verdicts(name, runs, judged):
    def both(measure):
        return " / ".join(
            f"{seconds(measure(case, results[method].kept) for case, results in runs):.1f}"
            for method in judged
        )

    runs = [(case, results) for case, results in runs if case.is_labelled]
    kept = [(results["baseline"].kept, results["ours"].kept) for _, results in runs]
    theirs = [spans.intersect(case.animal, results["baseline"].kept) for case, results in runs]
    also_ours = seconds(spans.intersect(one, ours) for one, (_, ours) in zip(theirs, kept, strict=True))
    differing = seconds([*spans.subtract(one, other), *spans.subtract(other, one)] for one, other in kept)
    before_s, after_s = models.TUNING.keep_before_s + 0.5, models.TUNING.keep_after_s + 0.5
    return [
        name,
        f"{seconds(case.animal for case, _ in runs):.1f}",
        both(lambda case, kept: spans.intersect(kept, case.animal)),
        f"{also_ours / seconds(theirs):.1%}" if seconds(theirs) else "",
        both(lambda case, kept: spans.subtract(kept, spans.pad(case.animal, before_s, after_s))),
        both(lambda case, kept: spans.intersect(kept, case.person)),
        f"{1 - differing / sum(probe(case.path).duration_s for case, _ in runs):.1%}"
        if runs and "baseline" in judged
        else "",
    ]


def report(runs, memory, judged):
    parts = {"Sample videos": [run for run in runs if not run[0].is_composed]}
    parts["Hard cases"] = [run for run in runs if run[0].is_composed]
    for group in dict.fromkeys(case.group for case, _ in runs):
        parts[f"Of both: {group}"] = [run for run in runs if run[0].group == group]
    parts |= {f"`{run[0].path.name}`": [run] for run in runs}
    parts = {name: part for name, part in parts.items() if part}

    timings = [f"{method.capitalize()}: wall s (CPU s)" for method in METHODS]
    table(
        ["Footage", "Seconds", *timings, "Detector calls: baseline / ours", "Witness calls", "Times faster"],
        [speed(*one) for one in parts.items()],
    )
    table(
        [
            f"Seconds, {' / '.join(judged)}",
            "Labelled animal",
            "Animal kept",
            "Of the baseline's",
            "Empty kept",
            "Person published",
            "Agreement",
        ],
        [verdicts(*one, judged) for one in parts.items()],
    )
    print("\nPeak memory:", ", ".join(f"{method} {size / 1e6:,.0f} MB" for method, size in memory.items()))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("footage", type=Path)
    parser.add_argument("--detector", default=catalogue.DETR.name)
    parser.add_argument("--estimate", action="store_true")
    parser.add_argument("--only", action="append", default=[], help="videos with this in their name")
    options = parser.parse_args()
    for needed in (models.spec_of(options.detector), catalogue.WITNESS, catalogue.SIGLIP):
        cache.prepare(needed)

    def is_wanted(name):
        return not options.only or any(word in name for word in options.only)

    footage = [
        *cases.samples(options.footage, is_wanted),
        *cases.hard_cases(options.footage, HOME, is_wanted),
    ]
    workers = {method: ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) for method in METHODS}
    runs, instead = [], {"baseline": "estimate"} if options.estimate else {}
    for case in footage:
        results = {
            method: worker.submit(
                methods.run, instead.get(method, method), options.detector, case.path
            ).result()
            for method, worker in workers.items()
        }
        runs.append((case, results))
        print(*speed(case.path.name, runs[-1:]), file=sys.stderr, sep="  ", flush=True)
    memory = {method: max(results[method].peak_bytes for _, results in runs) for method in METHODS}
    report(runs, memory, ["ours"] if options.estimate else ["baseline", "ours"])


if __name__ == "__main__":
    main()
