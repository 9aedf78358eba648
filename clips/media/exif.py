"""What a photo's EXIF says: when it was taken, by which camera, and what set it off."""

import re
import struct
from collections.abc import Mapping
from typing import NamedTuple

from PIL import ExifTags

Tag = ExifTags.Base
Tags = Mapping[int, object]
# These programs overwrite DateTime with the time of editing.
EDITORS = re.compile(
    r"(?i)gimp|photoshop|lightroom|paint|picasa|snapseed|photo ?(editor|viewer|s\b)|darktable"
)
# A Reconyx HyperFire's maker's note: its version, the trigger's letter, the time, and the serial number.
HYPERFIRE, HYPERFIRE_VERSION = struct.Struct("<H10xH8x6H8x30s"), 0xF101


class Exif(NamedTuple):
    created: str = ""  # in ISO 8601
    make: str = ""
    serial: str = ""
    is_timed: bool = False  # a timer took it, and not the motion sensor


def read(tags: Tags) -> Exif:
    noted = _from_makers_note(tags.get(Tag.MakerNote))
    make = " ".join(filter(None, (_text(tags.get(tag)) for tag in (Tag.Make, Tag.Model))))
    serial = _text(tags.get(Tag.BodySerialNumber)) or noted.serial
    # Cameras with no serial number write zeros.
    return Exif(_created(tags) or noted.created, make, serial if serial.strip("0") else "", noted.is_timed)


def _from_makers_note(note: object) -> Exif:
    if not isinstance(note, bytes) or len(note) < HYPERFIRE.size:
        return Exif()
    version, trigger, second, minute, hour, month, day, year, serial = HYPERFIRE.unpack_from(note)
    if version != HYPERFIRE_VERSION:
        return Exif()
    created = _in_iso(year, month, day, hour, minute, second) if year else ""
    return Exif(created, "", _text(serial.decode("utf-16-le", "ignore")), trigger == ord("T"))


def _created(tags: Tags) -> str:
    for time_tag, fraction_tag, offset_tag in (
        (Tag.DateTimeOriginal, Tag.SubsecTimeOriginal, Tag.OffsetTimeOriginal),
        (Tag.DateTimeDigitized, Tag.SubsecTimeDigitized, Tag.OffsetTimeDigitized),
        (Tag.DateTime, Tag.SubsecTime, Tag.OffsetTime),
    ):
        numbers = [int(digits) for digits in re.findall(r"[0-9]{1,4}", str(tags.get(time_tag, "")))]
        is_of_editing = time_tag == Tag.DateTime and EDITORS.search(str(tags.get(Tag.Software, "")))
        if len(numbers) >= 6 and numbers[0] and not is_of_editing:
            fraction = re.match(r"[0-9]{1,3}", str(tags.get(fraction_tag, "")))
            # A camera that knows no zone writes +00:00.
            offset = re.match(r"[+-](?!00:00)[01][0-9]:[0-5][0-9]", str(tags.get(offset_tag, "")))
            created = _in_iso(*numbers[:6]) + (f".{fraction[0]}" if fraction else "")
            return created + (offset[0] if offset else "")
    return ""


def _in_iso(year: int, month: int, day: int, hour: int, minute: int, second: int) -> str:
    """Some cameras write the hour after midnight as 24."""
    return f"{year:04}-{month:02}-{day:02}T{0 if hour == 24 else hour:02}:{minute:02}:{second:02}"


def _text(value: object) -> str:
    text = value.partition("\0")[0] if isinstance(value, str) else ""
    return "".join(filter(str.isprintable, text)).strip()[:40]
