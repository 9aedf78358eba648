"""Bursts in the console, the exports and on disk."""

import csv
import io
import json
import zipfile
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from clips.models import Clip, Photo
from clips.pipeline import dispatch
from clips.storage import originals, store
from tests.support.console import act, apply_rules_with_a_second_look, body, refused
from tests.support.database import built_once
from tests.support.footage import ANIMAL, scene
from tests.support.photos import photo, published
from wildlife_site.ops.disk import audit, retention
from wildlife_site.ops.models import RetentionRule


@pytest.fixture
def burst(driver, tmp_path):
    def build():
        for number, colours in enumerate([[ANIMAL], [], [ANIMAL]], 1):
            driver.take(photo(tmp_path / f"{number}.jpg", 2 * number, *colours, seed=number))
        driver.drain()

    built_once(driver.area, build)
    return Clip.objects.get()


def test_one_photo_is_rescued_or_cut_and_no_later_arrival_moves_that(burst, driver, operator, tmp_path):
    assert act(operator, "edit_photo", burst.pk, do="keep", number=2, of=3)["message"] == "Kept, photo 2."
    act(operator, "edit_photo", burst.pk, do="cut", number=1, of=3)
    driver.take(photo(tmp_path / "0.jpg", 0)), driver.take(photo(tmp_path / "4.jpg", 8))
    driver.drain()
    assert published() == ["2.jpg", "3.jpg"]
    assert "Reload" in refused(operator, "edit_photo", burst.pk, do="cut", number=1, of=3)
    act(operator, "edit_photo", burst.pk, do="person", number=4, of=4)
    driver.drain()
    assert published() == []


def test_operators_see_every_photo_and_viewers_only_those_that_are_published(burst, operator, viewer):
    page, second = reverse("clip", args=[burst.pk]), reverse("original_photo", args=[burst.pk, 2])
    assert [client.get(page).text.count("<figure") for client in (operator, viewer)] == [3, 2]
    assert "2.jpg" not in viewer.get(page).text.replace("sightings/2.jpg", "")  # its id may be 2
    assert Image.open(io.BytesIO(body(operator.get(second)))).size == (160, 96)
    assert body(operator.get(f"{second}?download")) == store.read(Photo.objects.get(name="2.jpg").key)
    assert [
        viewer.get(reverse("clip_media", args=[burst.pk, f"photo-{n}.jpg"])).status_code for n in (1, 2)
    ] == [200, 404]


def test_the_exports_give_each_photo_and_one_event_for_a_visit(burst, driver, area, tmp_path):
    area.latitude, area.longitude = 30, -97
    area.save()
    driver.process(scene(tmp_path / "20260601_120008.mp4", 4, (ANIMAL, 0, 4)))
    for kind, name in (("csv", "a.csv"), ("camtrap-dp", "a.zip"), ("megadetector", "a.json")):
        call_command("export", "--format", kind, "--output", str(tmp_path / name), stdout=io.StringIO())

    rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert [(row["time"], row["time_source"], row["repeats_visit"]) for row in rows] == [
        ("12:00:02", "metadata", "true"),
        ("12:00:08", "name", "false"),  # now that the area has a place, this has the more exact name
    ]
    media, observations = (
        list(csv.DictReader(zipfile.Path(tmp_path / "a.zip", name).read_text().splitlines()))
        for name in ("media.csv", "observations.csv")
    )
    assert [(row["fileName"], row["timestamp"][11:19]) for row in media[:2]] == [
        ("1.jpg", "12:00:02"),
        ("3.jpg", "12:00:06"),
    ]
    assert [(row["eventStart"][11:19], row["eventEnd"][11:19]) for row in observations] == [
        ("12:00:02", "12:00:12")
    ]
    images = json.loads((tmp_path / "a.json").read_text())["images"][:3]
    assert [(image["original_name"], len(image["detections"])) for image in images] == [
        ("1.jpg", 1),
        ("2.jpg", 0),
        ("3.jpg", 1),
    ]


def test_a_rule_deletes_all_of_a_burst_and_each_photo_can_come_back(driver, tmp_path):
    paths = [photo(tmp_path / f"{number}.jpg", number) for number in range(2)]
    clip = [driver.take(path) for path in paths][-1]
    driver.drain()
    Clip.objects.update(under_rule_since=timezone.now() - timedelta(days=9))
    RetentionRule.objects.create(kind="discarded", days=1)
    assert retention.size_now("discarded") == sum(path.stat().st_size for path in paths)
    apply_rules_with_a_second_look(driver)
    assert (list(store.listing("originals")), list(audit.findings(hashes=True))) == ([], [])
    for path in reversed(paths):
        assert not originals.has_original(clip)
        assert (driver.take(path), list(audit.findings(hashes=True))) == (clip, [])
    assert (originals.has_original(clip), Clip.objects.get().original_deleted_at) == (True, None)


@pytest.mark.parametrize("waiting", ["highlights", "sight"])
def test_a_published_photo_can_be_called_a_person_while_a_stage_waits(burst, driver, operator, waiting):
    dispatch.start(burst, [waiting])
    assert published() == ["1.jpg", "3.jpg"]
    assert operator.get(reverse("clip", args=[burst.pk])).text.count("Its whole burst is withheld") == 3
    act(operator, "edit_photo", burst.pk, do="person", number=1, of=3)
    assert published() == []
