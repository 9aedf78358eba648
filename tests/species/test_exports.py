import csv
import io
import json
import re
import zipfile

import frictionless
import jsonschema
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st
from referencing import Registry
from referencing.jsonschema import DRAFT4

from clips.models import Area, Clip
from clips.models.stages import Stage
from clips.publishing import pulls
from clips.storage import store
from species.exports.tables import as_csv
from species.models import Sighting
from species.sightings import review
from tests.support.console import body
from tests.support.driver import Driver
from tests.support.footage import ANIMAL, BIRD_HZ, PERSON, frames_of, noise_with, scene, shows, stored_path

FORMULA = "=HYPERLINK(1), Bärenhöhle"


@pytest.fixture
def card(driver, area, tmp_path):
    """A fox, robin and person, a corrected one, nothing, a person, a pulled fox, and a broken file."""
    area.latitude, area.longitude = 51.12345, -1.98765
    area.save()
    folder = tmp_path / "card"
    first = scene(
        folder / "DCIM/20260601_234100.mp4",
        12,
        (ANIMAL, 0, 12),
        (PERSON, 0, 1),
        sound=noise_with(12, (BIRD_HZ, 6, 9)),
    )
    driver.take(first, camera=FORMULA)
    for day, visitors in enumerate([[(ANIMAL, 0, 4)], [], [(PERSON, 0, 4)], [(ANIMAL, 0, 4)]], 2):
        driver.take(scene(folder / f"2026060{day}_010000.mp4", 4, *visitors, seed=day))
    (folder / "20260606_010000.mp4").write_bytes(b"no video")
    driver.take(folder / "20260606_010000.mp4")
    driver.drain(skip=[Stage.RENDER])
    review.give("rename", Sighting.objects.get(clip__name__startswith="20260602"), None, "owl")
    pulls.pull(Clip.objects.filter(name__startswith="20260605"))
    driver.drain(skip=[Stage.EVENTS, Stage.BROADCAST, Stage.HIGHLIGHTS])
    return folder


def export(kind, path, *options):
    call_command("export", "--format", kind, "--output", str(path), *options, stdout=io.StringIO())
    return path


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_csv(card, tmp_path):
    found = rows(export("csv", tmp_path / "all.csv", "--names"))
    assert [(item["name"], item["named_by"], item["started_at"]) for item in found] == [
        ("Red Fox", "machine", "2026-06-01T23:41:05-05:00"),
        ("European Robin", "machine", "2026-06-01T23:41:06-05:00"),
        ("Owl", "operator", "2026-06-02T01:00:00-05:00"),
    ]
    assert (found[0]["camera"], found[0]["latitude"], found[0]["longitude"]) == (
        f"'{FORMULA}",
        "51.12",
        "-1.99",
    )
    (one_day,) = rows(
        export("csv", tmp_path / "day.csv", "--since=2026/6/2", "--until=2026-06-02", "--blur=exact")
    )
    assert (one_day["name"], one_day["latitude"]) == ("Owl", "51.12345")
    Area.objects.create(name="Wood")
    assert rows(export("csv", tmp_path / "wood.csv", "--area", "wood")) == []
    for options, cause in [
        ((), "exists"),
        (("--area=Bog",), "no area called Bog"),
        (("--since=2026-06-02", "--until=2026-06-01"), "after"),
    ]:
        with pytest.raises(CommandError, match=cause):
            export("csv", tmp_path / "all.csv", *options)


@given(st.text("=+-@\t\r\n;,\"' a1", max_size=8))
def test_no_text_becomes_a_formula_whatever_the_spreadsheet_splits_at(text):
    written = b"".join(as_csv(["a", "b"], [{"a": "x", "b": text}])).decode()
    for separator in ",;\t":
        cells = [
            cell for row in csv.reader(io.StringIO(written, newline=""), delimiter=separator) for cell in row
        ]
        assert not any(re.match(r"\s*[=+\-@]", cell) for cell in cells), written


