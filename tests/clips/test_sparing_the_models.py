"""The gate does less where it can, and must find the same."""

import numpy as np
import pytest

from clips.editing import spans
from clips.editing.findings import Subject
from clips.editing.spans import Span
from clips.models import Clip
from clips.pipeline import dispatch
from tests.clips.test_gate import scan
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
    return scan(write_video(tmp_path / "a.mp4", frames, fps))


def seen_at(found, subject):
    return sorted(
        {
            check.source_s
            for check in found.checks
            if any(detection.subject == subject for detection in check.detections)
        }
    )


def walking(image, at_s):
    return patch(image, ANIMAL, 0.05 + at_s / 40, 0.1, side=0.15)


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

    def short_sighted(self, images, enlarged):
        return [
            [item for item in found if item.box.size * max(image.shape) > 50]
            for image, found in zip(images, detect(self, images), strict=True)
        ]

    monkeypatch.setattr(fakes.Detector, "detect", short_sighted)
    found = searched(tmp_path, lambda image, at_s: patch(image, ANIMAL, 0.2 + at_s / 25, 0.5, side=0.06), 6)
    times = seen_at(found, Subject.ANIMAL)
    assert (times[0] <= 2, np.diff([*times, 6]).max() <= 2) == (True, True)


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
