"""Whole clips, through the real stages, judged on the output's own frames and sound."""

from pathlib import Path

import numpy as np
import pytest
from django.utils import timezone

from clips.editing.boxes import Box
from clips.editing.findings import Detection, Subject
from clips.errors import BadFootage
from clips.models import Clip, Evidence, Output, SiteTuning, StageRun
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import policy
from clips.storage import store
from tests.support import fakes
from tests.support.footage import (
    ANIMAL,
    APE,
    BIRD_HZ,
    PERSON,
    RATE,
    VOICE_HZ,
    ffmpeg,
    ffprobe,
    frames_of,
    mask,
    noise_with,
    scene,
    shows,
    sound_of,
    stored_path,
    tone_times,
)


def rerun(driver, report, stage):
    dispatch.retrigger(Clip.objects.get(pk=report["clip"]), stage)
    driver.drain()
    return driver.report(report["clip"])


@pytest.mark.parametrize("slice_s", [60, 0], ids=["at once", "in slices"])
def test_a_person_and_a_voice_are_gone_and_the_bird_is_in_its_place(driver, tmp_path, settings, slice_s):
    settings.SLICE_S = slice_s
    sound = noise_with(30, (VOICE_HZ, 2, 3), (BIRD_HZ, 24.5, 26))
    report = driver.process(scene(tmp_path / "a.mp4", 30, (ANIMAL, 0, 30), (PERSON, 12, 12.2), sound=sound))

    assert report["kept"] == [[0, 8], [16.2, 30]]
    assert report["audio_replaced"] == [[1, 4]]
    frames, heard = frames_of(report["video"]), sound_of(report["video"])
    assert len(frames) == 218
    assert shows(frames, ANIMAL).all()
    assert not shows(frames, PERSON).any()
    assert tone_times(heard, VOICE_HZ) == []
    assert tone_times(heard, BIRD_HZ)[0] == pytest.approx(24.5 - 8.2, abs=0.021)
    assert heard[: 21 * RATE].reshape(-1, RATE // 20).std(axis=1).min() > 0.003
    assert "00:00:15,800 --> 00:00:18,800\nFox\n♪ European Robin\n" in Path(report["srt"]).read_text()
    assert not Evidence.objects.filter(stage_run__stage=Stage.RENDER)


@pytest.mark.parametrize("fps", [25, 30000 / 1001])
def test_cuts_fall_on_the_frame(driver, tmp_path, fps):
    driver.tune(keep_before_s=0, keep_after_s=0)
    path = scene(tmp_path / "a.mkv", 12, (ANIMAL, 1.02, 4.5), (ANIMAL, 7.3, 11), fps=fps)
    frames = frames_of(driver.process(path)["video"])
    assert shows(frames, ANIMAL).all()
    assert len(frames) == shows(frames_of(path), ANIMAL).sum()


@pytest.mark.parametrize("second_starts_s", [0, 5000], ids=["backwards", "forwards"])
def test_a_person_after_a_clock_jump_is_cut(driver, tmp_path, second_starts_s):
    first = scene(tmp_path / "a.ts", 10, (ANIMAL, 0, 10), options=["-output_ts_offset", 3])
    second = scene(
        tmp_path / "b.ts", 10, (ANIMAL, 0, 10), (PERSON, 1, 2), options=["-output_ts_offset", second_starts_s]
    )
    (tmp_path / "jump.MTS").write_bytes(first.read_bytes() + second.read_bytes())
    report = driver.process(tmp_path / "jump.MTS")
    assert report["people"] == [[7, 16]]
    assert not shows(frames_of(report["video"]), PERSON).any()


def test_other_streams_and_metadata_are_not_published(driver, tmp_path):
    fox = scene(tmp_path / "a.mp4", 5, (ANIMAL, 0, 5), sound=noise_with(5))
    person = scene(
        tmp_path / "b.mp4", 5, (PERSON, 0, 5), size=(320, 192), sound=noise_with(5, (VOICE_HZ, 0, 5))
    )
    tags = ["-metadata", "location=+30.2672-097.7431/", "-metadata", "title=Serial 4711"]
    ffmpeg("-i", fox, "-i", person, "-map", 0, "-map", 1, "-c", "copy", *tags, tmp_path / "two.mp4")
    report = driver.process(tmp_path / "two.mp4")

    video = Path(report["video"])
    assert [stream["codec_name"] for stream in ffprobe(video)["streams"]] == ["h264", "aac"]
    assert not shows([*frames_of(video), *frames_of(report["thumbnail"])], PERSON).any()
    assert tone_times(sound_of(video), VOICE_HZ) == []
    content = video.read_bytes()
    assert b"4711" not in content
    assert "location" not in ffprobe(video)["format"]["tags"]
    assert content.index(b"moov") < content.index(b"mdat")


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709"],
        ["-c:v", "mjpeg", "-pix_fmt", "yuvj422p", "-q:v", 2],
        ["-pix_fmt", "yuv444p10le"],
    ],
    ids=["untagged", "bt709", "full range", "ten-bit"],
)
def test_colours_are_true(driver, tmp_path, options):
    report = driver.process(scene(tmp_path / "a.mkv", 4, (ANIMAL, 0, 4), options=options))
    for picture in (frames_of(report["video"])[5], frames_of(report["thumbnail"])[0]):
        assert np.median(picture[mask(picture, ANIMAL)], axis=0) == pytest.approx(ANIMAL, abs=6)


