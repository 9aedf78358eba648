"""Which files a person's buffer reaches."""

from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse

from clips.dates import reading
from clips.detection.adjoining_files import Neighbours
from clips.models import Clip
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import reconciler
from clips.sources.files import sort_name
from tests.support.console import act
from tests.support.footage import ANIMAL, PERSON, dated, frames_of, scene

NOON = datetime(2026, 6, 1, 17, tzinfo=UTC)


@pytest.fixture
def add(area):
    def add(path, duration_s=10, created="", file_s=0, arrived=timedelta(days=30), camera=""):
        file_time = NOON + timedelta(seconds=file_s)
        name = path.rpartition("/")[2]
        clip = Clip(area=area, camera=area.camera(camera), name=name, sha256=Clip.objects.count(), size=1)
        clip.duration_s = clip.filmed_s = duration_s
        clip.camera_time, clip.time_source = file_time.isoformat(), "file"
        clip.file_time, clip.sort_name, clip.arrived_at = file_time, sort_name(path), file_time + arrived
        reading.take_from_camera(clip, path, created)
        clip.set_recorded_at()
        clip.save()
        return clip

    return add


def gaps(clip):
    """By name, the least time between it and each file that is within 4 s. That must hold both ways."""
    found = {}
    for other, extents in Neighbours(clip).adjoining(4).items():
        assert clip in Neighbours(other).adjoining(4)
        found[other.name] = min(max(span.start - clip.duration_s, -span.end) for span in extents)
    return found


@pytest.mark.parametrize(
    ("first", "second", "gap_s"),
    [
        (("20260601_120000.mp4",), ("20260601_120013.mp4",), 3),
        (("20260601_120000.mp4",), ("20260601_120100.mp4",), None),
        (("a.mp4", 10, "2026-06-01T12:00:00Z"), ("b.mp4", 30, "2026-06-01T12:00:12Z"), 2),
        (("a.mp4", 10, "2026-06-01T12:00:00Z"), ("b.mp4", 10, "2026-06-01T12:05:00Z"), None),
        # Stamped at the end, in UTC.
        (("a.mp4", 10, "2026-06-01T17:00:10Z"), ("b.mp4", 30, "2026-06-01T17:00:40Z"), 0),
        (("a.mp4", 2, "2026-06-01T17:00:02Z"), ("b.mp4", 5, "2026-06-01T17:00:09Z"), 2),
        (
            ("VID_20260601_120000.mp4", 10, "2026-06-01T17:00:10Z"),
            ("VID_20260601_120012.mp4", 30, "2026-06-01T17:00:42Z"),
            2,
        ),
        # The clocks go forward and back, with a camera that follows them and one that does not.
        (("20260308_015950.mp4",), ("20260308_030000.mp4",), 0),
        (("20260308_025950.mp4",), ("20260308_030000.mp4",), 0),
        (("20261101_015950.mp4",), ("20261101_010000.mp4",), 0),
        (("20261101_015950.mp4",), ("20261101_020000.mp4",), 0),
        (("20260329_005950.mp4",), ("20260329_020000.mp4",), 0),  # in another zone than the area's
        (("20260601_015950.mp4",), ("20260601_030000.mp4",), None),
        # File times, which are of the end on some cameras and of the start on others.
        (("IMAG0001.AVI", 10, "", 0), ("IMAG0002.AVI", 30, "", 30), 0),
        (("IMAG0001.AVI", 30, "", 0), ("IMAG0002.AVI", 10, "", 32), 0),
        (("zebra.avi", 10, "", 0), ("aardvark.avi", 10, "", 15), 3),
        (("IMAG0001.AVI", 10, "", 0), ("IMAG0002.AVI", 10, "", 600), None),
        # Only one has a time of its own, or the clock was reset between them.
        (("a.mp4", 10, "2026-06-01T12:00:00Z", 0), ("b.avi", 10, "", 10), 0),
        (("a.mp4", 10, "2026-06-01T12:00:00Z", 0), ("b.mp4", 10, "2020-01-01T00:00:03Z", 1), 0),
        # Uploads, whose file times are those of their arrival.
        (("a.avi", 10, "", 0, timedelta()), ("b.avi", 10, "", 600, timedelta()), 0),
    ],
)
def test_a_pair(add, first, second, gap_s):
    first, second = add(*first), add(*second)
    assert gaps(first) == ({} if gap_s is None else {second.name: gap_s})


def test_a_photo_that_was_taken_during_a_phones_video_lies_within_it(add):
    video = add("VID_20260601_120000.mp4", 30, "2026-06-01T17:00:30Z")
    photo = add("IMG_20260601_120020.jpg", 0.1, "2026-06-01T17:00:20Z")
    assert (-20, 10) in Neighbours(photo).adjoining(4)[video]
    assert (20, 20.1) in Neighbours(video).adjoining(4)[photo]


def test_copied_files_adjoin_in_name_order_and_no_others(add):
    paths = ["100/img_8.avi", "100/IMG_9.avi", "100/IMG_10.avi", "101/IMG_1.avi", "101/IMG_2.avi"]
    clips = [add(path, 3, file_s=at_s) for path, at_s in zip(paths, [300, 0, 301, 1, 0.5], strict=True)]
    add("100/IMG_9b.avi", camera="another")
    add("100/IMG_9c.avi", file_s=7 * 24 * 3600)  # from next week's card
    assert [gaps(clip) for clip in (clips[0], clips[2])] == [
        {"IMG_9.avi": 0},
        {"IMG_9.avi": 0, "IMG_1.avi": 0},
    ]


