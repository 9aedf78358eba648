"""Short real runs of ffmpeg, for `wildlife doctor`. Each raises FfmpegError if it cannot be done."""

from pathlib import Path

import ffmpeg

from clips.media import conforming, hardware, runner

BLACK = "color=black:size=320x180:duration=0.2"
CAPTION = "1\n00:00:00,000 --> 00:00:01,000\n♪ Robin\n"


def encode(folder: Path) -> None:
    picture, sound = ffmpeg.input(BLACK, f="lavfi"), ffmpeg.input("sine=duration=0.2", f="lavfi")
    runner.run(ffmpeg.output(picture, sound, "trial.mp4", acodec="aac", **hardware.X264), folder)


def draws_a_caption(folder: Path) -> bool:
    picture = conforming.captioned(ffmpeg.input(BLACK, f="lavfi"), CAPTION, folder)
    runner.run(ffmpeg.output(picture, "trial.gray", f="rawvideo", pix_fmt="gray", vframes=1), folder)
    return max((folder / "trial.gray").read_bytes()) > 100
