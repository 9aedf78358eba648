"""Footage reaches its own camera, and so its blurs, or is held until an operator says which that is."""

import io
import zipfile
from datetime import timedelta
from pathlib import PurePath

import pytest
from django.core.management import call_command
from django.urls import reverse

from clips.corrections import masks
from clips.corrections.cameras import rename
from clips.editing.boxes import Box
from clips.models import Camera, Card, Clip
from clips.publishing import policy, pulls
from clips.sources.camera_folders import camera_for
from clips.sources.cards import contents, controls
from clips.storage import store
from tests.support.cards import Machine
from tests.support.console import act, catch_up, refused
from tests.support.database import built_once
from tests.support.footage import ANIMAL, PERSON, scene
from tests.support.photos import photo, published
from wildlife_site.ops.processing.batch import Batch, PassedOver, find

WINDOW, PATH = Box(0, 0, 0.2, 0.2), Box(0.8, 0, 1, 0.2)


@pytest.fixture
def take_in(area, driver):
    def take_in(path):
        batch = Batch(list(find([path], PassedOver(print))), area, "", PassedOver(print))
        for item in batch.offered:
            batch.take(item)
        catch_up(driver)

    return take_in


@pytest.fixture
def lake(area, driver, tmp_path):
    def build():
        masks.redraw(area.camera("Lake"), [], [("blur", WINDOW)])
        driver.process(photo(tmp_path / "lake.jpg", -900, ANIMAL, serial="A1"), "Lake")

    built_once(area, build)
    return area.camera("Lake")


def cameras():
    return {clip.name: clip.camera.name for clip in Clip.objects.all()}


def blurs():
    return {clip.name: clip.edit_list.blurred for clip in policy.publishable()}


def test_a_mistyped_camera_is_held_until_it_is_merged(lake, driver, operator, tmp_path):
    Camera.objects.update(clock_offset=timedelta(hours=1))
    report = driver.process(photo(tmp_path / "typo.jpg", 0, ANIMAL), "Lkae")
    assert (report["held"], report["pictures"], pulls.approve(Clip.objects.all())) == (True, [], 0)
    home = operator.get(reverse("home")).text
    assert ("Which camera is “Lkae”?" in home, "It is Lake" in home) == (True, True)

    typo = Camera.objects.get(name="Lkae").pk
    act(operator, "identify_camera", typo, into=lake.pk)
    assert "answered already" in refused(operator, "identify_camera", typo, into=lake.pk)
    assert list(blurs()) == ["lake.jpg"]
    catch_up(driver)
    assert blurs()["typo.jpg"] == (WINDOW,)
    assert driver.report(report["clip"])["recorded_at"] == "2026-06-01T13:00:00-05:00"
    assert lake.area.camera("Lkae") == lake


@pytest.mark.parametrize("needs_approval", [False, True])
def test_a_camera_that_is_accepted_is_asked_about_once(lake, driver, operator, tmp_path, needs_approval):
    driver.tune(hold_for_approval=needs_approval)
    driver.process(photo(tmp_path / "1.jpg", 0, ANIMAL), "Door")
    act(operator, "identify_camera", Camera.objects.get(name="Door").pk, is_new=1)
    driver.take(photo(tmp_path / "2.jpg", 900, ANIMAL), "Door")
    catch_up(driver)
    assert published() == ["1.jpg", "2.jpg"] * (not needs_approval) + ["lake.jpg"]
    assert "Which camera" not in operator.get(reverse("home")).text


def test_accepting_a_camera_releases_a_clip_whose_original_is_missing(lake, driver, operator, tmp_path):
    clip_id = driver.process(photo(tmp_path / "1.jpg", 0, ANIMAL), "Door")["clip"]
    store.delete(Clip.objects.get(pk=clip_id).original_key)
    act(operator, "identify_camera", Camera.objects.get(name="Door").pk, is_new=1)
    catch_up(driver)
    assert published() == ["1.jpg", "lake.jpg"]


@pytest.mark.parametrize("zip_name", ["card.zip", "Forêt.zip"])
def test_a_zip_that_does_not_say_that_its_names_are_utf8(area, take_in, tmp_path, zip_name):
    masks.redraw(area.camera("Forêt"), [], [("blur", WINDOW)])
    with zipfile.ZipFile(path := tmp_path / zip_name, "w") as archive:
        archive.write(photo(tmp_path / "1.jpg", 0, ANIMAL), "For##t/June/1.jpg")
    path.write_bytes(path.read_bytes().replace(b"For##t", "Forêt".encode()))
    take_in(path)
    assert (cameras(), blurs()) == ({"1.jpg": "Forêt"}, {"1.jpg": (WINDOW,)})


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("north-wood/cam01/DCIM/100MEDIA/1.jpg", "north-wood/cam01"),
        ("north-wood/Camera B/1.jpg", "north-wood/Camera B"),
        ("feeder/June/1.jpg", "feeder"),
        ("feeder/camera traps/1.jpg", "feeder"),
        ("clips/front_door-1780335005.533032-a1b2c3-clean.png", "front_door"),
        ("Lake/cam01/1.jpg", "Lake"),
        ("Lake/door-1780335005.533032-a1b2c3.jpg", "Lake"),
    ],
)
def test_a_new_folder_may_hold_several_cameras_and_a_known_one_keeps_its_files(area, path, name):
    masks.redraw(area.camera("Lake"), [], [("blur", WINDOW)])
    assert camera_for(PurePath(path), area).name == name


