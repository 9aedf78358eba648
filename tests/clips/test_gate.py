from itertools import count

import numpy as np
import pytest

from clips.detection.checker import Checker
from clips.detection.examination import examine
from clips.detection.tracks import joined_and_tracked
from clips.editing import spans
from clips.editing.findings import Subject
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.media.probe import probe
from tests.support import fakes
from tests.support.footage import ANIMAL, PERSON, patch, scene, texture, write_video

SIZE = (320, 192)


def everything(scan):
    return spans.subtract([Span(0, scan.surveyed_s)], scan.searched)


def scan(path, still_to_search=everything):
    checker = Checker(probe(path), fakes.Detector(), fakes.Witness())
    assert examine(path, checker, [], still_to_search, Tuning())
    return joined_and_tracked([checker.scan])


def times_of(found, subject):
    return [
        check.source_s for check in found.checks if any(one.subject == subject for one in check.detections)
    ]


def filmed(tmp_path, offset_at, seconds=4, draw=lambda image, at_s: image, **options):
    """A camera whose aim, in pixels, is a function of time."""
    world = texture((900, 400))

    def frame(at_s):
        x = 100 + round(offset_at(at_s))
        return draw(world[100 : 100 + SIZE[1], x : x + SIZE[0]].copy(), at_s)

    return scan(
        write_video(tmp_path / "filmed.mp4", (frame(n / 20) for n in range(seconds * 20)), 20), **options
    )


def test_a_motionless_animal_is_found_with_few_calls(tmp_path):
    found = scan(scene(tmp_path / "still.mp4", 60, (ANIMAL, 0, 60)))
    assert 2 <= len(times_of(found, Subject.ANIMAL)) == len(found.checks) <= 10
    assert found.examined == [(0, 60)]


def test_continuing_change_is_checked_four_times_a_second(tmp_path):
    found = filmed(tmp_path, lambda at_s: 0, draw=lambda image, at_s: patch(image, ANIMAL, at_s / 10, 0.3))
    assert np.diff([check.source_s for check in found.checks]).max() <= 0.2501
    assert len(found.checks) <= 5 * 4 + 4
    assert {one.track for check in found.checks for one in check.detections} == {1}


@pytest.mark.parametrize("frame", range(41, 46))
@pytest.mark.parametrize("wind", [0, 0.25], ids=["calm", "windy"])
def test_a_person_in_a_single_frame_is_checked(tmp_path, frame, wind):
    def draw(image, at_s):
        gust = wind * (1 + np.sin(5 * at_s)) / 2
        image = (image * (1 - gust) + texture(SIZE, seed=1) * gust).astype(np.uint8)
        patch(image, ANIMAL, at_s / 10, 0.3)
        return patch(image, PERSON, 0.42, 0.35, side=0.1) if round(at_s * 20) == frame else image

    assert times_of(filmed(tmp_path, lambda at_s: 0, draw=draw), Subject.PERSON) == [frame / 20]


def test_a_change_in_the_very_last_frames_is_checked(tmp_path):
    found = filmed(tmp_path, lambda at_s: 20 * at_s)
    assert found.checks[-1].source_s == 3.95


