"""The gate does less where it can, and must find the same."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clips.detection import changed_parts, novelty, panned_vehicles
from clips.detection.checker import Checker
from clips.detection.examination import examine
from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.findings import Detection, Subject
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.media.probe import probe
from clips.models import Clip
from clips.pipeline import dispatch
from tests.support import fakes
from tests.support.console import act
from tests.support.footage import (
    ANIMAL,
    BIRD_HZ,
    PERSON,
    SLEEVE,
    VOICE_HZ,
    noise_with,
    patch,
    scene,
    sound_of,
    texture,
    tone_times,
    write_video,
)

SIZE = (640, 384)


def searched(tmp_path, draw, seconds=4, fps=10):
    frames = (draw(texture(SIZE), number / fps) for number in range(seconds * fps))
    path = write_video(tmp_path / "a.mp4", frames, fps)
    checker = Checker(probe(path), fakes.Detector(), fakes.Witness())
    examine(path, checker, [], lambda scan: spans.subtract([Span(0, seconds)], scan.searched), Tuning())
    return checker.scan


def seen_at(scan, subject):
    return sorted(
        {check.source_s for check in scan.checks if any(one.subject == subject for one in check.detections)}
    )


def walking(image, at_s):
    return patch(image, ANIMAL, 0.05 + at_s / 40, 0.1, side=0.15)


@given(st.sets(st.tuples(st.integers(0, 23), st.integers(0, 39)), min_size=1, max_size=4))
def test_the_parts_hold_all_the_change_and_never_half_an_animal(cells):
    change, animal = np.zeros((24, 40)), Detection(Subject.ANIMAL, 0.9, Box(0.3, 0.3, 0.5, 0.6))
    change[tuple(zip(*cells, strict=True))] = 2
    parts = changed_parts.choose(change, [animal], SIZE, cost=0.1)
    for row, column in cells:
        cell = Box(column / 40, row / 24, (column + 1) / 40, (row + 1) / 24)
        assert sum(map(cell.shared_area, parts)) == pytest.approx(cell.area)
    assert max(map(animal.box.shared_area, parts)) in (0, pytest.approx(animal.box.area))


def test_what_has_only_moved_is_not_new_and_what_has_come_is():
    world, fur = texture((320, 192)), texture((60, 60), seed=3) // 2

    def view(left):
        image = world.copy()
        image[40:100, left : left + 60] = fur
        return image

    (new,) = [
        one for one in novelty.new_places(view(40), patch(view(43), SLEEVE, 0.8, 0.6, 0.15)) if one.left > 0.5
    ]
    assert new.shared_area(Box(0.8, 0.6, 0.89, 0.75)) > 0.01
    assert novelty.new_places(world, np.roll(world, 1, axis=1)) == []


def test_most_checks_of_a_walking_animal_see_only_a_part_of_the_frame(tmp_path, monkeypatch):
    areas, detect = [], fakes.Detector.detect

    def measuring(self, images):
        areas.extend(image.shape[0] * image.shape[1] / (SIZE[0] * SIZE[1]) for image in images)
        return detect(self, images)

    monkeypatch.setattr(fakes.Detector, "detect", measuring)
    scan = searched(tmp_path, walking, seconds=8)
    assert np.diff(seen_at(scan, Subject.ANIMAL)).max() < 0.31
    assert np.median(areas) < 0.3


@pytest.mark.parametrize("colour", [PERSON, SLEEVE], ids=["for the detector", "for the witness"])
@pytest.mark.parametrize("comes_s", [0.7, 1.3, 2.6])
def test_someone_who_comes_for_one_frame_between_thorough_checks_is_seen(tmp_path, colour, comes_s):
    def draw(image, at_s):
        return patch(walking(image, at_s), colour, 0.85, 0.7) if at_s == comes_s else walking(image, at_s)

    assert seen_at(searched(tmp_path, draw), Subject.PERSON)[0] == pytest.approx(comes_s)


@pytest.mark.parametrize("hides_s", [6, 7.6])
def test_someone_who_comes_and_then_keeps_still_is_cut_to_the_end(driver, tmp_path, hides_s):
    def frame(at_s):
        image = patch(texture((320, 192)), ANIMAL, 0.05 + at_s / 100, 0.1)
        if at_s >= hides_s:
            return patch(image, SLEEVE, 0.75, 0.6)
        return patch(image, PERSON, 0.5, at_s / 10 - 0.5) if at_s > 6 else image

    driver.process(write_video(tmp_path / "a.mp4", (frame(number / 10) for number in range(220))))
    assert spans.clip_to(Span(6, 22), Clip.objects.get().edit_list.kept) == []


def test_an_animal_too_small_for_a_whole_frame_is_found_by_its_movement(tmp_path, monkeypatch):
    detect = fakes.Detector.detect

    def short_sighted(self, images):
        return [
            [one for one in found if one.box.size * max(image.shape) > 50]
            for image, found in zip(images, detect(self, images), strict=True)
        ]

    monkeypatch.setattr(fakes.Detector, "detect", short_sighted)
    scan = searched(tmp_path, lambda image, at_s: patch(image, ANIMAL, 0.2 + at_s / 25, 0.5, side=0.06), 6)
    times = seen_at(scan, Subject.ANIMAL)
    assert (times[0] < 2, np.diff([*times, 6]).max() < 1) == (True, True)


@pytest.mark.parametrize(("driven_px", "has_stayed"), [(0, True), (4, False), (8, False), (32, False)])
def test_a_parked_car_stays_in_a_pan_and_one_that_the_camera_follows_does_not(driven_px, has_stayed):
    def view(aim_px, car_px):
        world = texture((800, 360))
        world[150:210, car_px : car_px + 100] = 200
        world[155:175, car_px + 20 : car_px + 80] = 30
        return panned_vehicles.as_grey(world[:, aim_px : aim_px + 640])

    left = 300 + driven_px - 32
    box = Box(left / 640, 150 / 360, (left + 100) / 640, 210 / 360)
    assert panned_vehicles.has_stayed(box, view(0, 300), view(32, 300 + driven_px), (-0.05, 0)) == has_stayed


def test_a_discarded_clip_that_is_kept_by_hand_has_its_own_sound_but_no_voice(driver, operator, tmp_path):
    sound = noise_with(12, (BIRD_HZ, 1, 2), (VOICE_HZ, 8, 9))
    clip_id = driver.process(scene(tmp_path / "a.mp4", 12, sound=sound))["clip"]
    act(operator, "edit_span", clip_id, do="keep", start=0, end=12)
    driver.drain()
    published = sound_of(driver.report(clip_id)["video"])
    assert (bool(tone_times(published, BIRD_HZ)), tone_times(published, VOICE_HZ)) == (True, [])


def test_a_further_search_does_not_listen_again(driver, tmp_path):
    driver.process(scene(tmp_path / "a.mp4", 30, (ANIMAL, 0, 3), sound=noise_with(30)))
    dispatch.search(clip := Clip.objects.get(), [Span(20, 25)])
    driver.drain()
    again = set(clip.stage_runs.filter(run=clip.run).values_list("stage", flat=True))
    assert ({"gate", "plan"} <= again, {"sound", "birdsong"} & again) == (True, set())
    assert Clip.objects.get().status == "ready"
