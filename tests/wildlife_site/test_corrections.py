"""An operator's decisions, made in the console and checked in the published files."""

from pathlib import Path

import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse

from clips.models import Clip, Decision, Event, StageRun
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import policy
from clips.storage import store
from species.models import Sighting
from streaming.models import BroadcastCopy, Channel
from tests.support import fakes
from tests.support.console import act, catch_up, refused
from tests.support.footage import (
    ANIMAL,
    APE,
    BIRD_HZ,
    PERSON,
    PLACES,
    frames_of,
    noise_with,
    patch,
    scene,
    shows,
    sound_of,
    texture,
    tone_times,
    write_video,
)


@pytest.fixture
def film(driver, tmp_path):
    def process(seconds, *visitors, name="a.mp4", **options):
        return Clip.objects.get(
            pk=driver.process(scene(tmp_path / name, seconds, *visitors, **options))["clip"]
        )

    return process


def after_a_rerun(driver, clip):
    """The result of the decisions, which must be the same after running everything again on other frames."""
    driver.drain()
    first = driver.report(clip.pk)
    captions = first["srt"] and Path(first["srt"]).read_text()
    driver.tune(checks_per_second=driver.area.tuning().checks_per_second + 3)
    dispatch.retrigger(clip, Stage.INTAKE)
    driver.drain()
    again = driver.report(clip.pk)
    for name in ("status", "kept", "sightings", "audio_replaced"):
        assert again[name] == first[name], name
    assert (again["srt"] and Path(again["srt"]).read_text()) == captions
    return again


def names(report):
    return [(sighting["name"], sighting["kind"]) for sighting in report["sightings"]]


def test_a_corrected_species_reaches_the_captions_and_the_broadcast_copy(driver, film, operator):
    Channel.change(switched_on=True)
    clip = film(4, (ANIMAL, 0, 4))
    sighting, copy, video = (
        Sighting.objects.get(),
        BroadcastCopy.objects.get(),
        driver.report(clip.pk)["video"],
    )
    assert "not a species that we know" in refused(
        operator, "judge_sightings", do="rename", name="Koyoty", sighting=sighting.pk
    )

    act(operator, "judge_sightings", do="rename", name=" coyote ", sighting=sighting.pk)
    assert Sighting.objects.get().species.scientific_name == "Canis latrans"  # before any worker has run
    driver.drain()
    assert (driver.report(clip.pk)["video"], BroadcastCopy.objects.get().source != copy.source) == (
        video,
        True,
    )
    report = after_a_rerun(driver, clip)
    assert Path(report["srt"]).read_text().split()[-1] == "Coyote"
    assert Sighting.objects.get().pk == sighting.pk


def test_verdicts_are_undone_one_at_a_time(driver, film, operator):
    clip = film(4, (ANIMAL, 0, 4))
    pk = Sighting.objects.get().pk
    made = []
    for verdict in (
        {"do": "confirm"},
        {"do": "rename", "name": "Quokka, Setonix brachyurus"},
        {"do": "reject"},
    ):
        made += act(operator, "judge_sightings", sighting=pk, **verdict)["decisions"]
    report = after_a_rerun(driver, clip)
    assert (report["status"], report["video"], names(report)) == ("discarded", None, [])
    assert "Undo that first" in refused(operator, "undo_decisions", decision=made[0])

    for expected in [("Quokka", True), ("Fox", True), ("Fox", False)]:
        act(operator, "undo_decisions", decision=made.pop())
        driver.drain()
        sighting = Sighting.objects.current().get(pk=pk)
        assert (sighting.species.name, sighting.is_confirmed) == expected
    assert driver.report(clip.pk)["kept"] == [[0, 4]]


def test_a_verdict_is_about_one_of_two_animals_in_view(driver, operator, tmp_path):
    driver.tune(hold_apes=False)
    frame = patch(patch(texture((160, 96)), ANIMAL, 0.1, 0.3), APE, 0.7, 0.3)
    clip = Clip.objects.get(pk=driver.process(write_video(tmp_path / "a.mp4", [frame] * 80))["clip"])
    fox, other = (
        Sighting.objects.get(species__name="Fox"),
        Sighting.objects.exclude(species__name="Fox").get(),
    )
    act(operator, "judge_sightings", do="rename", name="Raccoon", sighting=other.pk)
    after_a_rerun(driver, clip)
    assert dict(Sighting.objects.current().values_list("pk", "species__name")) == {
        fox.pk: "Fox",
        other.pk: "Raccoon",
    }

    act(operator, "judge_sightings", do="reject", sighting=other.pk)
    report = after_a_rerun(driver, clip)
    assert (report["kept"], names(report)) == ([[0, 8]], [("Fox", "seen")])


def test_a_named_animal_stays_when_a_new_model_misses_it(driver, film, operator, monkeypatch):
    clip = film(4, (ANIMAL, 0, 4))
    act(operator, "judge_sightings", do="confirm", sighting=Sighting.objects.get().pk)
    monkeypatch.setattr(fakes.Detector, "detect", lambda self, images, **_: [[] for _ in images])
    assert names(after_a_rerun(driver, clip)) == [("Fox", "seen")]