def test_serial_numbers_part_the_cameras_of_a_new_site_but_not_of_a_known_one(take_in, tmp_path):
    photo(tmp_path / "in/wood/gate/1.jpg", 0, serial="A1")
    scene(tmp_path / "in/wood/pond/2.mp4", 1)
    photo(tmp_path / "in/wood/pond/3.jpg", 5, serial="B2")
    photo(tmp_path / "in/farm/4.jpg", 0, serial="C3")
    take_in(tmp_path / "in")
    rename(Camera.objects.get(name="wood/pond"), "Pond")
    photo(tmp_path / "later/wood/pond again/5.jpg", 900, serial="B2")
    photo(tmp_path / "later/farm/6.jpg", 900, serial="D4")  # the camera has been replaced
    take_in(tmp_path / "later")
    assert cameras() == {
        "1.jpg": "wood",
        **dict.fromkeys(["2.mp4", "3.jpg", "5.jpg"], "Pond"),
        **dict.fromkeys(["4.jpg", "6.jpg"], "farm"),
    }


def test_a_video_among_two_cameras_photos_has_the_safeguards_of_both(area, driver, take_in, tmp_path):
    photo(tmp_path / "in/all/1.jpg", 0, ANIMAL, serial="A1")
    photo(tmp_path / "in/all/2.jpg", 1, PERSON, serial="B2")
    scene(tmp_path / "in/all/20260601_120002.mp4", 8, (ANIMAL, 0, 8))
    take_in(tmp_path / "in")
    assert (cameras()["2.jpg"], published()) == ("all/B2", ["1.jpg"])
    masks.redraw(area.camera("all/B2"), [], [("blur", PATH)])
    catch_up(driver)
    assert blurs() == {"1.jpg": (), "20260601_120002.mp4": (PATH,)}
    assert Clip.objects.get(name__endswith="mp4").edit_list.kept[0].start > 2


@pytest.mark.parametrize(
    ("change", "is_held"), [({}, False), ({"serial": "B2"}, True), ({"size": (320, 192)}, True)]
)
def test_a_card_that_has_been_in_another_camera_is_held(
    lake, driver, operator, settings, monkeypatch, tmp_path, change, is_held
):
    def bring(card, **files):
        card = machine.plug_in(
            {f"DCIM/{name}.jpg": path.read_bytes() for name, path in files.items()}, again=card
        )
        machine.settle()
        if not Card.objects.get().camera:
            controls.set_up(Card.objects.get().pk, lake, wipe=False, eject=False)
        machine.settle()
        catch_up(driver)
        card = machine.pull_out(card)
        machine.settle()
        return card

    machine = Machine(tmp_path / "machine", settings, monkeypatch)
    masks.redraw(door := lake.area.camera("Door"), [], [("blur", PATH)])
    card = bring(None, a=photo(tmp_path / "a.jpg", 0, ANIMAL, serial="A1"))
    later = photo(tmp_path / "c.jpg", 1800, ANIMAL, **{"serial": "A1"} | change)
    card = bring(card, b=photo(tmp_path / "b.jpg", 900, ANIMAL, serial="A1"), c=later)
    assert published() == ["a.jpg", "b.jpg", *["c.jpg"] * (not is_held), "lake.jpg"]
    if is_held:
        act(operator, "identify_camera", Card.objects.get().camera_id, into=door.pk)
        bring(card, d=photo(tmp_path / "d.jpg", 2700, ANIMAL, **{"serial": "A1"} | change))
        assert [blurs()[f"{name}.jpg"] for name in "bcd"] == [(WINDOW,), (PATH,), (PATH,)]


def test_each_zipped_site_has_its_own_cameras(take_in, tmp_path):
    for at_s, site in enumerate(["hill", "valley"]):
        with zipfile.ZipFile(path := tmp_path / f"{site}.zip", "w") as archive:
            archive.write(photo(tmp_path / "1.jpg", at_s), f"{site}/cam01/{site}.jpg")
        take_in(path)
    assert cameras() == {"hill.jpg": "hill/cam01", "valley.jpg": "valley/cam01"}


def test_a_card_is_checked_by_hand_too_and_while_its_question_waits(lake, tmp_path):
    (folder := tmp_path / "card").mkdir()
    Card.objects.create(
        name="SD", marker=contents.mark(folder), capacity=contents.capacity(folder), camera=lake
    )
    for number, serial in enumerate(["A1", "B2", "A1"]):
        photo(folder / f"{number}.jpg", 900 * number, serial=serial)
        call_command("import_card", folder, stdout=io.StringIO())
    assert [cameras()[f"{number}.jpg"] for number in range(3)] == ["Lake", "New camera 1", "New camera 2"]
