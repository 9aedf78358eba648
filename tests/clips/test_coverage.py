"""Only what may be published is searched for people, and all of that is."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clips.detection import scans
from clips.editing import coverage, spans
from clips.editing.plan import make_plan
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.models import Clip, StageRun
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import policy
from clips.storage import store
from tests.clips.test_plan import facts
from tests.support.footage import ANIMAL, PERSON, VOICE_HZ, frames_of, noise_with, scene, shows


# Between two of the survey's frames, so that only a search can see it.
def brief_person(at_s):
    return PERSON, at_s + 0.1, at_s + 0.2


times = st.lists(
    st.tuples(st.integers(0, 59), st.integers(1, 15)).map(lambda pair: (pair[0], sum(pair))), max_size=4
)


@given(times, times, times)
def test_kept_time_is_a_whole_buffer_from_anything_unsearched(animals, people, searched):
    full, searched = (
        facts(animals, people),
        spans.clip_to(Span(0, 60), spans.merge(Span(*span) for span in searched)),
    )
    partly = replace(full, scan=replace(full.scan, searched=searched, examined=searched, surveyed_s=60))
    kept = make_plan(partly, Tuning()).kept
    assert not spans.subtract(spans.clip_to(Span(0, 60), spans.pad(kept, 4, 4)), searched)

    enough = spans.merge(
        [*searched, *coverage.unsearched(partly, coverage.needed(partly, Tuning()), Tuning())]
    )
    finished = replace(full, scan=replace(partly.scan, searched=enough, examined=enough))
    assert make_plan(finished, Tuning()).kept == make_plan(full, Tuning()).kept


def searched(clip_id):
    return np.round(scans.scan_of(Clip.objects.get(pk=clip_id)).searched).tolist()


def test_footage_with_no_animal_is_neither_searched_nor_listened_to(driver, tmp_path):
    report = driver.process(
        scene(tmp_path / "a.mp4", 30, (PERSON, 5, 9), sound=noise_with(30, (VOICE_HZ, 0, 9)))
    )
    assert (report["status"], searched(report["clip"]), report["models"]["sound"]) == ("discarded", [], None)


def test_a_glimpse_of_a_person_in_the_buffer_is_found(driver, tmp_path):
    report = driver.process(scene(tmp_path / "a.mp4", 60, (ANIMAL, 20, 30), brief_person(37)))
    assert (report["kept"], searched(report["clip"])) == ([[18, 33.1]], [[12, 40]])


def test_the_end_of_a_persons_visit_is_found_to_the_frame(driver, tmp_path):
    assert driver.process(scene(tmp_path / "a.mp4", 30, (ANIMAL, 0, 30), (PERSON, 0, 9.3)))["kept"] == [
        [13.3, 30]
    ]


@pytest.mark.slow
def test_a_changed_setting_has_the_gate_search_only_what_is_new(driver, tmp_path):
    sound = noise_with(60, (VOICE_HZ, 14, 16))
    clip_id = driver.process(scene(tmp_path / "a.mp4", 60, (ANIMAL, 2, 6), brief_person(25), sound=sound))[
        "clip"
    ]
    driver.tune(keep_after_s=30)
    dispatch.retrigger(Clip.objects.get(), Stage.PLAN)
    driver.drain(skip=[Stage.GATE])
    assert not policy.publishable().exists()
    dispatch.start(Clip.objects.get(), [Stage.CAPTIONS])  # which must not turn it into a whole new gate
    driver.drain()

    report, gates = driver.report(clip_id), StageRun.objects.filter(stage=Stage.GATE, state="done")
    assert (report["kept"], report["audio_replaced"]) == ([[0, 21.1]], [[13, 17]])
    assert not shows(frames_of(report["video"]), PERSON).any()
    assert [row.asked_to_search and round(row.asked_to_search[0][0]) for row in gates] == [None, 16]
    assert report["detector_calls"] == sum(row.model_calls for row in gates)


@pytest.mark.parametrize("animal_first", [True, False])
def test_the_edge_of_an_empty_adjoining_file_is_searched_for_its_neighbours_sake(
    driver, tmp_path, animal_first
):
    files = [
        scene(tmp_path / "20260601_120000.mp4", 30, brief_person(29)),
        scene(tmp_path / "20260601_120030.mp4", 10, (ANIMAL, 0, 10)),
    ]
    ids = {path: driver.process(path)["clip"] for path in (files[::-1] if animal_first else files)}
    assert (searched(ids[files[0]]), driver.report(ids[files[1]])["kept"]) == ([[24, 30]], [[3.2, 10]])


def test_an_adjoining_file_that_can_no_longer_be_searched_costs_the_buffer(driver, tmp_path):
    driver.process(scene(tmp_path / "20260601_120000.mp4", 30))
    store.delete(Clip.objects.get().original_key)
    assert driver.process(scene(tmp_path / "20260601_120030.mp4", 10, (ANIMAL, 0, 10)))["kept"] == [[4, 10]]
