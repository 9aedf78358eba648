import csv
import io
import re
import zipfile
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from clips.models import Area, Camera, Clip, Output
from clips.publishing import pulls
from clips.storage import store
from species.exports import FORMATS, file_names, photos
from species.models import Sighting, Species
from species.reports.scope import Scope
from species.sightings import review
from tests.support.console import act, body, catch_up
from tests.support.database import built_once
from tests.support.exiftool import tags_of
from tests.support.fakes import see_only
from tests.support.footage import ANIMAL, BIRD_HZ, PERSON, STRANGE, mask, noise_with, scene
from tests.support.photos import photo, pixels_of
from tests.support.records import sighted

# No model takes it for a person, so an operator must mark it.
UNSEEN = STRANGE


def export(path, *options, kind="photos"):
    """The paths of the pictures in the folder, and the warnings."""
    warned = io.StringIO()
    call_command("export", "--format", kind, "--output", path, *options, stdout=io.StringIO(), stderr=warned)
    return sorted(str(file.relative_to(path)) for file in path.rglob("*.jpg")), warned.getvalue()


def without_codes(names):
    return [re.sub(r"_[0-9a-f]{8}-\d+", "", name) for name in names]


def saved(response):
    return re.search(r'filename="(.*)"', response["Content-Disposition"])[1], body(response)


@pytest.fixture
def burst(driver, tmp_path, monkeypatch):
    """Two photos of one second, at noon."""
    see_only(monkeypatch, {"Red Fox": 1.0})
    paths = [photo(tmp_path / f"IMG_{number}.jpg", 0, ANIMAL, seed=number) for number in (1, 2)]

    def build():
        for path in paths:
            driver.take(path, "Gate")
        driver.drain()

    built_once(driver.area, build)
    Camera.objects.update(latitude=-33.12345, longitude=-71.98765)
    return Clip.objects.get()


def test_each_photo_and_each_videos_best_frame_is_named_and_tagged(burst, driver, tmp_path):
    sound = noise_with(6, (BIRD_HZ, 0, 6))
    driver.process(scene(tmp_path / "20260602_234100.mp4", 6, (ANIMAL, 3, 6), sound=sound))
    names, warned = export(out := tmp_path / "out")
    assert without_codes(names)[:2] == ["Red Fox/2026-06-01_12-00-00_Red-Fox.jpg"] * 2
    assert (len(names), warned, "2026-06-02_23-41-0" in names[2]) == (3, "", True)
    assert all(mask(pixels_of(out / name), ANIMAL).sum() > 400 for name in names)
    published = store.read(burst.outputs.get(kind="photo-1.jpg").key)
    assert (out / names[0]).read_bytes().endswith(published[20:])  # all that follows its JFIF header
    tags = tags_of(out / names[0])
    assert (tags["DateTimeOriginal"], tags["OffsetTimeOriginal"]) == ("2026:06:01 12:00:00", "-05:00")
    assert (tags["Subject"], tags["Description"]) == (
        ["Red Fox", "Vulpes vulpes"],
        "Red Fox, named by a machine.",
    )
    assert not [name for name in tags if re.search("GPS|Location|Artist|Warning", name)]


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("--place", [-33.12, -71.99, None]),
        ("--names", [None, None, "Creek: Gate"]),
        ("--blur=exact", [-33.12345, -71.98765, "Creek: Gate"]),
    ],
)
def test_the_place_is_there_if_it_is_asked_for(burst, tmp_path, option, expected):
    Clip.objects.update(temperature_c=11.7)
    tags = tags_of(tmp_path / "out" / export(tmp_path / "out", option)[0][0])
    assert [tags.get(name) for name in ("GPSLatitude", "GPSLongitude", "Location")] == pytest.approx(expected)
    assert (tags["AmbientTemperature"], tags.get("Warning")) == (11.7, None)


def test_two_species_in_a_photo_and_odd_names(burst, tmp_path):
    odd = '../Mäuse & <b>"Öl"'
    sighted(burst.camera, "", (odd, ""), seconds=3, clip=burst)
    names, _ = export(out := tmp_path / "out")
    both = "2026-06-01_12-00-00_Mäuse-&-b-Öl-+Red-Fox.jpg"
    assert sorted(without_codes(names)) == [
        f"Mäuse & b Öl/{both}",
        f"Red Fox/{both}",
        "Red Fox/2026-06-01_12-00-00_Red-Fox.jpg",
    ]
    assert tags_of(out / names[0])["Subject"] == [odd, "Red Fox", "Vulpes vulpes"]


