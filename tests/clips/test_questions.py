"""The gate's third verdict, the people that it doubts, and what it remembers from run to run."""

from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from clips.corrections import masks
from clips.corrections.timeline import claims_in
from clips.editing.findings import Subject, WitnessScores
from clips.models import Clip, Evidence
from clips.models.footage import SecondLook
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.upgrade import second_looks
from species.models import Sighting
from tests.support import fakes
from tests.support.console import act, catch_up, refused
from tests.support.driver import run_jobs
from tests.support.footage import ANIMAL, APE, FAINT, PERSON, SLEEVE, VEHICLE, frames_of, patch, scene, shows
from tests.support.photos import painted, photo, write_photo
from wildlife_site.ops.disk import fresh_start, retention
from wildlife_site.ops.models import RetentionRule

ONLY_ANIMALS = {ANIMAL: Subject.ANIMAL}


def steps(operator):
    shown = operator.get(reverse("review")).context["questions"]
    return [step for step in shown if not step.items[0].sighting]


def questions(operator):
    return [
        (item.clip.name, "person" if step.is_about_a_person else "animal")
        for step in steps(operator)
        for item in step.items
    ]


def answer(operator, do, name=""):
    return act(operator, "answer_group", item=steps(operator)[0].items[0].key, do=do, name=name)


def originals_left_by_a_rule(driver):
    RetentionRule.objects.get_or_create(kind="discarded", days=1)
    for _ in range(2):
        Clip.objects.update(
            arrived_at=timezone.now() - timedelta(days=9), under_rule_since=None, spared_until=None
        )
        retention.apply_rules()
        catch_up(driver)
    return list(Clip.objects.filter(original_deleted_at=None).values_list("name", flat=True))


def test_the_finders_box_alone_is_a_maybe_that_no_rule_deletes(driver, operator, viewer, tmp_path):
    report = driver.process(photo(tmp_path / "faint.jpg", 0, FAINT))
    empty = driver.process(photo(tmp_path / "empty.jpg", 600))
    assert (report["status"], report["maybe"], report["pictures"], empty["maybe"]) == (
        "discarded",
        True,
        [],
        False,
    )
    assert (questions(operator), originals_left_by_a_rule(driver)) == (
        [("faint.jpg", "animal")],
        ["faint.jpg"],
    )
    assert viewer.get(reverse("review")).status_code == 403
    assert "Clips that may hold an animal: 1" in operator.get(reverse("home")).text

    key = steps(operator)[0].items[0].key
    answer(operator, "reject")
    assert "answered" in refused(operator, "answer_group", item=key, do="confirm", name="")
    driver.drain()
    assert (questions(operator), originals_left_by_a_rule(driver)) == ([], [])


@pytest.mark.parametrize(("name", "named"), [("", "Animal"), ("Red Fox", "Red Fox")])
def test_a_maybe_that_is_kept_is_searched_for_people_first(driver, operator, tmp_path, name, named):
    clip_id = driver.process(scene(tmp_path / "a.mp4", 12, (FAINT, 0, 12), (SLEEVE, 11.1, 11.2)))["clip"]
    answer(operator, "rename" if name else "confirm", name)
    driver.drain()
    report = driver.report(clip_id)
    assert (report["kept"], [sighting["name"] for sighting in report["sightings"]]) == ([[0, 7.1]], [named])
    assert not shows(frames_of(report["video"]), SLEEVE).any()


def test_the_likeliest_comes_first(driver, operator, tmp_path, monkeypatch):
    for number, confidence in enumerate((0.5, 0.9, 0.7)):
        monkeypatch.setattr(fakes.Finder, "confidence", confidence)
        driver.process(write_photo(tmp_path / f"{confidence}.jpg", painted(FAINT, seed=number), 600 * number))
    assert [name for name, _ in questions(operator)] == ["0.9.jpg", "0.7.jpg", "0.5.jpg"]


def test_one_look_at_an_animal_is_one_detection(driver, tmp_path):
    assert driver.process(scene(tmp_path / "a.mp4", 10, (ANIMAL, 4, 4.1)))["status"] == "discarded"


def test_what_only_the_finder_called_empty_gets_the_detectors_look_before_it_is_deleted(
    driver, operator, tmp_path, monkeypatch
):
    monkeypatch.setattr(fakes.Finder, "subjects", {})
    report = driver.process(photo(tmp_path / "missed.jpg", 0, ANIMAL))
    driver.process(photo(tmp_path / "empty.jpg", 600))
    assert (report["status"], report["maybe"]) == ("discarded", False)
    assert (originals_left_by_a_rule(driver), questions(operator)) == (
        ["missed.jpg"],
        [("missed.jpg", "animal")],
    )