def test_wide_footage_is_scaled_down(driver, tmp_path):
    report = driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4), size=(5120, 288), fps=1))
    video = ffprobe(report["video"])["streams"][0]
    assert (video["width"], video["height"]) == (3840, 216)


def test_a_silent_clip_gets_quiet_ambience(driver, tmp_path):
    report = driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    assert report["audio_replaced"] == []
    assert 0.001 < sound_of(report["video"]).std() < 0.006


def test_a_voice_in_the_filler_folder_is_not_published(driver, tmp_path, settings):
    recording = noise_with(20, (VOICE_HZ, 0, 4), (BIRD_HZ, 0, 20)).astype("<f4").tobytes()
    ffmpeg("-f", "f32le", "-ar", RATE, "-i", "-", settings.FILLER_DIR / "Dawn.WAV", stdin=recording)
    (settings.FILLER_DIR / "broken.mp3").write_bytes(b"not sound")
    driver.tune(replace_all_sound=True)
    heard = sound_of(
        driver.process(scene(tmp_path / "a.mp4", 6, (ANIMAL, 0, 6), sound=noise_with(6)))["video"]
    )
    heard = heard * 0.2 / heard.std()
    assert len(tone_times(heard, BIRD_HZ)) > 250
    assert tone_times(heard, VOICE_HZ) == []


def test_damage_in_the_middle_is_left_out(driver, tmp_path):
    path = scene(tmp_path / "a.avi", 10, (ANIMAL, 0, 10), options=["-c:v", "mjpeg", "-pix_fmt", "yuvj420p"])
    content = bytearray(path.read_bytes())
    starts = [at for at in range(len(content) - 3) if content[at : at + 3] == b"\xff\xd8\xff"]
    for at in starts[40:50]:
        content[at : at + 600] = bytes(600)
    path.write_bytes(content)
    kept = driver.process(path)["kept"]
    assert kept == [[0, pytest.approx(4, abs=0.2)], [pytest.approx(5, abs=0.2), 10]]


@pytest.mark.parametrize("order", ["fox first", "person first", "together"])
def test_the_buffer_reaches_into_the_adjoining_file(driver, tmp_path, order):
    fox = scene(tmp_path / "20260601_120000.mp4", 10, (ANIMAL, 0, 10))
    person = scene(tmp_path / "20260601_120011.mp4", 10, (PERSON, 0, 2))
    for path in (person, fox) if order == "person first" else (fox, person):
        driver.take(path)
        driver.drain(skip=list(Stage) if order == "together" else [])
    driver.drain()
    report = driver.report(Clip.objects.get(name=fox.name).pk)
    assert report["kept"] == [[0, 7]]
    assert len(frames_of(report["video"])) == 70


def test_a_published_clip_is_held_back_while_a_new_neighbour_is_examined(driver, tmp_path):
    report = driver.process(scene(tmp_path / "20260601_120000.mp4", 10, (ANIMAL, 0, 10)))
    driver.take(scene(tmp_path / "next.mp4", 10, options=["-metadata", "creation_time=2026-06-01T12:00:11Z"]))
    driver.drain(skip=[Stage.GATE, Stage.PLAN])
    assert policy.published_key(report["clip"], Output.Kind.VIDEO) is None
    driver.drain()
    assert driver.report(report["clip"])["video"] == report["video"]  # and not encoded again


def test_a_neighbour_that_cannot_be_read_may_show_anyone(driver, tmp_path):
    report = driver.process(scene(tmp_path / "20260601_120000.mp4", 10, (ANIMAL, 0, 10)))
    (tmp_path / "20260601_120011.mp4").write_bytes(b"the battery died")
    driver.process(tmp_path / "20260601_120011.mp4")
    assert driver.report(report["clip"])["kept"] == [[0, 7]]


def test_renaming_does_not_cut_an_old_clip_by_new_settings(driver, tmp_path):
    report = driver.process(scene(tmp_path / "a.mp4", 10, (ANIMAL, 0, 10), (PERSON, 9, 10)))
    driver.tune(person_buffer_s=0.5)
    dispatch.start(Clip.objects.get(), dispatch.NAMING)
    driver.drain()
    assert driver.report(report["clip"])["kept"] == report["kept"] == [[0, 5]]


def test_other_cameras_do_not_adjoin(driver, tmp_path):
    driver.process(scene(tmp_path / "20260601_120011.mp4", 10, (PERSON, 0, 2)), "other")
    assert driver.process(scene(tmp_path / "20260601_120000.mp4", 10, (ANIMAL, 0, 10)))["kept"] == [[0, 10]]