def test_a_call_is_corrected_or_rejected(driver, film, operator):
    clip = film(6, (ANIMAL, 0, 6), sound=noise_with(6, (BIRD_HZ, 0, 2)))
    heard = Sighting.objects.get(kind="heard").pk
    act(operator, "judge_sightings", do="rename", name="Blue Jay", sighting=heard)
    assert "♪ Blue Jay" in Path(after_a_rerun(driver, clip)["srt"]).read_text()
    act(operator, "judge_sightings", do="reject", sighting=heard)
    report = after_a_rerun(driver, clip)
    assert (names(report), report["kept"]) == ([("Fox", "seen")], [[0, 6]])


def test_a_cut_withdraws_the_clip_at_once_and_lends_none_of_its_sound(driver, film, operator):
    clip = film(12, (ANIMAL, 0, 12), sound=noise_with(12, (3000, 4, 7), (700, 8, 11)))
    act(operator, "edit_span", clip.pk, do="cut", start=4, end=7)
    assert not policy.publishable().exists()
    act(operator, "edit_span", clip.pk, do="mute", start=7.9, end=11.1)
    report = after_a_rerun(driver, clip)
    assert (report["kept"], len(frames_of(report["video"]))) == ([[0, 4], [7, 12]], 90)
    assert tone_times(sound_of(report["video"]), 3000) == tone_times(sound_of(report["video"]), 700) == []

    act(operator, "edit_span", clip.pk, do="keep", start=6, end=9)
    assert after_a_rerun(driver, clip)["kept"] == [[0, 4], [6, 12]]


def test_a_kept_span_is_checked_for_people(driver, film, operator):
    clip = film(20, (PERSON, 14.1, 14.3))
    assert clip.status == "discarded"
    act(operator, "edit_span", clip.pk, do="name", name="hedgehog", start=8, end=17)
    report = after_a_rerun(driver, clip)
    assert report["kept"] == [[8, 10.1]]
    assert not shows(frames_of(report["video"]), PERSON).any()
    assert "Hedgehog" in Path(report["vtt"]).read_text()


@pytest.mark.parametrize("span", [(3, 2), (9, 12), ("nan", 2), (0, "inf"), (-1, 2), ("", "")])
def test_a_span_that_makes_no_sense_is_refused(film, operator, span):
    assert refused(operator, "edit_span", film(1).pk, do="cut", start=span[0], end=span[1])
    assert not Decision.objects.exists()


def test_overruling_one_person_is_confirmed_and_logged_and_leaves_the_others(driver, operator, tmp_path):
    def frame(at_s):
        image = patch(texture((160, 96)), ANIMAL, *PLACES[ANIMAL])
        return patch(image, PERSON, 0.7 if at_s < 10 else 0.4, 0.2) if 9 <= at_s < 11 else image

    path = write_video(tmp_path / "a.mp4", (frame(n / 10) for n in range(200)))
    clip = Clip.objects.get(pk=driver.process(path)["clip"])
    gnome, _ = operator.get(reverse("clip", args=[clip.pk])).context["claims"]
    assert "Confirm that" in refused(operator, "overrule_people", clip.pk, claim=gnome)
    assert "afresh" in refused(operator, "overrule_people", clip.pk, claim="an old one", confirmed="on")

    act(operator, "overrule_people", clip.pk, claim=gnome, confirmed="on")
    assert after_a_rerun(driver, clip)["kept"] == [[0, 6], [15, 20]]
    assert (
        "Overruled a person, 9.0 to 10.0 s, and confirmed"
        in LogEntry.objects.get(user=operator.user).change_message
    )


def test_overruling_and_undoing_it_reach_the_adjoining_file(driver, film, operator):
    first = film(6, (PERSON, 5, 6), name="20260601_120000.mp4")
    second = film(8, (ANIMAL, 0, 8), name="20260601_120006.mp4")
    (claim,) = operator.get(reverse("clip", args=[first.pk])).context["claims"]
    act(operator, "overrule_people", first.pk, claim=claim, confirmed="on")
    driver.drain()
    assert driver.report(second.pk)["kept"] == [[0, 8]]

    act(operator, "undo_decisions", decision=Decision.objects.get().pk)
    assert not policy.publishable().exists()
    driver.drain()
    assert driver.report(second.pk)["kept"] == [[4, 8]]


def test_a_clip_without_its_original_is_not_cut_again(film, operator):
    clip = film(4, (ANIMAL, 0, 4))
    store.delete(clip.original_key)
    assert "original is missing" in refused(operator, "edit_span", clip.pk, do="cut", start=0, end=1)
    assert (
        Decision.objects.count(),
        StageRun.objects.unfinished().count(),
        policy.publishable().count(),
    ) == (
        0,
        0,
        1,
    )


