"""A few clips made from scikit-image's public-domain photos, to show the whole pipeline at work."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from django.conf import settings

from clips.inference import samples
from clips.media.conforming import film_encoder
from clips.media.pcm import Pcm, samples_in
from clips.models import Area, Clip
from clips.storage.scratch import scratch_folder
from streaming.compilation.orders import Order
from streaming.compilation.service import make_compilation
from streaming.models import Compilation
from wildlife_site.ops.processing.batch import Batch, find
from wildlife_site.ops.processing.reports import one_line

SIZE, FRAME_RATE = (640, 360), 10
# Each file's name, what is on the lawn and for how long, and when a voice is heard.
SCENES: dict[str, tuple[list[tuple[Callable[[], np.ndarray] | None, int]], float | None]] = {
    "cat-person-cat.mp4": ([(samples.cat, 9), (samples.person, 2), (samples.cat, 9)], None),
    "cat-and-a-voice.mp4": ([(samples.cat, 14)], 5.0),
    "empty-lawn.mp4": ([(None, 6)], None),
}
VOICE_S = 3


def write_footage(folder: Path) -> list[Path]:
    folder.mkdir(exist_ok=True)
    for name, (shots, voice_at_s) in SCENES.items():
        if (folder / name).exists():
            continue
        with scratch_folder() as scratch:
            sound = Pcm.silence(scratch / "sound.pcm")
            sound.add(0, samples.breeze(sum(seconds for _, seconds in shots))[:, None].repeat(2, axis=1))
            if voice_at_s:
                sound.add(samples_in(voice_at_s), samples.babble(VOICE_S)[:, None])
            with film_encoder(SIZE, FRAME_RATE, sound, scratch / name) as encoder:
                for photo, seconds in shots:
                    frame = cv2.cvtColor(_on_lawn(photo() if photo else None), cv2.COLOR_RGB2YUV_I420)
                    for _ in range(seconds * FRAME_RATE):
                        encoder.write(frame)
            (scratch / name).replace(folder / name)
    return [folder / name for name in SCENES]


def run(say: Callable[[str], None], check_services: Callable[[], None]) -> None:
    say("\nMaking three clips from sample photos, and running them through the real models...")
    files = write_footage(settings.HOME / "demo-footage")
    batch = Batch(list(find(files, say)), Area.objects.default(), "", say)
    for item in batch.offered:
        batch.take(item)
    batch.wait(lambda share, waiting_for: check_services())
    for item in batch.items:
        item.source, item.status = Path(item.source.name), "" if item.sha256 else item.status
        say(f"  {one_line(item.report())}")

    made = Compilation.objects.first()
    if not (made and Path(made.output).exists()):
        if not Clip.objects.filter(status=Clip.Status.READY).exists():
            return
        made = make_compilation(Order(duration_s=60, include_used=True))
    count = made.shown_clips.count()
    say(f"  Made a compilation of {count} clips, {made.duration_s:.0f} s long: {made.output}")
    say("The demo is done. Look around in the console, and press Ctrl-C to stop.")


def _on_lawn(photo: np.ndarray | None) -> np.ndarray:
    lawn = samples.lawn(SIZE)
    if photo is not None:
        height = SIZE[1] - 60
        width = photo.shape[1] * height // photo.shape[0]
        left = (SIZE[0] - width) // 2
        lawn[30 : 30 + height, left : left + width] = cv2.resize(
            photo, (width, height), interpolation=cv2.INTER_AREA
        )
    return lawn
