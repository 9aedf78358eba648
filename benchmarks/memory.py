"""Peak memory for a long job over that for a short one. Both ratios should be near 1.

usage: python -m benchmarks.memory
"""

import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import cv2
import psutil

from clips.inference import samples
from tests.support.footage import ANIMAL, ffmpeg, noise_with, scene, write_video
from tests.support.home import ROOT, Home


def peak_mb(home, *arguments):
    """Of the command and all its children together, with shared pages counted once."""
    command = psutil.Popen([home.program, *arguments], env=home.env, stdout=subprocess.DEVNULL)
    peak = 0
    while command.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak,
                sum(
                    process.memory_full_info().pss for process in [command, *command.children(recursive=True)]
                ),
            )
        time.sleep(0.25)
    assert command.returncode == 0
    return peak / 1e6


def compare(what, short_mb, long_mb):
    print(f"{what}: {short_mb:.0f} MB and {long_mb:.0f} MB, ratio {long_mb / short_mb:.2f}", flush=True)


def clip_length(folder):
    """With the real models, and without the broadcast copy and highlights."""
    cat = cv2.resize(samples.cat(), (640, 360))
    minute = write_video(folder / "1.mp4", [cat] * 600, sound=noise_with(60))
    ffmpeg("-stream_loop", 9, "-i", minute, "-c", "copy", folder / "10.mp4")
    home = Home(folder / "real", PYTHONPATH=str(ROOT))
    home.python("from tests.support import fakes; fakes.spare_encodes()")
    home.run("models")
    compare(
        "process, 1 and 10 minutes",
        *(peak_mb(home, "process", folder / name) for name in ("1.mp4", "10.mp4")),
    )


def clip_count(folder):
    home = Home.with_fakes(folder / "fakes")
    home.python(
        "from clips.models import SiteTuning\n"
        "SiteTuning(overrides={'min_kept_s': 1, 'highlights': False}).save()"
    )
    for number in range(200):
        scene(folder / f"card/{number:03d}.mp4", 1.5, (ANIMAL, 0, 2), seed=number)
    peaks = []
    for count in (20, 200):
        home.process(*sorted((folder / "card").iterdir())[:count])
        peaks.append(peak_mb(home, "render_file", "--keep-used"))
    compare("render_file, 20 and 200 clips", *peaks)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        clip_length(Path(scratch))
        clip_count(Path(scratch))
