"""What is installed here. Encoders are tried, since one that is compiled in may still not work."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.db import connection

from clips.errors import ModelUnavailable
from clips.inference import cache, choice
from clips.inference.backends import cuda
from clips.inference.catalogue import Kind
from clips.media import broadcast, hardware, trials
from clips.media.runner import FfmpegError
from clips.models import Area
from clips.models.languages import ENGLISH, LANGUAGES
from streaming.graphics import text
from streaming.graphics.branding import Branding
from streaming.models import Channel
from streaming.standby import scene
from wildlife_site.ops.backups import migrating
from wildlife_site.ops.doctor import Finding, fault, note, ok
from wildlife_site.ops.supervisor import workers

FULL_FFMPEG = "Install an ffmpeg that has libx264: `sudo apt-get install ffmpeg`."


def programs() -> Iterator[Finding]:
    needed = {"ffmpeg": "ffmpeg"} | ({} if settings.REDIS_URL else {"redis-server": "redis-server"})
    needed |= {"pg_dump": "postgresql-client"} if connection.vendor == "postgresql" else {}
    for program, package in needed.items():
        path = shutil.which(program)
        yield ok(path) if path else fault(f"{program} is missing.", f"`sudo apt-get install {package}`")
    if not shutil.which("udisksctl"):
        yield note("udisksctl is missing, so SD cards cannot be ejected.", "`sudo apt-get install udisks2`")


def encoders() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            trials.encode(Path(folder))
        except FfmpegError as error:
            yield fault(f"H.264 and AAC cannot be encoded. {error}", FULL_FFMPEG)
            return
        yield ok("libx264 and AAC work.")
        if settings.STORAGE and (channel := Channel.load()).headers:
            frames = scene.frames(channel.profile.size, 2, Branding.of(channel))
            broadcast.encode_frames(frames, channel.profile, part := Path(folder, "part.mp4"))
            if broadcast.read_headers(part).hex() != channel.headers:
                text = "This x264 writes other headers than the one that made the channel's copies."
                yield fault(text, "Run the same ffmpeg on every cpu and stream machine.")


def gpu() -> Iterator[Finding]:
    if not hardware.has_nvidia_driver():
        yield ok("There is no NVIDIA driver, so the CPU does the work.")
        return
    if problem := cuda.problem():
        # One of several machines may have its card only for NVENC.
        runs_the_detector = not settings.STORAGE or "gpu" in workers.started_here()
        yield (fault if runs_the_detector else note)("The models cannot use the GPU.", problem)
    else:
        yield ok("torch can use CUDA.")
    with hardware.h264_encoder((1280, 720)) as codec:
        remedy = "Some cards have none. Otherwise update the driver, and use an ffmpeg that has h264_nvenc."
        yield ok("NVENC works.") if codec == hardware.NVENC else note("NVENC is not in use.", remedy)


def fonts() -> Iterator[Finding]:
    is_drawn = text.line("♪ Robin", 40, 400).getbbox()
    yield ok("Names are drawn.") if is_drawn else fault("Names come out blank.", "Run `scripts/setup` again.")
    languages = set() if migrating.pending() else set(Area.objects.values_list("language", flat=True))
    for language in languages - {ENGLISH}:
        if shutil.which("fc-list") and not subprocess.check_output(["fc-list", f":lang={language[:2]}"]):
            remedy = "`sudo apt-get install fonts-noto-core fonts-noto-cjk`"
            yield fault(f"No font covers {LANGUAGES[language]}.", remedy)


def models() -> Iterator[Finding]:
    yield from map(_model, Kind)


def _model(kind: Kind) -> Finding:
    if migrating.pending() or not (spec := choice.chosen(kind)):
        return note(
            f"No {kind} model is set up yet.", "`wildlife up` does that, and so does `wildlife models`."
        )
    if not cache.is_prepared(spec):
        finding = note if settings.STORAGE else fault  # a machine with only some roles has only their models
        return finding(f"{spec.title} is not on this machine.", f"`wildlife models {kind}`")
    try:
        cache.try_out(spec)
    except ModelUnavailable as error:
        return fault(f"{spec.title}: {error}.", "`wildlife models --repair`")
    if spec.has_a_better(cuda=cuda.has_cuda()):
        return note(f"{spec.title} works, but there is a better model.", "`wildlife models --retry`")
    return ok(f"{spec.title} passes its trial.")