def test_a_changed_buffer_needs_no_second_scan(driver, tmp_path):
    first = driver.process(scene(tmp_path / "a.mp4", 20, (ANIMAL, 0, 20), (PERSON, 19, 20)))
    SiteTuning(overrides={"person_buffer_s": 6, "min_kept_s": 1, "highlights": False}).save()
    driver.tune(person_buffer_s=10)
    second = rerun(driver, first, Stage.PLAN)
    assert (first["kept"], second["kept"]) == ([[0, 15]], [[0, 9]])
    assert StageRun.objects.filter(stage=Stage.GATE).count() == 1
    assert StageRun.objects.filter(stage=Stage.PLAN).last().tuning["min_kept_s"] == 1
    assert not Path(first["video"]).exists()


@pytest.mark.slow
@pytest.mark.parametrize("stage", Stage)
def test_a_rerun_from_any_stage_gives_the_same_result_and_leaves_no_litter(driver, tmp_path, settings, stage):
    first = driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4), sound=noise_with(4, (BIRD_HZ, 0, 2))))
    ids = list(Clip.objects.get().sightings.values_list("pk", flat=True))
    second = rerun(driver, first, stage)
    assert [second[name] for name in ("status", "kept", "sightings")] == [
        "ready",
        first["kept"],
        first["sightings"],
    ]
    assert list(Clip.objects.get().sightings.values_list("pk", flat=True)) == ids
    keys = {
        Clip.objects.get().original_key,
        *(row.key for row in [*Output.objects.all(), *Evidence.objects.all()]),
        *Clip.objects.get().sightings.get(kind="seen").picture_keys,
    }
    files = {path for path in settings.MEDIA_ROOT.rglob("*.*") if path.suffix not in ("", ".lock")}
    assert files == {stored_path(key) for key in keys if key}


def test_a_clip_whose_original_is_gone_keeps_its_published_video(driver, tmp_path):
    report = driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    store.delete(Clip.objects.get().original_key)
    with pytest.raises(BadFootage):
        rerun(driver, report, Stage.GATE)
    assert driver.report(report["clip"])["video"] == report["video"]


def test_the_policy_refuses_pulled_and_outdated_clips(driver, tmp_path):
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    for change, undo in [
        ({"pulled_at": timezone.now()}, {"pulled_at": None}),
        ({"revision": 2}, {"revision": 1}),
    ]:
        assert policy.publishable().count() == 1
        Clip.objects.update(**change)
        assert not any(policy.published_key(Clip.objects.get().pk, kind) for kind in Output.Kind)
        Clip.objects.update(**undo)


def test_an_unexpected_ape_is_held_until_it_is_released(driver, tmp_path):
    report = driver.process(scene(tmp_path / "a.mp4", 4, (APE, 0, 4)))
    assert (report["held"], report["video"]) == (True, None)
    Clip.objects.update(approved_at=timezone.now())
    assert rerun(driver, report, Stage.SIGHT)["video"]


AWKWARD_READY = [
    *("ok.mp4", "bushnell.avi", "IMAG0001.AVI", "audio-first.mp4", "no-audio.mp4", "short-audio.mp4"),
    *("variable-rate.mp4", "rotated.mp4", "00001.MTS", "ten-bit.MOV", "time-and-gps.mp4"),
    "Föhre 鳥, it's [1]/-clip: 100%.MP4",
]


@pytest.fixture
def animals_everywhere(monkeypatch):
    animal = Detection(Subject.ANIMAL, 0.9, Box(0.2, 0.2, 0.6, 0.8))
    monkeypatch.setattr(fakes.Detector, "detect", lambda self, images, enlarged: [[animal] for _ in images])


@pytest.mark.long
@pytest.mark.usefixtures("animals_everywhere")
@pytest.mark.parametrize("name", AWKWARD_READY)
def test_awkward_files_come_out_whole_upright_and_true(driver, awkward, name):
    report = driver.process(awkward / name)
    picture, sound = ffprobe(report["video"])["streams"]
    assert report["kept"] == [[0, pytest.approx(6, abs=0.35)]]
    assert report["damage"] is None
    assert float(sound["duration"]) == pytest.approx(float(picture["duration"]), abs=0.03)
    assert (picture["pix_fmt"], picture["sample_aspect_ratio"]) == ("yuv420p", "1:1")
    assert (picture["width"], picture["height"]) == ((640, 272) if name == "00001.MTS" else (480, 270))
    difference = frames_of(report["video"])[3].astype(int) - frames_of(awkward / name)[1]
    assert np.abs(difference).mean() < 4


@pytest.mark.slow
@pytest.mark.usefixtures("animals_everywhere")
def test_awkward_files_that_cannot_be_whole_say_why(driver, awkward):
    truncated = driver.process(awkward / "truncated.avi")
    assert truncated["kept"] == [[0, pytest.approx(3.6, abs=0.15)]]
    assert "3.6 s of 6.0 s" in truncated["damage"]
    for name, status, words in [
        ("one-frame.mp4", "discarded", "Too short"),
        ("empty.AVI", "failed", "empty"),
        ("no-index.mp4", "failed", "no index"),
        ("playlist.mp4", "failed", "not a video"),
    ]:
        report = driver.process(awkward / name)
        assert (report["status"], words in report["reason"]) == (status, True), report
