"""The gate against what peers do, against decoding alone and against a release, on the same footage.

usage: python -m benchmarks.gate FOOTAGE [--release CHECKOUT] [--detector NAME_OR_CHECKPOINT] [--only WORD]...

Each method has a process of its own, and they take each file in turn.
"""

import argparse
import multiprocessing
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import HOME, models, table
from benchmarks.gate import cases, methods
from clips.editing import spans
from clips.inference import cache, catalogue
from clips.media.probe import probe


def speed(runs, gates):
    def total(method, what="wall_s"):
        return sum(getattr(results[method], what) for _, results in runs)

    calls = sum((Counter(results["ours"].calls) for _, results in runs), Counter())
    return [
        f"{sum(probe(case.path).duration_s for case, _ in runs):.0f}",
        *(f"{total(method):.1f} ({total(method, 'cpu_s'):.1f})" for method in ("baseline", *gates, "limit")),
        " / ".join(str(calls[model]) for model in ("animal finder", "detector", "second witness")),
        " / ".join(f"{total('baseline') / total(gate):.1f}" for gate in gates),
    ]


def verdicts(runs, gates):
    def seconds(measure):
        totals = (
            sum(spans.total(measure(case, results[gate].kept)) for case, results in runs) for gate in gates
        )
        return " / ".join(f"{total:.1f}" for total in totals)

    runs = [(case, results) for case, results in runs if case.is_labelled]
    before_s, after_s = models.TUNING.keep_before_s + 0.5, models.TUNING.keep_after_s + 0.5
    return [
        f"{sum(spans.total(case.animal) for case, _ in runs):.1f}",
        seconds(lambda case, kept: spans.intersect(kept, case.animal)),
        seconds(lambda case, kept: spans.subtract(kept, spans.pad(case.animal, before_s, after_s))),
        seconds(lambda case, kept: spans.intersect(kept, case.person)),
        sum(results["ours"].maybe for _, results in runs),
    ]


def report_videos(runs, gates):
    parts = {"Sample videos": [run for run in runs if not run[0].is_composed]}
    parts["Hard cases"] = [run for run in runs if run[0].is_composed]
    for group in dict.fromkeys(case.group for case, _ in runs):
        parts[f"Of both: {group}"] = [run for run in runs if run[0].group == group]
    parts = {name: part for name, part in parts.items() if part}
    timings = [f"{method.capitalize()}: wall s (CPU s)" for method in ("baseline", *gates, "limit")]
    table(
        ["Footage", "Seconds", *timings, "Calls: finder / detector / witness", "Times faster"],
        [[name, *speed(part, gates)] for name, part in parts.items()],
    )
    table(
        [
            f"Seconds, {' / '.join(gates)}",
            "Labelled animal",
            "Animal kept",
            "Empty kept",
            "Person published",
            "In Review",
        ],
        [[name, *verdicts(part, gates)] for name, part in parts.items()],
    )
    peaks = (
        f"{item} {max(results[item].peak_bytes for _, results in runs) / 1e6:,.0f} MB" for item in runs[0][1]
    )
    print("\nPeak memory:", ", ".join(peaks))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("footage", type=Path)
    parser.add_argument("--release", type=Path)
    parser.add_argument("--detector", default=catalogue.DETR.name)
    parser.add_argument("--only", action="append", default=[], help="files with this in their name")
    options = parser.parse_args()
    for needed in (
        models.spec_of(options.detector),
        catalogue.MEGADETECTOR_LITE,
        catalogue.WITNESS,
        catalogue.SIGLIP_2,
    ):
        cache.prepare(needed)

    def is_wanted(name):
        return not options.only or any(word in name for word in options.only)

    def in_its_own_process(method):
        worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        return lambda path: worker.submit(methods.run, method, options.detector, path).result()

    gates = {"ours": in_its_own_process("ours")}
    if options.release:
        gates["release"] = methods.Release(options.release, options.detector).run
    ways, runs = gates | {method: in_its_own_process(method) for method in ("baseline", "limit")}, []
    for case in (
        *cases.samples(options.footage, is_wanted),
        *cases.hard_cases(options.footage, HOME, is_wanted),
    ):
        runs.append((case, {method: run(case.path) for method, run in ways.items()}))
        print(
            case.path.name,
            *speed(runs[-1:], gates),
            *verdicts(runs[-1:], gates),
            file=sys.stderr,
            sep=" | ",
            flush=True,
        )
    if runs:
        report_videos(runs, gates)
    table(
        ["Photos", "Count", *(f"{gate.capitalize()}: CPU s for each" for gate in gates)],
        [
            [
                kind,
                len(paths),
                *(f"{sum(run(path).cpu_s for path in paths) / len(paths):.2f}" for run in gates.values()),
            ]
            for kind, paths in cases.photos(options.footage).items()
            if is_wanted("photos")
        ],
    )


if __name__ == "__main__":
    main()
