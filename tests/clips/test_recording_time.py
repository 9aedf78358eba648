import os
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from clips.corrections import areas, clocks
from clips.media.recording_time import from_camera
from clips.models import Clip
from tests.support.footage import scene


@pytest.mark.parametrize(
    "name",
    [
        "20260601_233005.mp4",
        "20260601233005.AVI",
        "VID_20260601_233005_001.mp4",
        "20260601_233005123.mp4",
        "2026-06-01T23-30-05-0001.mp4",
        "20260601_233005-0100.mp4",
        "card/20260601/233005.mp4",
        "2026/06/01/23-30-05.mp4",
        "2026Y06M01D23H/30M05S55.mp4",
        "2026-06-01 23.30.05.mkv",
        "cam2_2026_06_01_23_30_05.mov",
        "2026-06-01T23-30-05.mp4",
        "2026-06-01_23h30m05s.mp4",
        "2026_0601_233005_017.MOV",
        "Feeder 2026-06-01 at 11.30.05 PM.mov",
    ],
)
def test_times_in_names(name):
    moment, source = from_camera(name)
    assert (moment.isoformat(), source) == ("2026-06-01T23:30:05", "name")


@pytest.mark.parametrize(
    "name",
    [
        "2026-06-01T17_30_05+00_00.mp4",
        "Garden_2026-06-01T12_30_05-0500.mp4",
        "20260601T173005Z.mp4",
        "PXL_20260601_173005123.mp4",
        "1780335005-1780335018.mp4",
        "event_1780335005123.mp4",
        "recordings/2026-06-01/17/feeder/30.05.mp4",
    ],
)
def test_names_that_give_their_zone(name):
    assert from_camera(name)[0] == datetime(2026, 6, 1, 17, 30, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "is_from_android", "expected"),
    [
        ("VID_20260601_123005.mp4", True, "2026-06-01T12:30:05-05:00"),
        ("VID_20260601_123005.mp4", False, "2026-06-01T12:30:05"),
        ("renamed.mp4", True, "2026-06-01T17:30:05+00:00"),
        ("renamed.mp4", False, "2026-06-01T17:30:45"),
    ],
)
def test_a_phone_stamps_the_end_in_true_utc(name, is_from_android, expected):
    video = SimpleNamespace(duration_s=40.2, is_from_android=is_from_android)
    assert from_camera(name, "2026-06-01T17:30:45Z", video)[0].isoformat() == expected


@pytest.mark.parametrize(
    "name",
    [
        "1234567890.mp4",
        "2026-06-01/IMG_123005.mp4",
        "IMAG0001.AVI",
        "06260042.AVI",
        "01-02-2026 10.00.00.mp4",
        "20261341_250000.mp4",
    ],
)
def test_names_without_a_sure_time(name):
    assert from_camera(name) is None


@pytest.mark.parametrize(
    ("created", "expected"),
    [
        ("2026-05-05T10:00:00.000000Z", ("2026-05-05T10:00:00", "metadata")),
        ("2026-05-05 10:00:00", ("2026-05-05T10:00:00", "metadata")),
        ("2026-05-05T10:00:00+0200", ("2026-05-05T10:00:00+02:00", "metadata")),
        ("1970-01-01T00:00:00Z", ("2026-06-01T23:30:05", "name")),
        ("2000-01-01T00:00:09Z", ("2026-06-01T23:30:05", "name")),
        ("yesterday", ("2026-06-01T23:30:05", "name")),
    ],
)
def test_metadata_comes_first_unless_it_is_nonsense(created, expected):
    moment, source = from_camera("20260601_233005.mp4", created)
    assert (moment.isoformat(), source) == expected


def test_the_cameras_time_is_the_areas_and_follows_its_zone_and_offset(driver, tmp_path):
    report = driver.process(
        scene(tmp_path / "a.mp4", 1, options=["-metadata", "creation_time=2026-06-01T23:30:00Z"])
    )
    assert (report["recorded_at"], report["time_source"]) == ("2026-06-01T23:30:00-05:00", "metadata")

    driver.area.time_zone = "Europe/Berlin"
    areas.save(driver.area)
    clip = Clip.objects.get()
    clocks.correct(clip, clip.local_time + timedelta(hours=1), clip.as_queryset())
    assert driver.report(report["clip"])["recorded_at"] == "2026-06-02T00:30:00+02:00"


def test_the_files_time_is_the_last_resort_and_an_unset_clock_is_doubtful(driver, tmp_path):
    path = scene(tmp_path / "a.mp4", 1)
    os.utime(path, (946_728_000, 946_728_000))
    report = driver.process(path)
    assert report["recorded_at"] == "2000-01-01T06:00:00-06:00"
    assert (report["time_source"], report["time_doubtful"]) == ("file", True)
