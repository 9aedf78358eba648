from pathlib import Path

from clips.corrections import areas
from clips.editing.spans import Span
from clips.models import Clip, StageRun
from clips.models.stages import Stage
from clips.pipeline import reruns
from species.captions import subtitles
from species.models import Sighting, Species
from species.sightings import review
from tests.support.footage import ANIMAL, BIRD_HZ, VOICE_HZ, noise_with, scene


def test_both_formats():
    cues = subtitles.cues({"Red Fox": [Span(0, 3661.5)]}, {"Tawny Owl": [Span(3600, 3603)]})
    assert subtitles.as_srt(cues).split("\n\n")[1] == "2\n01:00:00,000 --> 01:00:03,000\nRed Fox\n♪ Tawny Owl"
    assert subtitles.as_vtt(cues).startswith("WEBVTT\n\n00:00:00.000 --> 01:00:00.000\nRed Fox\n\n")


def test_a_name_is_never_markup():
    cues = subtitles.cues({"<b>{\\an8}Tom & Jerry\n\n1 --> 2": [Span(0, 1)]}, {})
    assert subtitles.as_vtt(cues).splitlines()[3:] == ["b an8 Tom &amp; Jerry 1 -- 2", ""]


def test_a_bird_under_a_voice_is_a_sighting_but_has_no_caption(driver, tmp_path):
    sound = noise_with(20, (VOICE_HZ, 3, 6), (BIRD_HZ, 3, 5.9))
    report = driver.process(scene(tmp_path / "a.mp4", 20, (ANIMAL, 0, 20), sound=sound))
    assert "European Robin" in [sighting["name"] for sighting in report["sightings"]]
    assert "♪" not in Path(report["vtt"]).read_text()


def test_a_bird_heard_in_a_discarded_clip_is_a_sighting(driver, tmp_path):
    report = driver.process(scene(tmp_path / "a.mp4", 6, sound=noise_with(6, (BIRD_HZ, 3.2, 5))))
    assert report["status"] == "discarded"
    assert [(sighting["kind"], sighting["start"]) for sighting in report["sightings"]] == [("heard", 3)]


def test_a_bird_that_turns_out_to_be_a_person_whistling_stays_withdrawn_until_that_is_undone(
    driver, tmp_path
):
    driver.process(scene(tmp_path / "a.mp4", 6, sound=noise_with(6, (BIRD_HZ, 3.2, 5))))
    decision = review.give("rename", Sighting.objects.get(), None, "person")
    driver.drain()
    assert not Sighting.objects.current().exists()
    review.undo(decision)
    driver.drain()
    assert Sighting.objects.current().get().name == "European Robin"


def test_setting_the_place_or_list_renames_clips_and_keeps_their_sightings_ids(driver, area, tmp_path):
    first = driver.process(scene(tmp_path / "a.mp4", 6, (ANIMAL, 0, 6), sound=noise_with(6, (BIRD_HZ, 0, 2))))
    ids = dict(Sighting.objects.values_list("kind", "pk"))

    def after(**changes):
        vars(area).update(changes)
        areas.save(area)
        reruns.start_some()
        driver.drain()
        return {sighting.pk: sighting.species.name for sighting in Sighting.objects.current()}

    assert after() == {ids["seen"]: "Fox", ids["heard"]: "European Robin"}
    assert after(latitude=30, longitude=-97) == {ids["seen"]: "Red Fox"}
    assert after(always_allowed="european robin") == {ids["seen"]: "Red Fox", ids["heard"]: "European Robin"}
    last = driver.report(first["clip"])
    assert "Red Fox" in Path(last["srt"]).read_text()
    assert last["video"] == first["video"]  # not encoded again
    assert StageRun.objects.filter(stage=Stage.GATE).count() == 1
    assert Clip.objects.get().run == 3


def test_one_species_is_one_row(db):
    robin = Species.objects.for_names("European Robin", "Erithacus rubecula")
    assert Species.objects.for_names("Robin", "erithacus rubecula") == robin
    assert Species.objects.for_names("european robin", "Motacilla rubecula") == robin
