"""Short real runs of ffmpeg, for `wildlife doctor`. Each raises FfmpegError if it cannot be done."""

from pathlib import Path

import ffmpeg

from clips.media import hardware, runner

BLACK = "color=black:size=320x180:duration=0.2"


def encode(folder: Path) -> None:
    picture, sound = ffmpeg.input(BLACK, f="lavfi"), ffmpeg.input("sine=duration=0.2", f="lavfi")
    runner.run(ffmpeg.output(picture, sound, "trial.mp4", acodec="aac", **hardware.X264), folder)
