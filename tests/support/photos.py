"""Paints test photos."""

from datetime import datetime, timedelta
from itertools import count

import cv2
import numpy as np
from PIL import ExifTags, Image

import clips.media.photos  # noqa: F401  (which teaches Pillow HEIC)
from clips.models import Clip, Photo
from tests.support.footage import PLACES, patch, texture
from wildlife_site.ops.processing.reports import photo_report

NOON = datetime(2026, 6, 1, 12)  # noqa: DTZ001
Tag = ExifTags.Base
_numbers = count()


def painted(*colours, size=(160, 96), seed=0):
    image = texture(size, seed)
    for colour in colours:
        patch(image, colour, *PLACES[colour])
    return image


def write_photo(path, image, at_s=None, orientation=1, serial=None):
    """Taken that long after noon. It has a place and a serial number too, which no output may hold."""
    exif = Image.Exif()
    exif[Tag.Orientation], exif[Tag.Artist] = orientation, f"SERIAL{next(_numbers)}"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    if serial:
        exif.get_ifd(ExifTags.IFD.Exif)[Tag.BodySerialNumber] = serial
    if at_s is not None:
        exif.get_ifd(ExifTags.IFD.Exif)[Tag.DateTimeOriginal] = (
            f"{NOON + timedelta(seconds=at_s):%Y:%m:%d %H:%M:%S}"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, exif=exif.tobytes(), quality=95)
    return path


def photo(path, at_s, *colours, serial=None, **options):
    return write_photo(path, painted(*colours, **options), at_s, serial=serial)


def with_strip(image, text):
    image[-30:] = 255
    cv2.putText(image, text, (60, len(image) - 9), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0), 1, cv2.LINE_AA)
    return image


def reports():
    """By each photo's name."""
    return {
        photo.name: photo_report("", Clip.objects.get(pk=photo.clip_id), photo)
        for photo in Photo.objects.all()
    }


def published():
    return sorted(name for name, report in reports().items() if report["pictures"])


def pixels_of(path):
    return np.asarray(Image.open(path))
