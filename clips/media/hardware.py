"""NVIDIA's video decoder and encoder, where they are there and work."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import av
import ffmpeg
from django.conf import settings
from filelock import FileLock, Timeout

from clips.media import runner
from clips.media.probe import MediaInfo
from clips.media.sizes import Size

# For each codec, its decoder and the longest side that it takes. `-hwaccel cuda` was seen to offload nothing.
NVDEC = {"h264": ("h264_cuvid", 4096), "hevc": ("hevc_cuvid", 8192)}

# Smaller video is quicker in software, whose frames the search for people need not check again.
NVDEC_ABOVE_PX = 1280
HIGH_PROFILE = {"profile:v": "high", "pix_fmt": "yuv420p"}
X264 = {"vcodec": "libx264", "preset": "veryfast", "crf": 20, **HIGH_PROFILE}
NVENC = {"vcodec": "h264_nvenc", "preset": "p5", "rc": "vbr", "cq": 22, "b:v": 0, **HIGH_PROFILE}
TRIAL_TIMEOUT_S = 20
# NVENC is left alone for this long after it has failed in a real job, so that the next try takes libx264.
AVOIDED_FOR_S = 600


def has_nvidia_driver() -> bool:
    return bool(shutil.which("nvidia-smi")) or Path("/dev/nvidiactl").exists()


def gpu_decoder(media: MediaInfo) -> str:
    """The name of the GPU's decoder for this file, or "" if it is decoded in software."""
    name, longest_side = NVDEC.get(media.codec, ("", 0))
    fits = NVDEC_ABOVE_PX < max(media.stored_size) <= longest_side
    return name if fits and name in av.codecs_available and has_nvidia_driver() else ""


@contextmanager
def h264_encoder(size: Size, *, allow_gpu: bool = True) -> Iterator[dict[str, Any]]:
    """ffmpeg's output options. Encode inside the block, which holds one of the machine's NVENC sessions."""
    failed = settings.HOME / "run" / "nvenc-failed"
    has_just_failed = failed.exists() and abs(time.time() - failed.stat().st_mtime) < AVOIDED_FOR_S
    with ExitStack() as session:
        is_possible = allow_gpu and has_nvidia_driver() and not has_just_failed
        if is_possible and _take_session(session) and _passes_trial(size):
            try:
                yield NVENC
            except runner.FfmpegError:
                failed.touch()
                raise
            return
    yield X264


def _take_session(held: ExitStack) -> bool:
    """The driver's limit is for the whole machine, so every home and user shares these locks."""
    for number in range(settings.NVENC_SESSIONS):
        lock = FileLock(settings.MACHINE_LOCKS / f"wildlife-nvenc-{number}.lock", 0, mode=0o666)
        with suppress(Timeout, PermissionError):
            held.enter_context(lock)
            return True
    return False


def _passes_trial(size: Size) -> bool:
    """Tried each time, at the job's size: a card may have no encoder, or its sessions may all be in use."""
    black = ffmpeg.input("color=size={}x{}:duration=0.1".format(*size), f="lavfi")
    try:
        runner.run(black.output("-", f="null", **NVENC), Path(tempfile.gettempdir()), TRIAL_TIMEOUT_S)
    except runner.FfmpegError:
        return False
    return True