@pytest.mark.parametrize(
    ("do", "name", "names"),
    [
        ("no_person", "", [("Fox", False)]),
        ("no_person", "Striped Skunk", [("Striped Skunk", True)]),
        ("no_person", "a man", []),
        ("person", "", []),
    ],
)
def test_a_doubtful_person_is_asked_about(driver, operator, tmp_path, monkeypatch, do, name, names):
    monkeypatch.setattr(fakes.Detector, "confidence", 0.4)
    report = driver.process(photo(tmp_path / "a.jpg", 0, ANIMAL, PERSON))
    page = operator.get(reverse("review"))
    assert (report["status"], report["maybe"], "Is this a person?" in page.text) == ("discarded", True, True)
    key = steps(operator)[0].items[0].key
    refused(operator, "answer_group", item=key, do="rename", name="Coyote")

    made = act(operator, "answer_person", report["clip"], claim=page.context["claim_key"], do=do, name=name)
    driver.drain()
    assert [(sighting.name, sighting.is_confirmed) for sighting in Sighting.objects.current()] == names
    assert (driver.report(report["clip"])["status"], questions(operator)) == (
        "ready" if names else "discarded",
        [],
    )
    act(operator, "undo_decisions", decision=made["decisions"])
    driver.drain()
    assert (driver.report(report["clip"])["status"], questions(operator)) == (
        "discarded",
        [("a.jpg", "person")],
    )


def test_each_overrule_covers_one_box(driver, operator, tmp_path, monkeypatch):
    monkeypatch.setattr(fakes.Detector, "confidence", 0.4)
    clip_id = driver.process(photo(tmp_path / "a.jpg", 0, ANIMAL, PERSON, VEHICLE))["clip"]
    for name, status in (("Coyote", "discarded"), ("Bobcat", "ready")):
        asked = {"claim": operator.get(reverse("review")).context["claim_key"], "do": "no_person"}
        act(operator, "answer_person", clip_id, **asked, name=name)
        driver.drain()
        assert driver.report(clip_id)["status"] == status
        assert "answered" in refused(operator, "answer_person", clip_id, **asked)
    assert Sighting.objects.current().get().name == "Bobcat"


def test_someone_whom_both_models_see_is_not_asked_about(driver, operator, tmp_path, monkeypatch):
    monkeypatch.setattr(fakes.Detector, "subjects", {**ONLY_ANIMALS, SLEEVE: Subject.PERSON})
    report = driver.process(photo(tmp_path / "a.jpg", 0, ANIMAL, SLEEVE))
    assert (report["status"], report["maybe"], questions(operator)) == ("discarded", False, [])


@pytest.fixture
def forgotten(driver, tmp_path, monkeypatch):
    """A clip with a person at its end, whom the models no longer see."""
    monkeypatch.setattr(fakes.Detector, "confidence", 0.6)
    clip = Clip.objects.get(
        pk=driver.process(scene(tmp_path / "a.mp4", 12, (ANIMAL, 0, 12), (PERSON, 10, 12)))["clip"]
    )
    monkeypatch.setattr(fakes.Detector, "subjects", ONLY_ANIMALS)
    monkeypatch.setattr(fakes.Finder, "subjects", ONLY_ANIMALS)
    return clip


@pytest.mark.slow
@pytest.mark.parametrize("way_back", ["overrule", "mark", "setting"])
def test_a_person_outlasts_later_runs_until_an_operator_says_otherwise(driver, operator, forgotten, way_back):
    dispatch.retrigger(forgotten, Stage.GATE)
    driver.drain()
    fresh_start.ask_for(erase=False)
    run_jobs()
    catch_up(driver)
    forgotten.refresh_from_db()
    assert forgotten.edit_list.kept == [(0, 6)]

    claims = claims_in(forgotten)
    if way_back == "overrule":
        act(operator, "overrule_people", forgotten.pk, claim=list(claims), confirmed="on")
    elif way_back == "mark":
        masks.mark_fixed_object(forgotten, next(iter(claims.values())).surest)
    else:
        driver.tune(person_confidence=0.7)
        dispatch.retrigger(forgotten, Stage.PLAN)
    catch_up(driver)
    assert driver.report(forgotten.pk)["kept"] == [[0, 12]]


def test_an_old_discard_is_looked_at_again_when_idle_and_only_offered(
    driver, operator, tmp_path, monkeypatch
):
    with monkeypatch.context() as older:
        older.setattr(fakes.Finder, "subjects", {})
        clip_id = driver.process(photo(tmp_path / "a.jpg", 0, ANIMAL))["clip"]
    Clip.objects.update(second_look="")
    import_module("clips.migrations.0022_earlier_findings").look_again_at_discards(
        apps, SimpleNamespace(connection=connection)
    )

    driver.take(photo(tmp_path / "new.jpg", 600))
    second_looks.start_some_if_idle()
    catch_up(driver)
    assert questions(operator) == []

    second_looks.start_some_if_idle()
    catch_up(driver)
    assert (driver.report(clip_id)["status"], questions(operator)) == ("discarded", [("a.jpg", "animal")])
    answer(operator, "confirm")
    driver.drain()
    assert driver.report(clip_id)["status"] == "ready"


