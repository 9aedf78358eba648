"""Nobody is published in a photo, or close to one."""

from pathlib import Path

import pytest

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.editing.findings import Subject
from clips.editing.photo_times import MOST_IN_A_BURST
from clips.models import Clip, Mask, Photo
from clips.publishing import reconciler
from tests.support import fakes
from tests.support.console import act, catch_up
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
    reconciler.catch_up()
    assert not Path(picture).exists()
    driver.drain()
    assert (published(), reports()["1.jpg"]["status"]) == ([], "discarded")
    assert "others of its burst are withheld" in reports()["1.jpg"]["reason"]


def test_the_witness_sees_whatever_the_finder_takes_for_an_animal(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(fakes.Finder, "subjects", dict.fromkeys((ANIMAL, SLEEVE), Subject.ANIMAL))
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


@pytest.mark.parametrize("is_trained", [True, False])
@pytest.mark.parametrize("confidence", [0.2, 0.79])
def test_a_person_who_shows_only_in_an_enlarged_part_is_cut(
    driver, tmp_path, monkeypatch, confidence, is_trained
):
    detect = fakes.Detector.detect

    def short_sighted(self, images, enlarged):
        return [[item for item in found if enlarged or item.box.size > 0.1] for found in detect(self, images)]

    monkeypatch.setattr(fakes.Detector, "detect", short_sighted)
    monkeypatch.setattr(fakes.Detector, "confidence", confidence)
    monkeypatch.setattr(fakes.Detector, "trained_on_camera_traps", is_trained)
    report = driver.process(
        write_photo(tmp_path / "a.jpg", patch(painted(ANIMAL, size=(640, 384)), PERSON, 0.8, 0.6, 0.06), 0)
    )
    assert (report["status"], report["people"]) == ("discarded", [[0, 3]])


def test_a_photo_that_looks_unchanged_is_searched_itself_when_it_is_rescued(driver, operator, tmp_path):
    plain = painted(size=(640, 384))
    for number, image in enumerate([plain, plain.copy()]):
        clip = driver.take(
            write_photo(tmp_path / f"{number}.jpg", patch(image, PERSON, 0.5, 0.5, 0.012 * number), number)
        )
    driver.drain()
    act(operator, "edit_span", clip.pk, do="keep", start=3, end=6)
    driver.drain()
    assert (published(), reports()["1.jpg"]["people"]) == ([], [[0, 6]])


def test_an_empty_burst_beside_a_kept_one_is_searched_for_its_sake(driver, take, tmp_path):
    driver.take(write_photo(tmp_path / "1.jpg", patch(painted(size=(160, 120)), SLEEVE, 0, 0, 0.9), 0))
    take("2.jpg", 2, ANIMAL, size=(160, 90))
    catch_up(driver)
    assert (Clip.objects.count(), published()) == (2, [])


def test_a_blur_drawn_on_a_wide_video_hides_the_same_thing_in_a_taller_photo(driver, area, take, tmp_path):
    driver.process(write_video(tmp_path / "20260501_120000.mp4", [painted(size=(160, 90))] * 3))
    masks.redraw(area.camera(), [], [(Mask.Kind.BLUR, Box(0.8, 0.1, 1, 0.2))])
    clip = take("1.jpg", 0, ANIMAL, size=(160, 120))
    catch_up(driver)
    clip.refresh_from_db()
    assert clip.edit_list.blurred == (pytest.approx(Box(0.8, 0.1, 1, 0.275)),)