def test_camtrap_dp_says_who_named_what_and_has_no_person(card, tmp_path):
    package = export("camtrap-dp", tmp_path / "package", "--blur=10km")
    assert [
        (row["observationType"], row["scientificName"], row["classificationMethod"])
        for row in rows(package / "observations.csv")
    ] == [
        ("animal", "Vulpes vulpes", "machine"),
        ("animal", "Erithacus rubecula", "machine"),
        ("animal", "Strigiformes", "human"),
        ("blank", "", "machine"),
    ]
    media = [frames_of(stored_path(row["filePath"])) for row in rows(package / "media.csv")]
    assert [shows(frames, PERSON).any() for frames in media] == [False, False]
    assert not any(re.search(r"51\.12|1\.9[89]", path.read_text()) for path in package.iterdir())


def test_camtrap_dp_is_valid(shared, card, operator, tmp_path):
    schemas = shared / "schemas/camtrap-dp"
    download = body(operator.post(reverse("export"), {"format": "camtrap-dp", "blur": "1km"}))
    zipfile.ZipFile(io.BytesIO(download)).extractall(tmp_path / "package")
    descriptor = json.loads((tmp_path / "package/datapackage.json").read_text())
    # The profile refers to two general schemas on the web. frictionless checks the first below.
    registry = Registry(retrieve=lambda address: DRAFT4.create_resource({}))
    profile = json.loads((schemas / "camtrap-dp-profile.json").read_text())
    jsonschema.Draft4Validator(
        profile, registry=registry, format_checker=jsonschema.FormatChecker()
    ).validate(descriptor)
    for resource in descriptor["resources"]:
        resource["schema"] = json.loads((schemas / resource["schema"].rpartition("/")[2]).read_text())
    del descriptor["profile"]
    report = frictionless.Package.from_descriptor(descriptor, basepath=str(tmp_path / "package")).validate()
    assert (report.flatten(["type", "message"]), report.stats["tasks"]) == ([], 3)


def test_camtrap_dp_names_the_area_that_lacks_coordinates(area, tmp_path, operator):
    Driver(area).process(scene(tmp_path / "a.mp4", 4))
    assert (
        "Give some to Creek" in operator.post(reverse("export"), {"format": "camtrap-dp", "blur": "1km"}).text
    )


def test_megadetector_json(card, tmp_path):
    found = json.loads(export("megadetector", tmp_path / "md.json", "--relative-to", card).read_text())
    first, _, empty, person, _, broken = found["images"]
    assert (found["info"]["format_version"], found["detection_categories"]["2"]) == ("1.6", "person")
    assert all((card / image["file"]).is_file() for image in found["images"])
    assert (empty["detections"], broken["detections"], bool(broken["failure"])) == ([], None, True)
    assert {detection["category"] for detection in person["detections"]} == {"2"}
    fox = next(detection for detection in first["detections"] if "classifications" in detection)
    assert fox["bbox"] == pytest.approx([0.1, 0.3, 0.15, 0.25], abs=0.02)
    assert found["classification_categories"][fox["classifications"][0][0]] == "Red Fox"
    assert (first["frame_rate"], fox["frame_number"] in first["frames_processed"]) == (10, True)
    in_library = json.loads(export("megadetector", tmp_path / "library.json").read_text())["images"]
    assert all(store.exists(f"originals/{report['file']}") for report in in_library)


@pytest.mark.parametrize("kind", ["csv", "darwin-core", "camtrap-dp"])
def test_a_blurred_export_names_no_area_or_camera_unless_it_is_asked_to(area, driver, tmp_path, kind):
    Area.objects.update(name="Rose Cottage", latitude=51.7, longitude=-1.2)
    driver.process(scene(tmp_path / "mill_lane-20260601_120000.mp4", 4, (ANIMAL, 0, 4)), "14 Mill Lane")

    def names_in(*options):
        export(kind, output := tmp_path / f"out{len(options)}{options}", "--recorder=Olive", *options)
        text = "".join(path.read_text().lower() for path in (output, *output.glob("*")) if path.is_file())
        return ["rose" in text, "mill" in text]

    assert names_in() == [False, False]
    assert names_in("--names") == names_in("--blur=exact") == [True, True]
