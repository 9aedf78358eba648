"""The gate's processor time for a video, and for the same video ten times over in one file.

usage: python -m benchmarks.gate.scaling VIDEO
"""

import sys
from pathlib import Path

from benchmarks import HOME, table
from benchmarks.gate import methods
from clips.inference import catalogue
from tests.support.footage import ffmpeg


def main(video):
    seconds = []
    for times in (1, 10):
        ffmpeg("-stream_loop", times - 1, "-i", video, "-an", "-c", "copy", path := HOME / f"{times}.mp4")
        seconds.append(methods.run("ours", catalogue.DETR.name, path).cpu_s)
    once, tenfold = seconds
    table(["Once: CPU s", "Ten times", "Ratio"], [[f"{once:.1f}", f"{tenfold:.1f}", f"{tenfold / once:.1f}"]])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
