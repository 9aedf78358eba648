"""Reads JPEG, PNG and HEIC photos."""

import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from clips.errors import BadFootage

pillow_heif.register_heif_opener(thumbnails=False)
# The limit below takes the place of Pillow's own, whose refusal does not say what the limit is.
Image.MAX_IMAGE_PIXELS = None

FORMATS = ("JPEG", "PNG", "HEIF")
MAX_PIXELS, MAX_BYTES, MIN_SIDE_PX = 100_000_000, 400 * 10**6, 16
# A larger photo is examined and published at this size.
WORKING_PX = 4096
STARTS = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n|....ftyp(heic|heix|heim|heis|mif1)", re.DOTALL)
DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)
DAMAGED = "The photo is damaged, so it cannot be read. The camera may have lost power while writing it."
Tag = ExifTags.Base
# These write the time of editing.
EDITORS = re.compile(
    r"(?i)gimp|photoshop|lightroom|paint|picasa|snapseed|photo ?(editor|viewer|s\b)|darktable"
)
# A longer strip than this makes no video.
MOST_TIMES_AS_LONG = 50


class Damaged(BadFootage):
    pass


def is_photo(path: Path) -> bool:
    """By its first bytes, whatever its name."""
    with path.open("rb") as file:
        return bool(STARTS.match(file.read(12)))


def stored_size(path: Path) -> tuple[int, int]:
    """It decodes nothing."""
    with _opened(path) as photo:
        return photo.size


def check_limits(path: Path) -> None:
    """It decodes nothing, and leaves a damaged photo to be found out later."""
    with suppress(Damaged):
        stored_size(path)


def created(path: Path) -> str:
    """The time in its EXIF, if any, in ISO 8601. A damaged photo may still have one."""
    with suppress(BadFootage), _opened(path) as photo:
        return _created(_exif_of(photo))
    return ""


def upright_size(path: Path) -> tuple[int, int]:
    """Raises BadFootage unless all of it can be decoded."""
    with _opened(path) as photo:
        width, height = photo.size
        if min(width, height) < MIN_SIDE_PX:
            raise BadFootage(
                f"The photo is {width}x{height}. Each side must be {MIN_SIDE_PX} pixels or more."
            )
        if max(width, height) > MOST_TIMES_AS_LONG * min(width, height):
            raise BadFootage(f"The photo is {width}x{height}, which is too narrow a strip to show.")
        photo.draft(None, (1, 1))  # a JPEG is read far quicker at an eighth of its size
        photo.load()
        is_on_its_side = _exif_of(photo).get(Tag.Orientation) in (5, 6, 7, 8)
        return (height, width) if is_on_its_side else (width, height)


def read(path: Path, longest_side: int = WORKING_PX) -> np.ndarray:
    """Upright RGB."""
    with _opened(path) as photo:
        size = working_size(photo.size, longest_side)
        photo.draft("RGB", size)
        photo.load()
        orientation = _exif_of(photo).get(Tag.Orientation)
        is_16_bit = photo.mode.startswith("I")
        picture = (photo.point(lambda level: level / 256) if is_16_bit else photo).convert("RGB")
    picture = picture.resize(size, Image.Resampling.BICUBIC)
    # Only this tag is passed on, as Pillow fails on some cameras' other tags when it turns a picture.
    picture.info.clear()
    picture.getexif()[Tag.Orientation] = orientation if orientation in range(1, 9) else 1
    return np.asarray(ImageOps.exif_transpose(picture))


def working_size(size: tuple[int, int], longest_side: int = WORKING_PX) -> tuple[int, int]:
    scale = min(1, longest_side / max(size))
    return max(2, round(size[0] * scale)), max(2, round(size[1] * scale))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise BadFootage(f"The photo is {size / 1e6:.0f} MB. The limit is {MAX_BYTES / 1e6:.0f} MB.")
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about cameras' odd EXIF
        try:
            with Image.open(file, formats=FORMATS) as photo:
                if (pixels := photo.width * photo.height) > MAX_PIXELS:
                    raise BadFootage(
                        f"The photo has {pixels / 1e6:,.0f} megapixels. The limit is {MAX_PIXELS / 1e6:.0f}."
                    )
                yield photo
        except DECODING_ERRORS as error:
            if isinstance(error, OSError) and error.errno:  # the disk is at fault, and not the photo
                raise
            raise Damaged(DAMAGED) from error


def _exif_of(photo: Image.Image) -> dict[int, object]:
    """A photo whose EXIF is damaged is still a photo."""
    tags: dict[int, object] = {}
    with suppress(*DECODING_ERRORS):
        tags.update(exif := photo.getexif())
        tags.update(exif.get_ifd(ExifTags.IFD.Exif))
    return tags


def _created(exif: dict[int, object]) -> str:
    for time_tag, fraction_tag, offset_tag in (
        (Tag.DateTimeOriginal, Tag.SubsecTimeOriginal, Tag.OffsetTimeOriginal),
        (Tag.DateTimeDigitized, Tag.SubsecTimeDigitized, Tag.OffsetTimeDigitized),
        (Tag.DateTime, Tag.SubsecTime, Tag.OffsetTime),
    ):
        numbers = [int(one) for one in re.findall(r"[0-9]{1,4}", str(exif.get(time_tag, "")))]
        is_of_editing = time_tag == Tag.DateTime and EDITORS.search(str(exif.get(Tag.Software, "")))
        if len(numbers) >= 6 and numbers[0] and not is_of_editing:
            fraction = re.match(r"[0-9]{1,3}", str(exif.get(fraction_tag, "")))
            # A camera that knows no zone writes +00:00.
            offset = re.match(r"[+-](?!00:00)[01][0-9]:[0-5][0-9]", str(exif.get(offset_tag, "")))
            moment = "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*numbers)
            return moment + (f".{fraction[0]}" if fraction else "") + (offset[0] if offset else "")
    return ""
