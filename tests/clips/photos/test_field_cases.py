"""Photos, folders and lists as cameras, recorders and their owners leave them."""

import csv
import io
import subprocess
import zipfile

import numpy as np
import pytest
from PIL import Image

from clips.errors import BadFootage
from clips.media import named_time, photos
from clips.models import Area
from species.exports import camtrap_dp
from species.reports.report import Report
from species.reports.scope import Scope
from species.taxonomy import lists
from tests.support import fakes
from tests.support.footage import ANIMAL, PERSON
from tests.support.photos import painted, photo, pixels_of
from wildlife_site.ops.processing.batch import Batch, PassedOver, find

EBIRD = """Row #,Taxon Order,Category,Common Name,Scientific Name,Count,Location
1,21000,species,Blue Jay,Cyanocitta cristata,2,Garden (north)
2,32000,issf,Dark-eyed Junco (Slate-colored),Junco hyemalis hyemalis/carolinensis,4,Garden
3,1900,domestic,Rock Pigeon (Feral Pigeon),Columba livia (Feral Pigeon),3,Garden
4,11000,slash,Downy/Hairy Woodpecker,Dryobates pubescens/villosus,1,Garden
5,6600,spuh,gull sp.,Larinae sp.,1,Garden
6,480,hybrid,Mallard x American Black Duck (hybrid),Anas platyrhynchos x rubripes,1,Pond
7,9000,species,Unheard Warbler,Inauditus novus,1,Garden
"""


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_birders_life_list(separator):
    names = [taxon.name for taxon in lists.parse(EBIRD.replace(",", separator))]
    assert names == ["Blue Jay", "Dark-eyed Junco", "Rock Pigeon", "Unheard Warbler"]


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(tmp_path, progressive):
    Image.fromarray(painted(ANIMAL)).save(path := tmp_path / "a.jpg", progressive=progressive)
    whole, pixels = path.read_bytes(), photos.read(path)
    path.write_bytes(whole[:-2])
    assert photos.check(path).upright_size == (160, 96)
    assert np.array_equal(photos.read(path), pixels)
    path.write_bytes(whole[: len(whole) // (8 if progressive else 2)])
    with pytest.raises(BadFootage, match="damaged"):
        photos.check(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("000000000000001-28-4-06132026123005-SYFW00012.jpg", "06/13/2026 12:30:05"),
        ("Garden - 6-3-2026, 1.30.05pm.mp4", "6/3/2026 13:30:05"),
        ("13.06.2026_00-30-05.avi", "13/06/2026 00:30:05"),
        ("13132026123005.jpg", ""),
        ("Screenshot 06-13-2026 12.30.05.png", ""),
    ],
)
def test_a_name_with_the_year_last(name, text):
    assert named_time.with_year_last(name) == text


def test_one_name_settles_the_order_of_day_and_month_for_its_camera(driver, tmp_path):
    def times(clip_id):
        return [driver.report(clip_id)[name] for name in ("recorded_at", "time_doubtful")]

    first = driver.process(photo(tmp_path / "a-05062026123005.jpg", None))["clip"]
    assert times(first) == ["2026-05-06T12:30:05-05:00", True]
    driver.process(photo(tmp_path / "a-13062026123005.jpg", None, seed=1))
    assert times(first) == ["2026-06-05T12:30:05-05:00", False]


@pytest.mark.long
def test_every_case_from_the_field(shared, area, driver, tmp_path, monkeypatch):
    def detect(self, images, enlarged):
        """The bear's photos are green and brown, and the person's is the only pale one."""
        return [list(self._patches(painted(PERSON if image.mean() > 135 else ANIMAL))) for image in images]

    subprocess.run(["bash", shared / "footage/make-more-field-cases.sh", tmp_path], check=True)
    monkeypatch.setattr(fakes.Detector, "detect", detect)
    Area.objects.update(latitude=41.9, longitude=-87.6)
    area.refresh_from_db()
    batch = Batch(list(find([tmp_path / "cameras"], PassedOver(print))), area, "", PassedOver(print))
    for item in batch.offered:
        batch.take(item)
    driver.drain()

    def of(folder, field):
        return [item.report()[field] for item in batch.items if item.within.parts[0] == folder]

    assert (of("no-end", "status"), len(set(of("no-end", "clip")))) == (["ready"] * 3, 1)
    assert (of("maker-note", "recorded_at"), of("maker-note", "time_doubtful")) == (
        ["2026-06-01T12:30:05-05:00"],
        [False],
    )
    assert (of("hour-24", "recorded_at")[0], len(set(of("hour-24", "clip")))) == (
        "2026-06-02T00:08:19-05:00",
        1,
    )
    assert of("tactacam", "recorded_at") == of("unifi", "recorded_at") == ["2026-06-13T12:30:05-05:00"]
    assert of("winter-time", "recorded_at") == ["2026-03-08T03:10:00-05:00", "2026-03-08T04:10:05-05:00"]
    assert (of("clips", "camera"), of("clips", "status")[1]) == (["door", "meadow"], "ready")
    assert np.abs(pixels_of(of("p3", "pictures")[0][0])[24, 24] - np.array([47, 192, 53])).max() < 6
    assert list(map(len, of("tagged", "pictures"))) == [1, 0]
    visits = {row.camera.name: len(row.seen) for row in Report(Scope()).rows}
    assert [visits[name] for name in ("winter-time", "north-wood/cam01", "north-wood/cam02")] == [2, 1, 1]
    package = zipfile.ZipFile(io.BytesIO(b"".join(camtrap_dp.stream(Scope()))))
    media = csv.DictReader(package.read("media.csv").decode().splitlines())
    timed = [row["mediaID"] for row in media if row["captureMethod"] == "timeLapse"]
    assert timed == [f"clip-{of('timer', 'clip')[0]}-photo-1"]
    listed = [
        [taxon.name for taxon in lists.parse(path.read_text())] for path in sorted(tmp_path.glob("lists/*"))
    ]
    assert listed == [
        ["Blue Jay", "American Crow", "Dark-eyed Junco", "Rock Pigeon"],
        ["Blue Jay", "American Crow"],
    ]
