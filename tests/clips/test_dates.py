"""Times that are printed on the picture, or that only several files together can settle."""

from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from clips.inference.backends import printed_text
from clips.inference.backends.printed_text import Text
from clips.media import printed_time
from clips.models import Clip
from clips.models.stages import Stage
from clips.sources.cards import mounts
from tests.support.footage import ANIMAL, PERSON, dated, scene, write_video
from tests.support.photos import painted, published, with_strip, write_photo

ALL_BUT_INTAKE = [stage for stage in Stage if stage != Stage.INTAKE]


def times():
    return {clip.name: (f"{clip.local_time:%F %T}", clip.time_doubtful) for clip in Clip.objects.all()}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Bushnell 06-26-2016 12:03:16", ("06/26/2016 12:03:16", True)),
        ("812/ 02 /201512:49AMNW29", ("12/02/2015 00:49", True)),
        ("2015-08-18 9:40:55 PM M 7/10", ("2015/08/18 21:40:55", True)),
        ("2019-09-29 Sunday 11:49:04", ("2019/09/29 11:49:04", True)),
        ("21:53:28 44F 26.06.16", ("26/06/16 21:53:28", True)),
        ("CAM1 5 MAY 2015 04:52 pm", ("2015/05/5 16:52", True)),
        ("Sept 15, 2015 16:52", ("2015/09/15 16:52", True)),
        ("2015-08-18 9:40:55", ("2015/08/18 09:40:55", False)),
        ("1/19/2015 09:45AM", ("1/19/2015 09:45", False)),
        ("2015-03-25", None),
        ("13/13/2015 10:00", None),
        ("06-26-2016 25:03:16", None),
    ],
)
def test_what_strips_say(words, expected):
    assert printed_time.find(words) == expected


@pytest.fixture
def printed(driver, tmp_path, monkeypatch):
    """Takes in a photo with no EXIF, on which these words are read."""
    said = []
    monkeypatch.setattr(printed_text, "strips_of", lambda picture: [[said[-1]]])

    def printed(name, words, *colours, confidence=0.95):
        said.append(Text(words, confidence))
        clip = driver.take(write_photo(tmp_path / name, painted(*colours, size=(320, 192))))
        driver.drain(skip=ALL_BUT_INTAKE)
        return clip

    return printed


@pytest.mark.parametrize(("zone", "guess"), [("America/Chicago", "05-06"), ("America/Sao_Paulo", "06-05")])
def test_day_or_month_is_guessed_by_the_area_and_settled_by_the_cameras_other_files(
    printed, area, zone, guess
):
    area.time_zone = zone
    area.save()
    printed("a.jpg", "05/06/2016 12:00:00"), printed("same.jpg", "07/07/2016 12:00:00")
    assert times() == {"a.jpg": (f"2016-{guess} 12:00:00", True), "same.jpg": ("2016-07-07 12:00:00", False)}
    printed("b.jpg", "26/06/2016 12:00:00"), printed("c.jpg", "01/07/2016 12:00:00")
    assert [times()[name] for name in ("a.jpg", "c.jpg")] == [
        ("2016-06-05 12:00:00", False),
        ("2016-07-01 12:00:00", False),
    ]
    printed("d.jpg", "06/27/2016 12:00:00")  # so this folder holds two cameras
    assert [times()[name][1] for name in ("a.jpg", "b.jpg", "c.jpg", "d.jpg")] == [True, False, True, False]


def test_a_time_that_is_hard_to_read_is_doubtful(printed):
    printed("a.jpg", "2016-06-26 12:00:00", confidence=0.6)
    assert times() == {"a.jpg": ("2016-06-26 12:00:00", True)}


def test_photos_with_no_exif_become_a_burst_by_their_printed_times(printed, driver, operator):
    first = printed("a.jpg", "06/26/2016 12:00PM", ANIMAL)
    second = printed("b.jpg", "06/26/2016 12:01PM", PERSON)
    driver.drain()
    assert (list(Clip.objects.all()), published()) == ([first], [])
    assert "b.jpg" in operator.get(reverse("clip", args=[second.pk])).text


@pytest.mark.slow
def test_a_printed_time_settles_a_clock_that_was_never_set(driver, tmp_path):
    frame = with_strip(painted(size=(640, 360)), "61F  06-26-2016  12:03:16")
    driver.take(
        write_video(
            tmp_path / "a.mp4", [frame] * 2, options=["-metadata", "creation_time=2000-01-01T00:00:00Z"]
        )
    )
    driver.drain(skip=ALL_BUT_INTAKE)
    assert (times(), Clip.objects.get().time_source) == ({"a.mp4": ("2016-06-26 12:03:16", False)}, "strip")


def take_all(driver, paths):
    for path in paths:
        driver.take(path)
        driver.drain(skip=ALL_BUT_INTAKE)
    return [times()[path.name][1] for path in sorted(paths)]


@pytest.mark.parametrize(
    ("stamps", "doubtful"),
    [
        (
            ["20260501_120000", "20200101_000200", "20200101_091500", "20200203_120000"],
            [False, True, True, True],
        ),
        (["20191230_120000", "20200101_000200", "20200203_120000"], [False, False, False]),
    ],
)
def test_a_clock_that_fell_back_and_ran_on(driver, tmp_path, stamps, doubtful):
    paths = [scene(tmp_path / f"{number} {stamp}.mp4", 1, seed=number) for number, stamp in enumerate(stamps)]
    assert take_all(driver, [paths[0], *reversed(paths[1:])]) == doubtful


def test_a_file_time_that_is_only_that_of_copying_is_doubtful(driver, tmp_path):
    paths = [scene(tmp_path / f"{number}.mp4", 4, seed=number) for number in range(4)]
    dated(paths[0], timezone.now().timestamp() - 5)
    dated(paths[1], 1.7e9), dated(paths[2], 1.7e9), dated(paths[3], 1.7e9 + 600)
    assert take_all(driver, paths) == [True, True, True, False]


@pytest.mark.parametrize(
    ("options", "ahead"), [("rw", timedelta()), ("rw,time_offset=-300", timedelta(hours=5))]
)
def test_a_file_time_on_a_card_is_local_time(driver, tmp_path, monkeypatch, options, ahead):
    table = [
        mounts.Mount(tmp_path.parent, "/dev/sda1", "ext4"),
        mounts.Mount(tmp_path, "/dev/sdb1", "exfat", options),
    ]
    monkeypatch.setattr(mounts, "mounted", lambda: table)
    take_all(
        driver,
        [dated(scene(tmp_path / "a.mp4", 1), (datetime(2026, 6, 1, 12, tzinfo=UTC) + ahead).timestamp())],
    )
    assert times() == {"a.mp4": ("2026-06-01 12:00:00", False)}
