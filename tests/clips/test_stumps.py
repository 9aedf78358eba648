import os
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from clips.models import Camera, Mask
from clips.publishing import policy
from tests.support.console import act, catch_up
from tests.support.footage import ANIMAL, PERSON, PLACES, patch, texture, write_video


@pytest.fixture
def film(driver, tmp_path):
    def process(name, marking=0, colour=ANIMAL, from_s=0, modified=0):
        """The thing always has the same box. Its marking is its pose."""
        empty = texture((160, 96))
        there = patch(empty.copy(), colour, *PLACES[ANIMAL])
        there[32:48, 18 + 4 * marking : 21 + 4 * marking] = 250
        frames = [empty] * (10 * from_s) + [there] * 40
        path = write_video(tmp_path / name, frames, options=["-metadata", f"title={name}"])
        os.utime(path, (modified, modified))
        return driver.process(path)

    return process


def on_day(day):
    return f"2026060{day}_120000.mp4"


@pytest.mark.slow
def test_a_bird_on_its_nest_stays_published_and_is_asked_about_once(driver, film, operator):
    for day in range(1, 7):
        film(on_day(day))
    catch_up(driver)
    assert (Mask.objects.get().kind, policy.publishable().count()) == ("suggested", 6)
    assert "may be a stump" in operator.get(reverse("library")).text
    act(operator, "forget_stump", Mask.objects.get().pk)
    film(on_day(7))
    catch_up(driver)
    assert (Mask.objects.get().kind, policy.publishable().count()) == ("no_stump", 7)


@pytest.mark.slow
def test_a_stump_is_suggested_confirmed_and_taken_back(driver, film, operator):
    for day in range(1, 5):
        assert not Mask.objects.exists()
        first = film(on_day(day))
    page = reverse("camera", args=[Camera.objects.get().pk])
    assert "Is this an animal?" in operator.get(page).text
    act(operator, "confirm_stump", Mask.objects.get().pk)
    catch_up(driver)
    assert "stump or ornament" in driver.report(first["clip"])["reason"]
    assert not policy.publishable().exists()
    assert "Marked as no animal" in operator.get(page).text

    later = film(on_day(5))
    assert (later["status"], later["sightings"], later["detector_calls"] <= 3) == ("discarded", [], True)
    assert film(on_day(6), marking=3)["status"] == "ready"  # something else is in its place
    assert film(on_day(7), colour=PERSON)["people"] == [[0, 4]]

    act(operator, "forget_stump", Mask.objects.get().pk)
    catch_up(driver)
    assert film(on_day(8))["status"] == "ready"
    assert (policy.publishable().count(), Mask.objects.get().kind) == (7, "no_stump")


@pytest.mark.slow
@pytest.mark.parametrize(
    "visit",
    [
        lambda film, n: film(on_day(n), marking=n - 1),
        lambda film, n: film(on_day(n), from_s=1),
        lambda film, n: film(f"20260601_1{n}0000.mp4"),
    ],
    ids=["birds on a perch", "one bird that always lands alike", "an animal asleep for hours"],
)
def test_real_animals_are_not_learned(driver, film, visit):
    for number in range(1, 6):
        visit(film, number)
    catch_up(driver)
    assert (Mask.objects.count(), policy.publishable().count()) == (0, 5)


@pytest.mark.slow
@pytest.mark.parametrize(("apart_s", "is_learned"), [(0, True), (60, False)], ids=["copied", "minutes apart"])
def test_only_times_that_say_nothing_are_made_up_for_by_more_clips(film, apart_s, is_learned):
    for number in range(8):
        film(f"IMAG{number}.mp4", modified=1_780_000_000 + number * apart_s)
    assert Mask.objects.exists() == is_learned


@pytest.mark.slow
def test_a_stump_that_the_first_release_learned_is_asked_about_and_its_clips_can_come_back(
    driver, film, operator
):
    for day in range(1, 5):
        film(on_day(day))
    act(operator, "confirm_stump", Mask.objects.get().pk)
    catch_up(driver)
    migration = import_module("clips.migrations.0011_discards_and_stumps")
    migration.ask_about_learned_stumps(apps, SimpleNamespace(connection=connection))
    assert (film(on_day(5))["status"], policy.publishable().count()) == ("ready", 1)
    act(operator, "forget_stump", Mask.objects.get().pk)
    catch_up(driver)
    assert policy.publishable().count() == 5
