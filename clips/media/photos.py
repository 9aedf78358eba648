"""Reads JPEG, PNG and HEIC photos."""

import hashlib
import io
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms

from clips.errors import BadFootage
from clips.media import exif, temperature
from clips.media.sizes import Size, shrunk_to

pillow_heif.register_heif_opener(thumbnails=False)
# The limit below takes the place of Pillow's own, whose refusal does not say what the limit is.
Image.MAX_IMAGE_PIXELS = None

FORMATS = ("JPEG", "PNG", "HEIF")
MAX_PIXELS, MAX_BYTES, MIN_SIDE_PX = 100_000_000, 400 * 10**6, 16
# A larger photo is examined and published at this size.
WORKING_PX = 4096
STARTS = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n|....ftyp(heic|heix|heim|heis|mif1)", re.DOTALL)
START_OF_SCAN, END_OF_JPEG = b"\xff\xda", b"\xff\xd9"
DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)
DAMAGED = "The photo is damaged, so it cannot be read. The camera may have lost power while writing it."
Tag = ExifTags.Base
# By the Orientation tag.
TO_UPRIGHT: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# A photo that is more times as long as it is wide than this cannot be made into a video.
MOST_TIMES_AS_LONG = 50


class Checked(NamedTuple):
    upright_size: Size
    picture_hash: str  # the same for a copy whose tags alone differ


class Damaged(BadFootage):
    pass


def is_photo(path: Path) -> bool:
    """By its first bytes, whatever its name."""
    with path.open("rb") as file:
        return bool(STARTS.match(file.read(12)))


def stored_size(path: Path) -> Size:
    """It decodes nothing."""
    with _opened(path) as photo:
        return photo.size


def check_limits(path: Path) -> None:
    """It decodes nothing, and leaves a damaged photo to be found out later."""
    with suppress(Damaged):
        stored_size(path)


def exif_of(path: Path) -> exif.Exif:
    """A damaged photo may still have some."""
    with suppress(BadFootage), _opened(path) as photo:
        return exif.read(_tags_of(photo))
    return exif.Exif()


def temperature_of(path: Path) -> float | None:
    with _opened(path) as photo:
        comment = photo.info.get("comment")
        return temperature.from_tags(_tags_of(photo), comment if isinstance(comment, bytes) else b"")


def check(path: Path) -> Checked:
    """Raises BadFootage unless all of it can be decoded."""
    with _opened(path, to_decode=True) as photo:
        width, height = photo.size
        if min(width, height) < MIN_SIDE_PX:
            raise BadFootage(
                f"The photo is {width}x{height}. Each side must be {MIN_SIDE_PX} pixels or more."
            )
        if max(width, height) > MOST_TIMES_AS_LONG * min(width, height):
            raise BadFootage(f"The photo is {width}x{height}, which is too narrow a strip to show.")
        picture_hash = hashlib.sha256(_rough_pixels(photo)).hexdigest()
        is_on_its_side = _tags_of(photo).get(Tag.Orientation) in (5, 6, 7, 8)
        return Checked((height, width) if is_on_its_side else (width, height), picture_hash)


def read(path: Path, longest_side: int = WORKING_PX) -> np.ndarray:
    """Upright, in sRGB."""
    with _opened(path, to_decode=True) as photo:
        size = shrunk_to(photo.size, longest_side)
        photo.draft("RGB", size)
        photo.load()
        orientation, profile = _tags_of(photo).get(Tag.Orientation), photo.info.get("icc_profile")
        picture = photo.point(lambda level: level / 256) if photo.mode.startswith("I") else photo  # 16 bits
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    if picture.size != size:
        picture = picture.resize(size, Image.Resampling.BICUBIC)
    if profile and (transform := _to_srgb(profile)):
        picture = transform.apply(picture)
    # Pillow's `exif_transpose` fails on some cameras' other tags.
    return np.asarray(picture.transpose(TO_UPRIGHT[orientation]) if orientation in TO_UPRIGHT else picture)


@contextmanager
def _opened(path: Path, *, to_decode: bool = False) -> Iterator[Image.Image]:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise BadFootage(f"The photo is {size / 1e6:.0f} MB. The limit is {MAX_BYTES / 1e6:.0f} MB.")
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about cameras' odd EXIF
        try:
            with Image.open(file, formats=FORMATS) as photo:
                if (pixels := photo.width * photo.height) > MAX_PIXELS:
                    raise BadFootage(
                        f"The photo has {pixels / 1e6:,.0f} megapixels. The limit is {MAX_PIXELS / 1e6:.0f}."
                    )
                yield _with_its_end(photo, path) if to_decode else photo
        except DECODING_ERRORS as error:
            if isinstance(error, OSError) and error.errno:  # the disk is at fault, and not the photo
                raise
            raise Damaged(DAMAGED) from error


def _with_its_end(photo: Image.Image, path: Path) -> Image.Image:
    """A JPEG that lacks only its end marker is whole. One that lacks more is left to fail."""
    content = path.read_bytes() if photo.format == "JPEG" else None
    if (
        content is None
        or content.endswith(END_OF_JPEG)
        or END_OF_JPEG in content[content.rfind(START_OF_SCAN) :]
    ):
        return photo

    def ending_in(padding: bytes) -> Image.Image:
        return Image.open(io.BytesIO(content + padding + END_OF_JPEG), formats=["JPEG"])

    # If any pixels are missing, they are made from the padding.
    is_whole = _rough_pixels(ending_in(b"\x00" * 64)) == _rough_pixels(ending_in(b"\xaa" * 64))
    return ending_in(b"") if is_whole else photo


def _rough_pixels(photo: Image.Image) -> bytes:
    photo.draft(None, (1, 1))  # a JPEG is read far quicker at an eighth of its size
    return photo.tobytes()


@lru_cache(maxsize=4)
def _to_srgb(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """The conversion to sRGB. It is None for sRGB itself, and for a profile that is damaged or not of RGB."""
    with suppress(OSError, ImageCms.PyCMSError):
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" not in ImageCms.getProfileDescription(own):
            return ImageCms.buildTransform(own, ImageCms.createProfile("sRGB"), "RGB", "RGB")
    return None


def _tags_of(photo: Image.Image) -> dict[int, object]:
    """A photo whose EXIF is damaged is still a photo."""
    tags: dict[int, object] = {}
    with suppress(*DECODING_ERRORS):
        tags.update(main := photo.getexif())
        tags.update(main.get_ifd(ExifTags.IFD.Exif))
    return tags