def test_an_area_holds_new_clips_until_they_are_approved(driver, film, operator):
    earlier = film(4, (ANIMAL, 0, 4))
    driver.tune(hold_for_approval=True)
    new = film(4, (ANIMAL, 0, 4), seed=1)
    dispatch.retrigger(earlier, Stage.CAPTIONS)
    driver.drain()
    driver.tune(hold_for_approval=False)
    dispatch.retrigger(new, Stage.GATE)
    driver.drain()
    assert list(policy.publishable()) == [earlier]

    assert (
        act(operator, "act_on_clips", do="approve", matching="?state=", newest=new.pk)["message"]
        == "Approved: 1 clip."
    )
    assert after_a_rerun(driver, new)["status"] == "ready"


def test_an_approval_does_not_cover_an_ape_that_is_found_later(driver, film, operator):
    driver.tune(hold_for_approval=True, hold_apes=False)
    clip = film(4, (APE, 0, 4))
    act(operator, "act_on_clips", do="approve", clip=clip.pk)
    driver.tune(hold_apes=True)
    dispatch.retrigger(clip, Stage.PLAN)
    driver.drain()
    assert not policy.publishable().exists()


@pytest.mark.parametrize("verdict", [{"do": "person"}, {"do": "rename", "name": "Human, Homo sapiens"}])
def test_an_animal_that_is_really_a_person_is_cut_with_the_buffer_in_the_next_file_too(
    driver, film, operator, verdict
):
    first = film(6, (ANIMAL, 3, 6), name="20260601_120000.mp4")
    second = film(8, (ANIMAL, 0, 8), name="20260601_120006.mp4")
    act(operator, "judge_sightings", sighting=first.sightings.get().pk, **verdict)
    assert not policy.publishable().exists()
    act(operator, "edit_span", first.pk, do="keep", start=0, end=6)
    assert (after_a_rerun(driver, first)["kept"], driver.report(second.pk)["kept"]) == ([], [[4, 8]])


def test_someone_who_walks_off_from_a_gnomes_place_is_a_claim_of_their_own(driver, operator, tmp_path):
    def frame(at_s):
        image = patch(texture((160, 96)), ANIMAL, *PLACES[ANIMAL])
        return patch(image, PERSON, 0.7 - 0.1 * max(0, at_s - 8), 0.2)

    clip = Clip.objects.get(
        pk=driver.process(write_video(tmp_path / "a.mp4", (frame(n / 10) for n in range(110))))["clip"]
    )
    gnome, *others = operator.get(reverse("clip", args=[clip.pk])).context["claims"]
    act(operator, "overrule_people", clip.pk, claim=gnome, confirmed="on")
    driver.drain()
    ((start, end),) = driver.report(clip.pk)["kept"]
    assert (start, 4 <= end < 5, len(others) > 1) == (0, True, True)


def test_an_approval_covers_only_the_apes_that_were_shown(driver, film, operator):
    clip = film(20, (APE, 0, 4), (APE, 15, 20))
    act(operator, "edit_span", clip.pk, do="cut", start=10, end=20)
    driver.drain()
    act(operator, "act_on_clips", do="approve", clip=clip.pk)
    assert after_a_rerun(driver, clip)["status"] == "ready"
    act(operator, "undo_decisions", decision=Decision.objects.get().pk)
    driver.drain()
    assert driver.report(clip.pk)["held"]


def test_a_hold_outlasts_being_discarded(driver, film, operator):
    driver.tune(hold_for_approval=True)
    clip = film(4, (ANIMAL, 0, 4))
    driver.tune(hold_for_approval=False)
    made = act(operator, "judge_sightings", do="reject", sighting=Sighting.objects.get().pk)["decisions"]
    driver.drain()
    act(operator, "undo_decisions", decision=made)
    driver.drain()
    assert driver.report(clip.pk)["held"]


def test_keep_and_name_keeps_as_keep_does(driver, film, operator):
    clip = film(8)
    act(operator, "edit_span", clip.pk, do="cut", start=0, end=8)
    act(operator, "edit_span", clip.pk, do="name", name="Coyote", start=2, end=3)
    report = after_a_rerun(driver, clip)
    assert (report["kept"], names(report)) == ([[2, 3]], [("Coyote", "seen")])


def test_a_rejection_can_be_undone_and_the_name_confirmed_at_once(clip, driver, operator):
    sighting = Sighting.objects.get()
    rejected = act(operator, "judge_sightings", do="reject", sighting=sighting.pk)
    catch_up(driver)
    act(operator, "undo_decisions", decision=rejected["decisions"])
    act(operator, "judge_sightings", do="confirm", sighting=sighting.pk)
    catch_up(driver)
    assert (Sighting.objects.get().is_confirmed, Clip.objects.get().status) == (True, "ready")


def test_a_confirmation_runs_no_stage_and_is_announced(clip, operator):
    outputs = list(clip.outputs.values_list("key", "withdrawn"))
    act(operator, "judge_sightings", do="confirm", sighting=Sighting.objects.get().pk)
    now = Clip.objects.get()
    assert (now.status, now.run, list(now.outputs.values_list("key", "withdrawn"))) == ("ready", 1, outputs)
    assert list(Event.objects.order_by("pk").values_list("change", flat=True)) == ["new", "confirmed"]
