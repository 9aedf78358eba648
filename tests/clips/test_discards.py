"""A live camera's motion with no animal in it."""

import shutil
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import patch

import cv2
import pytest
from django.urls import reverse
from django.utils import timezone

from clips.errors import Outage
from clips.models import Clip, Discard, DiskSettings
from clips.sources.live import discards
from clips.storage import discard_cache, space, store
from tests.support import fakes
from tests.support.cameras import stream
from tests.support.console import act, body, refused
from tests.support.database import built_once
from tests.support.driver import run_jobs
from tests.support.footage import ANIMAL, PERSON, frames_of, scene, shows, stored_path, texture, write_video
from wildlife_site.ops.disk import caches, fresh_start


def test_an_animal_that_the_detector_missed_is_rescued_without_the_person_before_it(
    rig, driver, operator, viewer, tmp_path, monkeypatch
):
    rig.record(stream(tmp_path / "a.mkv", 60, (PERSON, 21, 22), (ANIMAL, 23, 30)), monkeypatch)
    with patch.object(fakes.Detector, "detect", lambda self, images, **_: [[] for _ in images]):
        rig.settle()
    discard = Discard.objects.get()
    assert (Clip.objects.count(), rig.spool.pieces(), discard.lead_in_s, discard.lead_out_s) == (
        0,
        [],
        16,
        16,
    )
    pages = [
        reverse("review_motion"),
        *(reverse(name, args=[discard.pk]) for name in ("discard_strip", "discard_video")),
    ]
    assert [(operator.get(url).status_code, viewer.get(url).status_code) for url in pages] == [(200, 403)] * 3
    assert body(operator.get(pages[2])) == store.read(discard.key)

    act(operator, "rescue_discard", discard.pk)
    driver.drain()
    published = frames_of(driver.report(Clip.objects.get().pk)["video"])
    assert (shows(published, ANIMAL).sum(), shows(published, PERSON).any()) == (
        pytest.approx(40, abs=2),
        False,
    )
    assert (Discard.objects.count(), store.exists(discard.key)) == (0, False)
    assert "rescued already" in refused(operator, "rescue_discard", discard.pk)


@pytest.mark.slow
def test_neither_a_visit_nor_stillness_is_kept_as_a_discard(rig, tmp_path, monkeypatch):
    rig.record(stream(tmp_path / "a.mkv", 60, (ANIMAL, 20, 26)), monkeypatch)
    rig.settle()
    assert (Clip.objects.count(), Discard.objects.count()) == (1, 0)


@pytest.mark.slow
def test_a_cameras_own_clock_is_no_motion_to_keep_or_to_check_every_second(rig, tmp_path, monkeypatch):
    def frame(second):
        return cv2.putText(texture((640, 360)), f"12:00:{second:02d}", (480, 24), 0, 0.6, (255, 255, 255), 2)

    rig.record(
        write_video(tmp_path / "a.mkv", [frame(n // 4) for n in range(120)], 4, options=["-g", 8]),
        monkeypatch,
    )
    rig.settle()
    assert (Discard.objects.count(), rig.feed.checks < 22) == (0, True)


def test_a_discard_that_cannot_be_stored_holds_up_nothing(rig, tmp_path, monkeypatch):
    rig.record(stream(tmp_path / "a.mkv", 30, (PERSON, 5, 10)), monkeypatch)
    with patch.object(store, "put", side_effect=Outage):
        rig.settle()
    assert (Discard.objects.count(), rig.spool.pieces()) == (0, [])


@pytest.fixture
def disk(driver, tmp_path, monkeypatch):
    """Of 1,000 MB with a floor of 100. It has a discarded clip, and three discards of 20 MB."""
    built_once(driver.area, lambda: driver.process(scene(tmp_path / "wind.mp4", 1)))
    clip = Clip.objects.get()
    disk = SimpleNamespace(others=0, total=10**9)

    def usage(path):
        return SimpleNamespace(total=disk.total, free=disk.total - disk.others - discard_cache.size())

    monkeypatch.setattr(shutil, "disk_usage", usage)
    DiskSettings.objects.create(pk=1, floor_gb=0.1)
    for hours in (25, 12, 1):
        (tmp_path / "file").touch()
        store.put(key := f"discards/{hours}", tmp_path / "file")
        times = {
            "recorded_at": timezone.now() - timedelta(hours=hours),
            "lead_in_s": 0,
            "length_s": 1,
            "lead_out_s": 0,
        }
        Discard.objects.create(camera=clip.camera, key=key, size=2 * 10**7, **times)
    return disk


def ages_left():
    assert stored_path(Clip.objects.get().original_key).exists()
    keys = {file.key for file in store.listing("discards")}
    assert keys == set(Discard.objects.values_list("key", flat=True))
    return sorted(int(key.partition("/")[2]) for key in keys)


def test_they_are_kept_for_a_day(disk):
    discard_cache.delete_expired()
    assert ages_left() == [1, 12]


def test_they_take_at_most_a_tenth_of_the_disk(disk):
    assert (discards.make_room(4 * 10**7), ages_left()) == (True, [1, 12, 25])
    assert (discards.make_room(5 * 10**7), ages_left()) == (True, [1, 12])
    assert (discards.make_room(2 * 10**8), ages_left()) == (False, [1, 12])


def test_they_give_way_long_before_the_floor(disk):
    disk.others = 670 * 10**6
    caches.drop_if_short()
    assert (ages_left(), space.measure().is_tight) == ([1], False)


def test_they_give_way_at_once_to_footage(disk):
    space.require_room(870 * 10**6)
    assert ages_left() == [1]


def test_an_erase_takes_them(disk):
    fresh_start.ask_for(erase=True)
    run_jobs()
    assert (Discard.objects.count(), list(store.listing("discards"))) == (0, [])
