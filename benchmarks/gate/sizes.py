"""What an hour of the sample videos costs with networks of the sizes that users run, with random weights.

usage: python -m benchmarks.gate.sizes FOOTAGE [--size spruce|sorrel|v5a]...

The gate runs with DETR and SigLIP 2. Each call to the detector is then priced, by its area, at what a few
whole frames take the other network. Names are priced for BioCLIP 2's size.
"""

import argparse
import math
import tempfile
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import models, table
from benchmarks.gate import cases, detectors, methods
from clips.inference import catalogue
from clips.inference.backends import network
from clips.media.probe import probe
from species.evaluation.dry_run import DryRun

TIMED_CALLS = 4


class Counting:
    """Answers as `real` does. It counts the frames' worth of pictures that it is shown."""

    def __init__(self, real):
        self._real, self.counts, self.seconds = real, Counter(), 0.0

    def __getattr__(self, name):
        return getattr(self._real, name)

    def detect(self, images, **options):
        frames = sum(math.prod(image.shape[:2]) for image in images) / math.prod(
            self._real.input_size((1280, 720))
        )
        return self._timed("frames", frames, partial(self._real.detect, **options), images)

    def classify(self, crops, candidates):
        return self._timed("named", len(crops), self._real.classify, crops, candidates)

    def _timed(self, kind, count, call, *arguments):
        began, found = time.perf_counter(), call(*arguments)
        self.seconds += time.perf_counter() - began
        self.counts[kind] += count
        return found


def seconds_for(call, *arguments):
    call(*arguments)
    began = time.perf_counter()
    for _ in range(TIMED_CALLS):
        call(*arguments)
    return (time.perf_counter() - began) / TIMED_CALLS


def prices_of(detector):
    """Without choosing among its boxes, of which random weights give thousands."""
    size = detector.input_size((1280, 720))
    frames = [np.zeros((*size[::-1], 3), np.uint8)]
    return seconds_for(detector.candidates_in, frames, size)


def seconds_for_a_name():
    """BioCLIP 2 is a ViT-L/14, with 24 layers. One and three are timed in int8, and the rest worked out."""
    import torch
    from onnxruntime import quantization
    from open_clip.transformer import VisionTransformer

    seconds = {}
    for layers in (1, 3):
        with tempfile.TemporaryDirectory() as name:
            folder, module = (
                Path(name),
                VisionTransformer(224, 14, 1024, layers, 16, 4, output_dim=768).eval(),
            )
            network.export_onnx(module, torch.rand(1, 3, 224, 224), {}, folder)
            files = folder / network.ONNX_FILE, folder / network.INT8_FILE
            quantization.quantize_dynamic(*files, op_types_to_quantize=["MatMul", "Gemm"], per_channel=True)
            seconds[layers] = seconds_for(
                network.OnnxNetwork(files[1]).run, [np.zeros((224, 224, 3), np.uint8)], (224, 224)
            )
    return seconds[1] + 23 * (seconds[3] - seconds[1]) / 2


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("footage", type=Path)
    parser.add_argument("--size", action="append", choices=detectors.SIZES)
    options = parser.parse_args()
    prices = {size: prices_of(detectors.of_size(size)) for size in options.size or ["sorrel"]}
    detector = Counting(models.as_shipped(catalogue.DETR))
    sight, gate, footage_s = Counting(models.siglip()), methods.Result(), 0
    setup = replace(models.setup_with(detector), sight=sight)
    for case in cases.samples(options.footage):
        DryRun(case.path, setup).run(around_gate=gate.timed)
        footage_s += probe(case.path).duration_s

    name_s, rows = seconds_for_a_name(), []
    for size, price in prices.items():
        detector_s = detector.counts["frames"] * price
        spent_s = [detector_s, gate.wall_s - detector.seconds, sight.counts["named"] * name_s]
        minutes = [f"{60 * seconds / footage_s:.0f}" for seconds in (*spent_s, sum(spent_s))]
        rows.append([size, f"{price:.2f} / {name_s:.2f}", *minutes])
    headings = ["Detector's size", "Seconds for a frame / a name"]
    table([*headings, "Minutes: detector", "Witness and the rest of the gate", "Names", "All"], rows)
    print(f"\nCalls: {dict(detector.counts | sight.counts)}")


if __name__ == "__main__":
    main()