@given(st.one_of(st.text(max_size=300), st.sampled_from(["..", "NUL", "con.x", "狐" * 100, "a\n"])))
def test_any_name_makes_one_folder(name):
    safe = file_names.safe(name)
    assert Path(safe).parts == (safe,)
    assert len(safe.encode()) <= 81
    assert not re.search(r'(?i)^(\.|nul$|con\.)|[\\:*?"<>|\0-\x1f]|[. ]$', safe)


def test_a_doubtful_time_is_not_passed_off_as_true(burst, tmp_path):
    Clip.objects.update(time_doubtful=True)
    names, _ = export(tmp_path / "out")
    assert without_codes(names) == ["Red Fox/undated_Red-Fox.jpg"] * 2
    assert "DateTimeOriginal" not in tags_of(tmp_path / "out" / names[0])


def test_only_confirmed_names_and_photos_with_no_name(burst, tmp_path):
    assert export(tmp_path / "none", "--confirmed")[0] == []
    review.give("confirm", Sighting.objects.get(), None)
    assert len(export(tmp_path / "both", "--confirmed")[0]) == 2
    Sighting.objects.update(withdrawn_at=timezone.now())
    assert without_codes(export(tmp_path / "out")[0]) == ["Unnamed/2026-06-01_12-00-00_Unnamed.jpg"] * 2


def test_exporting_again_keeps_the_users_own_work(burst, driver, tmp_path):
    first, _ = export(out := tmp_path / "out")
    assert export(out) == (first, "")
    own = ["Red Fox/2026-06-01_12-00-00_Red-Fox_00000000-1.jpg", "Red Fox/mine.jpg"]
    for name in (*own, first[0]):
        (out / name).write_bytes(b"edited")
    assert "edited, renamed or withdrawn: 1," in export(out)[1]
    assert (out / first[0]).read_bytes() == b"edited"
    export(out, "--overwrite")
    assert pixels_of(out / first[0]).shape == (96, 160, 3)
    assert export(out, "--overwrite", "--since=2026-07-01")[0] == sorted(first + own)

    review.give("rename", Sighting.objects.get(), None, "owl")
    catch_up(driver)
    renamed = [name.replace("Red Fox", "Owl").replace("Red-Fox", "Owl") for name in first]
    assert export(out)[0] == sorted(first + own + renamed)
    assert export(out, "--overwrite")[0] == sorted(own + renamed)
    Clip.objects.update(expired_at=timezone.now())
    Output.objects.all().delete()
    assert export(out, "--overwrite")[0] == sorted(own + renamed)
    Clip.objects.update(expired_at=None, pulled_at=timezone.now())
    assert export(out, "--overwrite")[0] == own


def test_a_pull_stops_an_export_that_has_begun(burst):
    files = photos.files(Scope())
    assert next(files)[0].endswith("-1.jpg")
    pulls.pull(Clip.objects.all())
    assert list(files) == []


def test_the_console_gives_the_same_files(burst, operator, viewer, tmp_path):
    names, _ = export(out := tmp_path / "out")
    download = operator.post(reverse("export"), {"format": "photos", "blur": "1km"})
    archive = zipfile.ZipFile(io.BytesIO(body(download)))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        name: (out / name).read_bytes() for name in names
    }
    second = f"{reverse('clip_media', args=[burst.pk, 'photo-2.jpg'])}?download"
    best = f"{reverse('sighting_picture', args=[Sighting.objects.get().pk])}?download"
    assert saved(viewer.get(second)) == (Path(names[1]).name, (out / names[1]).read_bytes())
    assert best in viewer.get(reverse("clip", args=[burst.pk])).text
    assert f"Red Fox/{saved(viewer.get(best))[0]}" in names
    video = viewer.get(f"{reverse('clip_media', args=[burst.pk, 'clip.mp4'])}?download")
    assert saved(video)[0] == f"2026-06-01_12-00-00_Red-Fox_{burst.sha256[:8]}.mp4"
    pulls.pull(Clip.objects.all())
    assert [viewer.get(second).status_code, viewer.get(best).status_code, operator.get(best).status_code] == [
        404
    ] * 3
    assert saved(operator.get(second))[0].endswith("-withheld-2.jpg")