@pytest.mark.parametrize("selection", ["clip", "matching"])
def test_running_an_old_discard_again_publishes_its_animal(
    driver, operator, tmp_path, monkeypatch, selection
):
    with monkeypatch.context() as older:
        older.setattr(fakes.Finder, "subjects", {})
        clip_id = driver.process(photo(tmp_path / "a.jpg", 0, ANIMAL))["clip"]
    Clip.objects.update(second_look=SecondLook.ASKED)
    chosen = {"clip": clip_id} if selection == "clip" else {"matching": "?state=discarded", "newest": clip_id}
    act(operator, "act_on_clips", do="rerun", stage=Stage.GATE, **chosen)
    catch_up(driver)
    assert driver.report(clip_id)["status"] == "ready"


@pytest.mark.parametrize(
    ("stored", "favours_an_animal"),
    [
        ({"animal_by_witness": 0.5}, True),
        ({"animal_by_witness": 0.49}, False),
        ({"is_confirmed": True}, True),
    ],
)
def test_the_witnesss_stored_verdicts_keep_their_meaning(driver, tmp_path, stored, favours_an_animal):
    driver.process(photo(tmp_path / "a.jpg", 0, ANIMAL))
    rows = Evidence.objects.filter(kind="Scan")
    rows.update(data={"checks": [{"detections": [stored]}]})
    import_module("clips.migrations.0022_earlier_findings").store_the_witness_scores(
        apps, SimpleNamespace(connection=connection)
    )
    assert (
        WitnessScores(*rows.get().data["checks"][0]["detections"][0]["witness"]).favours_an_animal
        == favours_an_animal
    )


def test_a_second_look_leaves_an_animal_that_was_cut_for_a_person_undeletable(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(fakes.Detector, "subjects", {**ONLY_ANIMALS, SLEEVE: Subject.PERSON})
    clip_id = driver.process(photo(tmp_path / "a.jpg", 0, ANIMAL, SLEEVE))["clip"]
    monkeypatch.setattr(fakes.Detector, "detect", lambda self, images, enlarged: [[] for _ in images])
    second_looks.ask_for([clip_id])
    catch_up(driver)
    assert originals_left_by_a_rule(driver) == ["a.jpg"]


def test_a_maybe_beside_a_kept_photo_is_asked_about_and_no_speaks_for_one_photo(driver, operator, tmp_path):
    for number, place in enumerate([(FAINT, 0.1, 0.3), (FAINT, 0.1, 0.3), (ANIMAL, 0.7, 0.6)]):
        clip = driver.take(
            write_photo(tmp_path / f"{number}.jpg", patch(painted(seed=number), *place), number)
        )
    for _ in range(2):
        driver.drain()
        assert questions(operator) == [("0.jpg", "animal")]
        answer(operator, "reject")
    driver.drain()
    assert (questions(operator), driver.report(clip.pk)["kept"]) == ([], [[6, 9]])


def test_the_unkept_part_of_a_published_clip_gets_the_detectors_look_too(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(fakes.Finder, "subjects", ONLY_ANIMALS)
    driver.tune(hold_apes=False)
    clip_id = driver.process(scene(tmp_path / "a.mp4", 30, (ANIMAL, 0, 2), (APE, 24, 30)))["clip"]
    monkeypatch.setattr(retention, "_best_of_each_species", set)
    # What is published stays, though the models would now miss it.
    monkeypatch.setattr(fakes.Finder, "subjects", {})
    monkeypatch.setattr(fakes.Detector, "subjects", {APE: Subject.ANIMAL})
    RetentionRule.objects.create(kind="originals", gigabytes=1e-9)
    retention.apply_rules()
    catch_up(driver)
    clip = Clip.objects.get()
    assert (clip.original_deleted_at, clip.second_look) == (None, "")
    assert driver.report(clip_id)["kept"] == [[0, 6], [22, 30]]


def test_what_an_older_gate_set_aside_stays_as_it_was(driver, tmp_path):
    driver.process(photo(tmp_path / "a.jpg", 0, ANIMAL))
    opinions, scans = (Evidence.objects.filter(kind=kind) for kind in ("SecondOpinion", "Scan"))
    opinions.update(data={"false_people": [[1, 4], [1, 6]], "people": [[4, [0, 0, 1, 1], 0.97]]})
    scans.update(data={"checks": [{"source_s": at_s, "detections": [{"pattern": "00"}]} for at_s in (0, 3)]})
    migration = import_module("clips.migrations.0022_earlier_findings")
    migration.keep_what_was_set_aside_as_it_was(apps, SimpleNamespace(connection=connection))
    assert opinions.get().data["false_people"] == [[1, 6]]
    assert [check["detections"][0].get("is_scenery") for check in scans.get().data["checks"]] == [True, None]