def test_true_file_times_reach_through_a_short_file(add):
    first = add("1.avi", 10, file_s=0)
    add("2.avi", 2, file_s=10), add("3.avi", 10, file_s=14), add("4.avi", 10, file_s=24)
    assert gaps(first) == {"2.avi": 0, "3.avi": 2}


@pytest.mark.parametrize(
    "created", ["2026-06-01T12:00:00Z", "2020-01-01T00:00:00Z"], ids=["chapters", "reset"]
)
def test_files_that_share_one_time_adjoin_in_name_order(add, created):
    chapters = [add(f"GX0{number}0042.MP4", created=created) for number in (1, 2, 3)]
    add("GX010043.MP4", created=created.replace(":00:00", ":30:00"), file_s=1800)
    assert [gaps(clip) for clip in chapters[:2]] == [
        {"GX020042.MP4": 0},
        {"GX010042.MP4": 0, "GX030042.MP4": 0},
    ]


@pytest.mark.parametrize("order", [1, -1], ids=["person first", "fox first"])
def test_numbered_files_lose_the_buffer_and_the_next_but_one_does_not(driver, tmp_path, order):
    paths = [
        dated(scene(tmp_path / f"IMAG000{seed}.mp4", seconds, visitor, seed=seed), 1e9)
        for seed, (seconds, visitor) in enumerate(
            [(2, (PERSON, 0, 2)), (8, (ANIMAL, 0, 8)), (4, (ANIMAL, 0, 4))]
        )
    ]
    for path in paths[::order]:
        driver.process(path)
    _, second, third = (driver.report(clip.pk) for clip in Clip.objects.order_by("name"))
    assert (second["kept"], len(frames_of(second["video"])), third["kept"]) == ([[4, 8]], 40, [[0, 4]])


def test_its_a_person_reaches_the_next_numbered_file(driver, operator, tmp_path):
    first, second = (
        driver.process(dated(scene(tmp_path / f"IMAG000{n}.mp4", 8, (ANIMAL, 0, 8), seed=n), 1e9 + 8 * n))
        for n in (1, 2)
    )
    act(operator, "edit_span", first["clip"], do="person", start=7, end=8)
    assert driver.report(second["clip"])["video"] is None
    driver.drain()
    assert driver.report(second["clip"])["kept"] == [[4, 8]]
    assert "IMAG0001.mp4" in operator.get(reverse("clip", args=[second["clip"]])).text


def test_a_file_that_is_lost_to_a_person_in_another_names_it(driver, tmp_path):
    driver.process(dated(scene(tmp_path / "IMAG0001.mp4", 8, (PERSON, 6, 8)), 1e9))
    second = driver.process(dated(scene(tmp_path / "IMAG0002.mp4", 3, (ANIMAL, 0, 3)), 1e9 + 3))
    assert "IMAG0001.mp4" in Clip.objects.get(pk=second["clip"]).reason


def test_a_failed_clip_that_is_run_again_gets_the_buffer_of_a_person_marked_meanwhile(
    driver, operator, tmp_path
):
    first, second = (
        driver.process(dated(scene(tmp_path / f"IMAG000{n}.mp4", 8, (ANIMAL, 0, 8), seed=n), 1e9 + 8 * n))
        for n in (1, 2)
    )
    Clip.objects.filter(pk=second["clip"]).update(status="failed")
    reconciler.catch_up()
    act(operator, "edit_span", first["clip"], do="person", start=7, end=8)
    dispatch.retrigger(Clip.objects.get(pk=second["clip"]), Stage.CAPTIONS)
    assert driver.report(second["clip"])["video"] is None
    driver.drain()
    assert driver.report(second["clip"])["kept"] == [[4, 8]]


def test_a_file_that_is_no_video_costs_nothing_by_name_alone(driver, tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"not a video")
    driver.take(tmp_path / "a.mp4")
    assert driver.process(scene(tmp_path / "b.mp4", 4, (ANIMAL, 0, 4)))["kept"] == [[0, 4]]


@pytest.mark.parametrize("order", [1, -1], ids=["broken first", "fox first"])
def test_an_unreadable_file_of_the_same_series_may_show_a_person(driver, tmp_path, order):
    (broken := tmp_path / "IMG_0001.mp4").write_bytes(b"cut short")
    for path in [dated(broken, 1e9), dated(scene(tmp_path / "IMG_0002.mp4", 8, (ANIMAL, 0, 8)), 1e9 + 5)][
        ::order
    ]:
        driver.process(path)
    assert driver.report(Clip.objects.get(name="IMG_0002.mp4").pk)["kept"] == [[4, 8]]


def test_a_file_that_is_no_video_does_not_hide_the_one_beyond_it(add):
    first, junk, _ = add("a.avi"), add("b.avi", None), add("c.avi")
    junk.as_queryset().update(status="failed")
    assert gaps(first) == {"c.avi": 0}
