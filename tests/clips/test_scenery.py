"""A camera remembers its view, and what is there day after day is scenery."""

from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from clips.editing.findings import WitnessScores
from clips.models import Camera, CameraView, Clip, Mask
from species.sightings import queue
from tests.support import fakes
from tests.support.console import act, catch_up
from tests.support.footage import ANIMAL, PERSON, VEHICLE, patch, write_video
from tests.support.photos import painted, published, reports, write_photo

DAY_S = 24 * 3600


def on_day(day, *colours, pose=0):
    """The light differs a little from day to day."""
    image = painted(*colours)
    image[32:48, 18 + 4 * pose : 21 + 4 * pose] = 250
    return (image * (1 - 0.02 * day)).astype(np.uint8)


def with_a_fox(day, colour):
    """The fox is somewhere else each day."""
    return patch(on_day(day, colour), ANIMAL, 0.05 + 0.07 * day, 0.6 - 0.1 * day)


@pytest.fixture
def photograph(driver, tmp_path):
    def take(day, image, name=None):
        driver.take(write_photo(tmp_path / (name or f"{day}.jpg"), image, day * DAY_S))
        catch_up(driver)

    return take


@pytest.mark.parametrize("colour", [PERSON, VEHICLE], ids=["a gnome", "a parked car"])
def test_what_is_there_on_two_other_days_is_set_aside_in_the_earlier_photos_too(photograph, colour):
    for day in range(3):
        assert published() == []
        photograph(day, with_a_fox(day, colour))
    assert published() == ["0.jpg", "1.jpg", "2.jpg"]


def test_a_neighbour_who_sits_in_the_same_chair_each_day_stays_cut(photograph, monkeypatch):
    look = fakes.Witness._scores

    def half_sure(self, image):  # too little to cut by itself
        return (
            WitnessScores(0.3, 0, 0.7) if (image[28, 28, 0] > 180 > image[28, 28, 1]) else look(self, image)
        )

    monkeypatch.setattr(fakes.Witness, "_scores", half_sure)
    for day in range(4):
        photograph(day, with_a_fox(day, PERSON))
    assert published() == []


def test_someone_in_front_of_the_scenery_is_cut(photograph):
    for day in range(3):
        photograph(day, with_a_fox(day, PERSON))
    photograph(3, patch(with_a_fox(3, PERSON), PERSON, 0.75, 0.3))
    assert published() == ["0.jpg", "1.jpg", "2.jpg"]


def test_misdated_copies_of_a_photo_prove_nothing(photograph):
    for day in range(4):
        image = with_a_fox(0, PERSON)
        image[0, day] = 0  # or they would be known for copies at once
        photograph(day, image)
    assert (Clip.objects.filter(superseded_by=None).count(), published(), Mask.objects.count()) == (4, [], 0)


def test_times_that_are_not_trusted_prove_nothing(driver, tmp_path):
    for day in range(4):
        driver.take(write_photo(tmp_path / f"IMG_{100 * day}.jpg", with_a_fox(day, PERSON)))
    catch_up(driver)
    assert (published(), CameraView.objects.count()) == ([], 0)


def test_a_bird_on_its_nest_is_asked_about_once_and_nothing_is_lost(driver, photograph, operator):
    for day in range(5):
        photograph(day, on_day(day, ANIMAL))
    assert (Mask.objects.get().kind, published()) == ("suggested", [])
    assert {(report["maybe"], "camera's page" in report["reason"]) for report in reports().values()} == {
        (True, True)
    }
    assert "may be a stump" in operator.get(reverse("library")).text
    assert not any(item.sighting is None for step in queue.steps({}) for item in step.items)

    act(operator, "forget_stump", Mask.objects.get().pk)
    photograph(5, on_day(5, ANIMAL))
    assert (Mask.objects.get().kind, len(published())) == ("no_stump", 6)


def test_a_stump_is_confirmed_and_taken_back(driver, photograph, operator):
    for day in range(3):
        photograph(day, on_day(day, ANIMAL))
    page = reverse("camera", args=[Camera.objects.get().pk])
    assert "Is this an animal?" in operator.get(page).text
    act(operator, "confirm_stump", Mask.objects.get().pk)
    photograph(3, on_day(3, ANIMAL))
    assert {(report["maybe"], "stump or ornament" in report["reason"]) for report in reports().values()} == {
        (False, True)
    }
    assert "Marked as no animal" in operator.get(page).text

    photograph(4, on_day(4, ANIMAL, pose=3))  # something else is in its place
    assert published() == ["4.jpg"]
    act(operator, "forget_stump", Mask.objects.get().pk)
    catch_up(driver)
    assert (len(published()), Mask.objects.get().kind) == (5, "no_stump")


@pytest.mark.parametrize(("pose", "learns"), [(1, True), (0, False)], ids=["birds on a perch", "turned off"])
def test_other_animals_are_not_taken_for_stumps(driver, photograph, pose, learns):
    driver.tune(learn_stumps=learns)
    for day in range(4):
        photograph(day, on_day(day, ANIMAL, pose=pose * day))
    assert (Mask.objects.count(), len(published())) == (0, 4)


@pytest.mark.slow
def test_a_video_gains_by_the_views_of_photos(driver, photograph, tmp_path):
    for day in range(2):
        photograph(day, on_day(day, PERSON))
    frames = [patch(on_day(4, PERSON), ANIMAL, number / 200, 0.6) for number in range(40)]
    assert driver.process(write_video(tmp_path / "20260605_120000.mp4", frames))["kept"] == [[0, 4]]


def test_a_stump_that_the_first_release_learned_is_asked_about_and_its_clips_can_come_back(
    driver, photograph, operator
):
    for day in range(3):
        photograph(day, on_day(day, ANIMAL))
    act(operator, "confirm_stump", Mask.objects.get().pk)
    catch_up(driver)
    migration = import_module("clips.migrations.0011_discards_and_stumps")
    migration.ask_about_learned_stumps(apps, SimpleNamespace(connection=connection))

    act(operator, "forget_stump", Mask.objects.get().pk)
    catch_up(driver)
    assert len(published()) == 3
