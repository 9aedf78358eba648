from datetime import UTC, datetime, timedelta

import pytest

from clips.corrections import clocks, masks
from clips.editing.boxes import Box
from clips.editing.corrections import Masks
from clips.models import Area, Clip, Mask
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.sources import intake
from tests.support.console import act, catch_up, refused
from tests.support.footage import ANIMAL, PERSON, dated, scene
from tests.support.photos import photo

BLUR = Box(0.5, 0, 1, 0.5)


@pytest.fixture
def add(area, tmp_path):
    def add(day, import_id):
        (path := tmp_path / f"202003{day}_120000.mp4").write_text(day)
        return intake.take(path, area.camera(), import_id=import_id).clip

    return add


def years():
    return [clip.local_time.year for clip in Clip.objects.order_by("pk")]


def test_a_correction_across_a_change_of_the_clocks_gives_the_time_that_was_typed(
    driver, area, operator, tmp_path
):
    area.time_zone = "America/Los_Angeles"
    area.save()
    clip = driver.take(
        dated(scene(tmp_path / "a.mp4", 1), datetime(2025, 12, 31, 20, tzinfo=UTC).timestamp())
    )
    act(operator, "set_clock", clip.camera_id, clip=clip.pk, true_time="2016-06-26T12:03:16")
    driver.drain()
    assert driver.report(clip.pk)["recorded_at"] == "2016-06-26T12:03:16-07:00"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"covers": "clip"}, [2020, 2026, 2020, 2020]),
        ({"covers": "import"}, [2026, 2026, 2020, 2020]),
        ({"covers": "dates", "since": "2020-03-11", "until": "2020-03-31"}, [2020, 2026, 2026, 2020]),
        ({"covers": "clip", "from_now_on": "on"}, [2020, 2026, 2020, 2026]),
    ],
)
def test_what_a_correction_covers(add, operator, fields, expected):
    _, clip, _ = add("10", "first"), add("11", "first"), add("12", "second")
    act(operator, "set_clock", clip.camera_id, clip=clip.pk, true_time="2026-06-01T08:00", **fields)
    add("13", "third")
    assert years() == expected
    act(operator, "set_clock", clip.camera_id, stop="1")
    add("14", "fourth")
    act(operator, "set_clock", clip.camera_id, clip=clip.pk, covers="dates", reset="1")
    assert set(years()) == {2020}


def test_it_asks_before_a_time_in_the_future(add, operator):
    clip = add("10", "first")
    fields = {"clip": clip.pk, "true_time": "2099-06-01T08:00"}
    assert ("in the future" in refused(operator, "set_clock", clip.camera_id, **fields), years()) == (
        True,
        [2020],
    )
    act(operator, "set_clock", clip.camera_id, allow_future="on", **fields)
    assert years() == [2099]


def test_a_moved_and_corrected_clip_keeps_its_blur_and_its_distance_from_a_person(
    driver, area, operator, tmp_path
):
    masks.redraw(area.camera(), [], [(Mask.Kind.BLUR, BLUR)])
    driver.take(scene(tmp_path / "20260601_120000.mp4", 2, (PERSON, 0, 2)))
    clip = driver.take(scene(tmp_path / "20260601_120002.mp4", 8, (ANIMAL, 0, 8)))
    driver.drain()
    act(operator, "set_clock", clip.camera_id, clip=clip.pk, covers="clip", true_time="2026-07-01T08:00")
    other = Area.objects.create(name="Moor", time_zone="Europe/London")
    act(operator, "act_on_clips", do="move", clip=clip.pk, area=other.pk, camera="Gate")
    catch_up(driver)
    dispatch.retrigger(clip, Stage.INTAKE)
    driver.drain()
    report = driver.report(clip.pk)
    assert (report["camera"], report["recorded_at"], report["kept"]) == (
        "Gate",
        "2026-07-01T08:00:00+01:00",
        [[4, 8]],
    )
    assert other.clips.get().edit_list.blurred == (BLUR,)
    act(operator, "act_on_clips", do="drop_masks", clip=clip.pk)
    catch_up(driver)
    assert other.clips.get().edit_list.blurred == ()


@pytest.mark.parametrize("crop", [Box(0.1, 0.2, 0.9, 1), Box(0.7, 0.7, 1, 1)])
def test_two_crops_together_show_nothing_that_either_hides(crop):
    own = Box(0, 0, 0.6, 0.6)
    both = Masks(crop=own).also_hiding(Masks(crop=crop))
    for spot in (
        Box(x / 20, y / 20, (x + 1) / 20, (y + 1) / 20).grown(-0.01) for x in range(20) for y in range(20)
    ):
        is_shown = both.crop.shared_area(spot) and not any(box.shared_area(spot) for box in both.blurred)
        assert bool(is_shown) == bool(own.shared_area(spot) and crop.shared_area(spot))


def test_correcting_a_time_of_copying_leaves_the_rest_of_its_import_alone(driver, area, tmp_path):
    files = photo(tmp_path / "1.jpg", 0), scene(tmp_path / "2.mp4", 1), scene(tmp_path / "3.mp4", 1, seed=2)
    for file in files:
        intake.take(file, area.camera(), import_id="card")
    driver.drain()
    assert [list(clocks.imported_with(clip)) for clip in Clip.objects.all()] == [
        [clip] for clip in Clip.objects.all()
    ]


def test_a_standing_correction_of_an_hour_does_not_hide_a_later_reset(driver, area, tmp_path):
    area.camera()
    area.cameras.update(clock_offset=timedelta(hours=1))
    assert driver.process(scene(tmp_path / "20200101_000500.mp4", 1))["time_doubtful"]


def test_a_reset_clock_runs_steadily_through_a_change_of_summer_time(driver, area, operator, tmp_path):
    def take(name, seed):
        return driver.process(photo(tmp_path / f"{name}.jpg", None, seed=seed))["clip"]

    ids = [take("20200101_000500", 0), take("20200111_000500", 1)]
    choices = {"true_time": "2026-03-01T12:05", "covers": "dates", "from_now_on": "on"}
    act(operator, "set_clock", area.camera().pk, clip=ids[0], **choices)
    ids.append(take("20200121_000500", 2))
    assert [driver.report(pk)["recorded_at"] for pk in ids] == [
        "2026-03-01T12:05:00-06:00",
        "2026-03-11T13:05:00-05:00",
        "2026-03-21T13:05:00-05:00",
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_a_clock_that_ignores_summer_time_shows_it_by_the_hour_that_was_skipped(driver, tmp_path, order):
    names = ["20260308_010000", "20260308_021000", "20260308_031005"]
    ids = {name: driver.process(photo(tmp_path / f"{name}.jpg", None))["clip"] for name in names[::order]}
    assert [driver.report(ids[name])["recorded_at"][11:] for name in names] == [
        "01:00:00-06:00",
        "03:10:00-05:00",
        "04:10:05-05:00",
    ]
