"""Nobody is published in a photo, or close to one."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from clips.corrections import masks
from clips.detection import photo_search
from clips.editing.boxes import Box
from clips.editing.findings import Detection, Subject
from clips.editing.photo_times import MOST_IN_A_BURST
from clips.models import Clip, Mask, Photo
from clips.publishing import withdrawal
from tests.support.console import catch_up
from tests.support.footage import ANIMAL, PERSON, SLEEVE, STRANGE, VEHICLE, patch, scene, write_video
from tests.support.photos import painted, photo, published, reports, write_photo


@pytest.mark.parametrize(
    "image",
    [
        painted(PERSON),
        painted(VEHICLE),
        patch(painted(), SLEEVE, 0, 0, 0.9),
        patch(painted(), STRANGE, 0, 0, 0.9),
    ],
    ids=["the detector's", "a vehicle", "the witness's", "close to the lens"],
)
def test_a_person_in_any_photo_withholds_the_burst_even_if_it_is_out(driver, take, tmp_path, image):
    take("1.jpg", 0, ANIMAL)
    driver.drain()
    (picture,) = reports()["1.jpg"]["pictures"]
    driver.take(write_photo(tmp_path / "2.jpg", image, 14))
    withdrawal.catch_up()
    assert not Path(picture).exists()
    driver.drain()
    assert (published(), reports()["1.jpg"]["status"]) == ([], "discarded")
    assert "the whole burst is withheld" in reports()["1.jpg"]["reason"]


def test_the_witness_sees_each_quarter_of_a_photo(driver, tmp_path):
    image = patch(painted(ANIMAL, size=(640, 384)), SLEEVE, 0.8, 0.6, 0.3)
    assert driver.process(write_photo(tmp_path / "a.jpg", image, 0))["status"] == "discarded"


@pytest.mark.parametrize("photo_first", [False, True])
def test_the_buffer_reaches_from_a_photo_into_a_video(driver, take, tmp_path, photo_first):
    driver.tune(min_detections=1)
    video = scene(tmp_path / "20260601_120002.mp4", 6, (ANIMAL, 0, 6))
    steps = [lambda: driver.take(video), lambda: take("1.jpg", 0, PERSON)]
    for step in steps[:: -1 if photo_first else 1]:
        step()
        driver.drain()
    assert driver.report(Clip.objects.get(name=video.name).pk)["kept"] == [[2.1, 6]]


def test_the_buffer_reaches_from_a_video_to_the_photos_near_it(driver, take, tmp_path):
    take("near.jpg", 9, ANIMAL), take("far.jpg", 20, ANIMAL)
    driver.drain()
    driver.process(scene(tmp_path / "20260601_120000.mp4", 6, (PERSON, 5, 6)))
    assert published() == ["far.jpg"]


def test_a_burst_that_was_split_is_withheld_on_both_sides(driver, take):
    for number in range(MOST_IN_A_BURST):
        take(f"{number}.jpg", number, PERSON)
    take("next.jpg", MOST_IN_A_BURST + 10, ANIMAL)
    driver.drain()
    assert (Clip.objects.count(), published()) == (2, [])


def test_a_damaged_photo_fails_alone_and_may_show_anyone(driver, take, tmp_path):
    take("IMG_1.jpg", 0, ANIMAL), take("IMG_3.jpg", 600, ANIMAL)
    path = photo(tmp_path / "IMG_2.jpg", 1, PERSON)
    path.write_bytes(path.read_bytes()[:-2000])
    report = driver.process(path)
    assert (report["status"], "damaged" in report["reason"], published()) == ("failed", True, ["IMG_3.jpg"])


def test_a_vehicle_is_parked_once_a_later_photo_shows_it_there_too(driver, take):
    take("1.jpg", 0, ANIMAL, VEHICLE), take("2.jpg", 2, ANIMAL, VEHICLE)
    driver.drain()
    assert published() == []
    take("3.jpg", 3600, VEHICLE)
    catch_up(driver)
    assert published() == ["1.jpg", "2.jpg"]


def test_a_vehicle_that_came_back_or_stands_elsewhere_is_not_parked(driver, take, tmp_path):
    take("1.jpg", 0, ANIMAL, VEHICLE), take("2.jpg", 600), take("3.jpg", 1200, ANIMAL, VEHICLE)
    driver.process(write_photo(tmp_path / "4.jpg", patch(painted(ANIMAL), VEHICLE, 0.5, 0.6), 1800))
    assert published() == []


def test_a_person_withholds_all_of_the_next_clip_of_a_burst_that_was_too_long(driver, take):
    for at_s in (*[0] * MOST_IN_A_BURST, 10, 20, 30):
        take(f"{Photo.objects.count()}.jpg", at_s, ANIMAL if Photo.objects.exists() else PERSON)
    driver.drain()
    assert (Clip.objects.count(), published()) == (2, [])


def test_a_person_withholds_the_undated_photos_that_are_numbered_close_to_theirs(driver, tmp_path):
    for number in (1, 2, 3, 5, 6):
        driver.take(write_photo(tmp_path / f"IMG_{number}.jpg", painted(ANIMAL if number > 1 else PERSON)))
    catch_up(driver)
    assert published() == ["IMG_6.jpg"]


def test_a_damaged_photo_withholds_the_burst_that_it_belonged_to(driver, take, tmp_path):
    take("IMG_1.jpg", 0, ANIMAL)
    damaged = photo(tmp_path / "IMG_2.jpg", 8, PERSON)
    damaged.write_bytes(damaged.read_bytes()[:-2000])
    driver.process(damaged)
    assert published() == []


def test_an_undated_copy_of_a_photo_does_not_show_its_vehicle_to_be_parked(driver, take, tmp_path):
    take("IMG_1.jpg", 0, ANIMAL, VEHICLE)
    driver.take(write_photo(tmp_path / "WhatsApp Image 2026-06-05 at 18.30.05.jpg", painted(ANIMAL, VEHICLE)))
    catch_up(driver)
    assert published() == []


def test_a_vehicle_is_withdrawn_once_a_photo_shows_that_it_was_not_parked(driver, take):
    take("1.jpg", 0, ANIMAL, VEHICLE)
    take("3.jpg", 3600, ANIMAL, VEHICLE)
    catch_up(driver)
    assert published() == ["1.jpg", "3.jpg"]
    take("2.jpg", 1800)
    catch_up(driver)
    assert published() == []


def test_a_faint_person_in_a_part_counts_if_a_closer_look_finds_them_again():
    faint = Detection(Subject.PERSON, 0.4, Box(0.5, 0.5, 0.52, 0.56))

    def found_again(*closer):
        checker = SimpleNamespace(media=SimpleNamespace(size=(4000, 3000)), detect_in=lambda *_: closer)
        return [one.box for one in photo_search._found_again(checker, None, [faint])]

    assert (found_again(faint), found_again()) == ([faint.box], [])


def test_a_blur_drawn_on_a_wide_video_hides_the_same_thing_in_a_taller_photo(driver, area, take, tmp_path):
    driver.process(write_video(tmp_path / "20260501_120000.mp4", [painted(size=(160, 90))] * 3))
    masks.redraw(area.camera(), [], [(Mask.Kind.BLUR, Box(0.8, 0.1, 1, 0.2))])
    clip = take("1.jpg", 0, ANIMAL, size=(160, 120))
    catch_up(driver)
    clip.refresh_from_db()
    assert clip.edit_list.blurred == (pytest.approx(Box(0.8, 0.1, 1, 0.275)),)
