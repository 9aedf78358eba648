import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from clips.errors import BadFootage
from clips.inference.backends import printed_text
from clips.media import photos
from clips.media.probe import probe
from clips.models import Clip
from clips.sources import intake
from tests.support.footage import ANIMAL, mask
from tests.support.photos import Tag, painted, write_photo

Turn = Image.Transpose
STORED_AS = {
    2: Turn.FLIP_LEFT_RIGHT,
    3: Turn.ROTATE_180,
    4: Turn.FLIP_TOP_BOTTOM,
    5: Turn.TRANSPOSE,
    6: Turn.ROTATE_90,
    7: Turn.TRANSVERSE,
    8: Turn.ROTATE_270,
}


@pytest.mark.parametrize(
    ("suffix", "orientation"),
    [*((".jpg", stored) for stored in STORED_AS), (".png", 6), (".heic", 6), (".heic", 7)],
)
def test_it_is_read_upright_with_its_time(tmp_path, suffix, orientation):
    upright = painted(ANIMAL)
    stored = np.asarray(Image.fromarray(upright).transpose(STORED_AS[orientation]))
    path = write_photo(tmp_path / f"a{suffix}", stored, 5, orientation).rename(tmp_path / "no suffix")
    assert (probe(path).size, probe(path).created) == ((160, 96), "2026-06-01T12:00:05")
    assert (mask(photos.read(path), ANIMAL) != mask(upright, ANIMAL)).mean() < 0.01


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({Tag.DateTimeOriginal: "2026-06-01 12:00:05\0"}, "2026-06-01T12:00:05"),
        (
            {Tag.DateTimeOriginal: "0000:00:00 00:00:00", Tag.DateTime: "2026:6:1 9:00:05"},
            "2026-06-01T09:00:05",
        ),
        (
            {Tag.DateTimeOriginal: "2026:06:01 12:00:05", Tag.OffsetTimeOriginal: "+00:00"},
            "2026-06-01T12:00:05",
        ),
        (
            {
                Tag.DateTimeOriginal: "2026:06:01 12:00:05",
                Tag.OffsetTimeOriginal: "-07:00",
                Tag.SubsecTimeOriginal: "25",
            },
            "2026-06-01T12:00:05.25-07:00",
        ),
        ({Tag.DateTimeOriginal: "    :  :     :  :  "}, ""),
    ],
)
def test_times_as_cameras_write_them(tmp_path, tags, expected):
    (exif := Image.Exif()).update(tags)
    Image.fromarray(painted()).save(tmp_path / "a.jpg", exif=exif)
    assert photos.exif_of(tmp_path / "a.jpg").created == expected


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "CMYK", "I;16"])
def test_any_kind_of_pixel(tmp_path, mode):
    grey = (
        Image.fromarray(np.full((32, 32), 128 * 256, np.uint16))
        if mode == "I;16"
        else Image.new("L", (32, 32), 128).convert(mode)
    )
    grey.save(path := tmp_path / ("a.jpg" if mode == "CMYK" else "a.png"))
    assert np.abs(photos.read(path).astype(int) - (128, 128, 128)).max() <= 2


def test_too_many_pixels_are_refused_by_the_header_alone(area, tmp_path):
    data = bytearray(write_photo(path := tmp_path / "a.png", painted()).read_bytes())
    struct.pack_into(">II", data, 16, 20_000, 20_000)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    path.write_bytes(data)
    arrival = intake.take(path, area.camera())
    assert (arrival.outcome, arrival.reason) == ("refused", "The photo has 400 megapixels. The limit is 100.")
    assert not Clip.objects.exists()


def test_a_photo_that_is_cut_short_is_not_read(tmp_path):
    path = write_photo(tmp_path / "a.jpg", painted(), 0)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(BadFootage, match="The photo is damaged"):
        probe(path)


@pytest.mark.parametrize(
    "name", ["2026-06-01/000123.jpg", "1523456789.jpg", "WhatsApp Image 2026-06-05 at 18.30.05.jpeg"]
)
def test_a_printed_time_beats_a_name_that_only_looks_like_one(driver, tmp_path, monkeypatch, name):
    monkeypatch.setattr(
        printed_text, "strips_of", lambda _: [[printed_text.Text("06-26-2016 12:03:16", 0.99)]]
    )
    clip = driver.take(write_photo(tmp_path / name, painted(size=(320, 192))))
    driver.drain()
    clip.refresh_from_db()
    assert (f"{clip.local_time:%F %T}", clip.time_doubtful) == ("2016-06-26 12:03:16", False)


@pytest.mark.parametrize(("software", "created"), [("GIMP 2.10", ""), ("BS683", "2026-07-01T09:00:00")])
def test_the_time_that_an_editor_writes_is_not_read(tmp_path, software, created):
    exif = Image.Exif()
    exif[Tag.DateTime], exif[Tag.Software] = "2026:07:01 09:00:00", software
    Image.fromarray(painted()).save(tmp_path / "a.jpg", exif=exif)
    assert photos.exif_of(tmp_path / "a.jpg").created == created