def test_a_recorders_export_names_only_the_pictures_that_it_has(burst, driver, operator, tmp_path):
    sound = noise_with(4, (BIRD_HZ, 0, 4))
    driver.process(scene(tmp_path / "20260602_120000.mp4", 4, (ANIMAL, 0, 4), sound=sound), "Gate")
    sighted(burst.camera, "2026-06-03T12:00")  # its video is gone
    options = "--recorder=Olive", "--pictures"
    names, _ = export(out := tmp_path / "out", *options, kind="darwin-core")
    rows = list(csv.DictReader((out / "occurrences.csv").read_text().splitlines()))
    assert sorted((row["eventDate"], row["vernacularName"], row["associatedMedia"]) for row in rows) == [
        ("2026-06-01", "Red Fox", names[0]),
        ("2026-06-02", "European Robin", ""),
        ("2026-06-02", "Red Fox", names[1]),
        ("2026-06-03", "Red Fox", ""),
    ]
    asked = {"format": "darwin-core", "blur": "1km", "recorder": "Olive", "pictures": "on"}
    name, content = saved(operator.post(reverse("export"), asked))
    assert (name[-4:], zipfile.ZipFile(io.BytesIO(content)).namelist()) == (
        ".zip",
        [*names, "occurrences.csv"],
    )
    pulls.pull(burst.as_queryset())
    assert export(out, *options, "--overwrite", kind="darwin-core")[0] == names[1:]
    with pytest.raises(CommandError, match="several files"):
        export(tmp_path / "records.csv", *options, kind="darwin-core")


def test_no_file_of_any_export_has_a_marked_person_the_coordinates_or_the_names(driver, operator, tmp_path):
    Area.objects.update(name="Rose Cottage", latitude=51.12345, longitude=-1.98765)
    camera = "14 Mill Lane"
    visitors = (ANIMAL, 0, 24), (UNSEEN, 0, 6), (PERSON, 23, 24)
    video = driver.take(scene(tmp_path / "mill_lane-20260602_120000.mp4", 24, *visitors), camera)
    marked = driver.take(photo(tmp_path / "mill_lane-1.jpg", 0, ANIMAL, UNSEEN), camera)
    driver.take(photo(tmp_path / "mill_lane-2.jpg", 7200, ANIMAL, seed=1), camera)
    driver.drain()
    Species.objects.update(name="European Robin", scientific_name="Erithacus rubecula")
    for sighting in Sighting.objects.all():
        review.give("confirm", sighting, None)
    catch_up(driver)
    Clip.objects.update(note="Granny's gate")
    out = tmp_path / "out"

    def export_all():
        """The pictures that show a person, and how many there are in all."""
        # MegaDetector JSON is for sorting one's own originals, so it names them and says which have people.
        for kind in FORMATS.keys() - {"megadetector"}:
            options = ["--pictures"] * (kind == "darwin-core")
            export(out / kind, "--recorder=Olive", "--overwrite", *options, kind=kind)
        pictures = [pixels_of(path) for path in out.rglob("*.jpg")]
        return sum((mask(pixels, UNSEEN) | mask(pixels, PERSON)).sum() > 20 for pixels in pictures), len(
            pictures
        )

    assert export_all() == (4, 6)
    act(operator, "edit_span", video.pk, do="person", start=0, end=6)
    act(operator, "edit_photo", marked.pk, do="person", number=1, of=1)
    assert export_all() == (0, 2)
    catch_up(driver)
    assert export_all() == (0, 4)
    assert "European Robin" in (out / "ebird").read_text()
    for path in (path for path in out.rglob("*") if path.is_file()):
        content = str(path.relative_to(out)).encode() + path.read_bytes()
        assert not re.search(rb"(?i)rose.cottage|mill.lane|granny|serial\d|51\.123|1\.987", content), path
        if path.suffix == ".jpg":
            assert ExifTags.IFD.GPSInfo not in Image.open(path).getexif()


def test_overwriting_removes_no_picture_that_is_still_published_or_is_the_users(clip, tmp_path):
    export(out := tmp_path / "out")
    (picture,) = out.glob("*/*.jpg")
    (copy := out / "My edits" / picture.name).parent.mkdir()
    copy.write_bytes(picture.read_bytes())
    export(out, "--confirmed", "--overwrite")
    assert picture.exists()
    clip.as_queryset().update(pulled_at=clip.arrived_at, expired_at=clip.arrived_at)
    export(out, "--overwrite")
    assert list(out.glob("*/*.jpg")) == [copy]