@pytest.mark.parametrize(
    ("offset_at", "draw"),
    [
        (lambda at_s: 0, lambda image, at_s: image),
        (lambda at_s: 80 * at_s, lambda image, at_s: image),
        (lambda at_s: 0, lambda image, at_s: image // (1 + int(at_s) % 2)),
    ],
    ids=["fixed", "smooth pan", "light changes"],
)
def test_steady_footage_has_no_jerks(tmp_path, offset_at, draw):
    assert max((jerk.size for jerk in filmed(tmp_path, offset_at, draw=draw).jerks), default=0) < 0.008


def test_a_big_animal_that_lurches_across_a_fixed_camera_is_not_shake(tmp_path):
    fur = texture((170, SIZE[1]), seed=5)

    def draw(image, at_s):
        x = 60 + round(55 * np.sin(7 * at_s))
        image[:, x : x + 170] = fur
        return image

    assert filmed(tmp_path, lambda at_s: 0, draw=draw).jerks == []


def test_only_the_stretch_that_jerks_is_marked(tmp_path):
    found = filmed(tmp_path, lambda at_s: 20 * np.sin(9 * at_s) * (3 < at_s < 5), seconds=8)
    (shaky,) = spans.merge((jerk.span for jerk in found.jerks if jerk.size > 0.02), 1)
    assert shaky == pytest.approx((3, 5), abs=0.6)


@pytest.mark.slow
def test_slices_examine_the_same_as_one_pass(tmp_path):
    path = scene(tmp_path / "long.mp4", 40, (ANIMAL, 5, 35), (PERSON, 21, 21.2), options=["-g", 20])
    parts, is_done = [], False
    while not is_done:
        checker = Checker(probe(path), fakes.Detector(), fakes.Witness())
        is_done = examine(path, checker, parts, everything, Tuning(), lambda progress: True)
        parts.append(checker.scan)
    joined = joined_and_tracked(parts)
    assert len(parts) > 10
    assert joined.examined == [(0, 40)]
    assert times_of(joined, Subject.PERSON) == [21]
    assert {one.track for check in joined.checks for one in check.detections if one.subject == "animal"} == {
        1
    }


def gusty(image, at_s):
    gust = 0.25 * (1 + np.sin(5 * at_s) * np.sin(1.3 * at_s)) / 2
    return (image * (1 - gust) + texture(SIZE, seed=1) * gust).astype(np.uint8)


def clouded(image, at_s):
    return (image * (0.8 + 0.2 * np.sin(at_s))).astype(np.uint8)


@pytest.mark.parametrize(("weather", "most_calls"), [(gusty, 24), (clouded, 8)])
def test_the_survey_calms_down_in_weather_and_notices_a_small_animal_for_a_second(
    tmp_path, weather, most_calls
):
    def draw(image, at_s):
        image = weather(image, at_s)
        return patch(image, ANIMAL, 0.4, 0.4, side=0.06) if 12.6 <= at_s < 13.6 else image

    found = filmed(tmp_path, lambda at_s: 0, seconds=20, draw=draw, still_to_search=lambda scan: [])
    assert (bool(times_of(found, Subject.ANIMAL)), found.examined) == (True, [])
    assert len(found.checks) <= most_calls


def test_windows_far_apart_are_searched_and_nothing_between_them(tmp_path):
    windows = [Span(2.03, 4), Span(4.6, 5), Span(30, 33.3)]
    path = scene(tmp_path / "long.mp4", 40, (PERSON, 31.1, 31.2), options=["-g", 20])
    found = scan(path, lambda scan: spans.subtract(windows, scan.searched))
    assert (found.searched, found.examined, times_of(found, Subject.PERSON)) == (windows, windows, [31.1])


@pytest.mark.parametrize(("arrives_s", "pauses"), [(0, False), (3, False), (3, True)])
def test_a_small_still_person_is_found_by_a_closer_look_and_not_forgotten(
    tmp_path, monkeypatch, arrives_s, pauses
):
    detect = fakes.Detector.detect

    def short_sighted(self, images):
        return [[one for one in found if one.box.size > 0.12] for found in detect(self, images)]

    def frame(at_s):
        image = patch(texture((560, 320)), ANIMAL, 0.1 + at_s / 50, 0.3)
        return patch(image, PERSON, 0.8, 0.7, side=0.08) if arrives_s <= at_s < 9 else image

    monkeypatch.setattr(fakes.Detector, "detect", short_sighted)
    path = write_video(tmp_path / "a.mp4", (frame(n / 5) for n in range(60)), fps=5)
    parts, is_done, chances = [], False, count()
    while not is_done:
        checker = Checker(probe(path), fakes.Detector(), fakes.Witness())
        is_done = examine(
            path, checker, parts, everything, Tuning(), lambda _: pauses and next(chances) % 12 == 11
        )
        parts.append(checker.scan)
    found = joined_and_tracked(parts)
    seen_at = times_of(found, Subject.PERSON)
    assert (seen_at[0], np.diff([*seen_at, 9]).max() <= 2) == (arrives_s, True)
    boxes = [one.box for check in found.checks for one in check.detections if one.subject == Subject.PERSON]
    assert boxes[0] == pytest.approx((0.8, 0.7, 0.845, 0.78), abs=0.01)
