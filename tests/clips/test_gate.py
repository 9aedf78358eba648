from collections import Counter
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clips.detection import changes
from clips.detection.checker import Checker
from clips.detection.examination import Examination
from clips.detection.tracks import joined_and_tracked
from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.findings import Depth, Detection, Scan, SeenBy, Subject
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.json_values import from_json, to_json
from clips.media.probe import probe
from tests.support import fakes
from tests.support.footage import ANIMAL, PERSON, SLEEVE, patch, scene, texture, write_video

SIZE = (320, 192)


def everything(scan):
    return spans.subtract([Span(0, scan.surveyed_s)], scan.searched)


def scan(path, still_to_search=everything, pauses=lambda: False, models=None, calls=None, **overrides):
    """Each slice starts from what the last one has stored, as in another process."""
    parts, is_done = [], False
    while not is_done:
        checker = Checker(probe(path), models or fakes.gate_models(), Tuning(**overrides))
        examination = Examination(path, checker, parts, lambda progress: pauses())
        is_done = examination.run(still_to_search)
        parts.append(from_json(Scan, to_json(replace(examination.scan, crops=list(checker.crops)))))
        if calls is not None:
            calls.update(checker.calls)
    return joined_and_tracked(parts)


def times_of(found, subject):
    return [
        check.source_s
        for check in found.checks
        if any(detection.subject == subject for detection in check.detections)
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


def test_a_slow_animal_is_checked_only_on_the_beat(tmp_path):
    found = filmed(tmp_path, lambda at_s: 0, 8, lambda image, at_s: patch(image, ANIMAL, at_s / 20, 0.3))
    assert [check.source_s for check in found.checks] == [0, 2, 4, 6, 7.95]
    assert {detection.track for check in found.checks for detection in check.detections} == {1}


@pytest.mark.parametrize(("overrides", "longest_s"), [({}, 0.21), ({"checks_per_second": 10}, 0.11)])
def test_where_change_never_lets_up_no_brief_visit_fits_between_two_checks(tmp_path, overrides, longest_s):
    def rain(image, at_s):
        return patch(image, (250, 250, 250), *np.random.default_rng(round(20 * at_s)).random(2) * 0.9, 0.1)

    gaps = np.diff(
        [check.source_s for check in filmed(tmp_path, lambda at_s: 0, 2, rain, **overrides).checks]
    )
    assert longest_s / 2.2 < gaps.mean() <= gaps.max() <= longest_s


def test_what_has_only_swayed_or_dimmed_is_not_new_and_what_has_come_is():
    known = changes.Known([world := texture(SIZE)])
    assert changes.places_in(known.new_in(np.hstack([world[:, :2], world[:, :-2]]))) == []
    assert changes.places_in(known.new_in((world * 0.7).astype(np.uint8))) == []
    (place,) = changes.places_in(known.new_in(patch(world.copy(), SLEEVE, 0.8, 0.6, 0.15)))
    assert place.iou(Box(0.8, 0.6, 0.89, 0.75)) > 0.5


def test_empty_footage_costs_only_the_finder(tmp_path):
    filmed(tmp_path, lambda at_s: 0, 10, gusty, still_to_search=lambda scan: [], calls=(calls := Counter()))
    assert (calls[SeenBy.FINDER] > 0, calls[SeenBy.DETECTOR], calls[SeenBy.WITNESS]) == (True, 0, 0)


def test_without_the_finder_the_detector_looks_for_animals(tmp_path):
    path, models = scene(tmp_path / "a.mp4", 6, (ANIMAL, 2, 6)), fakes.gate_models()._replace(finder=None)
    assert times_of(scan(path, lambda scan: [], models=models), Subject.ANIMAL)[0] == 2


def test_both_models_look_for_people_at_every_check_of_the_search(tmp_path, monkeypatch):
    looked, check = [], Checker.check

    def counting(self, requests, depth, known):
        for request in requests:
            before = self.calls.copy()
            yield from check(self, [request], depth, {})
            if depth == Depth.PEOPLE:
                looked.append(
                    all(self.calls[model] > before[model] for model in (SeenBy.DETECTOR, SeenBy.WITNESS))
                )

    monkeypatch.setattr(Checker, "check", lambda *arguments: list(counting(*arguments)))
    scan(scene(tmp_path / "a.mp4", 12, (ANIMAL, 2.5, 7.3), (SLEEVE, 9.1, 9.3)))
    assert (len(looked) > 6, all(looked)) == (True, True)


def test_a_herd_costs_little_more_than_one_animal(tmp_path, monkeypatch):
    def calls_for(heads):
        boxes = [Box(0, 0, 0.1, 0.1).moved(0.15 * (n % 6), 0.2 * (n // 6)) for n in range(heads)]
        herd = [Detection(Subject.ANIMAL, 0.9, box) for box in boxes]
        monkeypatch.setattr(fakes.Detector, "detect", lambda self, images, enlarged: [herd] * len(images))
        filmed(tmp_path, lambda at_s: at_s, 10, calls=(calls := Counter()))
        return calls[SeenBy.WITNESS]

    assert calls_for(24) <= calls_for(1) + 4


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


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    """With shake, a covered lens, a glimpse of a person, and someone whom only the witness sees."""
    world = texture((400, 200))

    def frame(at_s):
        x = 50 + round(12 * np.sin(9 * at_s) * (1 < at_s < 3))
        image = patch(world[:96, x : x + 160].copy(), ANIMAL, 0.1 + at_s / 100, 0.3)
        patch(image, PERSON, 0.7, 0.2, 0.25 * (5.2 < at_s < 5.4))
        patch(image, SLEEVE, 0.7, 0.6, 0.25 * (at_s > 12.5))
        return np.full_like(image, 130) if 9 <= at_s < 9.7 else image

    path = write_video(
        tmp_path_factory.mktemp("gate") / "a.mp4", map(frame, np.arange(160) / 10), options=["-g", 20]
    )
    return path, scan(path)


@settings(max_examples=12, deadline=None)
@given(st.just(set(range(99))) | st.sets(st.integers(0, 18)))
def test_wherever_a_search_pauses_its_findings_are_the_same(eventful, pause_at):
    (path, in_one_go), chances = eventful, count()
    assert scan(path, pauses=lambda: next(chances) in pause_at) == in_one_go
    assert {5.3, 9.0, 12.6, 14} <= set(times_of(in_one_go, Subject.PERSON))
    assert (in_one_go.examined, bool(in_one_go.jerks)) == ([(0, 16)], True)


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
    windows = [Span(2, 4), Span(6, 8), Span(30, 34)]
    path = scene(tmp_path / "long.mp4", 40, (PERSON, 31.1, 31.2), options=["-g", 20])
    found = scan(path, lambda scan: spans.subtract(windows, scan.searched))
    assert (found.searched, found.examined, times_of(found, Subject.PERSON)) == (windows, windows, [31.1])


@pytest.mark.parametrize(("arrives_s", "pauses"), [(0, False), (3, False), (3, True)])
def test_a_small_still_person_is_found_by_a_closer_look_and_not_forgotten(
    tmp_path, monkeypatch, arrives_s, pauses
):
    detect = fakes.Detector.detect

    def short_sighted(self, images, enlarged):
        return [[item for item in found if item.box.size > 0.12] for found in detect(self, images)]

    def frame(at_s):
        image = patch(texture((560, 320)), ANIMAL, 0.1 + at_s / 50, 0.3)
        return patch(image, PERSON, 0.8, 0.7, side=0.08) if arrives_s <= at_s < 9 else image

    monkeypatch.setattr(fakes.Detector, "detect", short_sighted)
    path = write_video(tmp_path / "a.mp4", (frame(n / 5) for n in range(60)), fps=5)
    found = scan(path, pauses=lambda: pauses)
    seen_at = times_of(found, Subject.PERSON)
    assert (seen_at[0], seen_at[-1] >= 8) == (arrives_s, True)
    boxes = [
        detection.box
        for check in found.checks
        for detection in check.detections
        if detection.subject == Subject.PERSON
    ]
    assert boxes[0] == pytest.approx((0.8, 0.7, 0.845, 0.78), abs=0.01)
