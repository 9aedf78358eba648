"""Makes a photo into a short, motionless video, so that it can be examined like any clip."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from clips.errors import BadFootage
from clips.media.conforming import film_encoder
from clips.media.encoding import even
from clips.media.pcm import Pcm, samples_in

SUFFIXES = (".jpg", ".jpeg", ".png")
LONGEST_SIDE_PX = 1920


def as_video(photo: Path, seconds: int, folder: Path) -> Path:
    try:
        with Image.open(photo) as opened:
            upright = ImageOps.exif_transpose(opened).convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise BadFootage("The file is not a photo that can be read.") from error
    upright.thumbnail((LONGEST_SIDE_PX, LONGEST_SIDE_PX))
    size, video = even(upright.size), folder / "photo.mp4"
    frame = cv2.cvtColor(np.asarray(upright.resize(size)), cv2.COLOR_RGB2YUV_I420)
    with film_encoder(size, 1, Pcm.silence(folder / "silence.pcm", samples_in(seconds)), video) as encoder:
        for _ in range(seconds):
            encoder.write(frame)
    return video
