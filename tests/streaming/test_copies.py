from itertools import product
from unittest.mock import Mock

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

from clips.corrections import areas
from clips.detection import scans
from clips.errors import Outage
from clips.media import broadcast
from clips.media.pcm import Pcm
from clips.models import Area, Camera, Clip, Event, StageRun
from clips.models.stages import Priority, Stage
from clips.pipeline import dispatch
from clips.pipeline.runner import perform
from clips.pipeline.stage_list import STEP_OF
from clips.publishing import policy
from clips.storage import store
from species.models import Sighting
from streaming.broadcast import copies
from streaming.broadcast.frames import read_frames
from streaming.models import BroadcastCopy, Channel, Destination
from streaming.sound.loudness import gain_db
from streaming.standby import loop, own_video
from tests.support.footage import (
    ANIMAL,
    APE,
    BIRD_HZ,
    PERSON,
    VOICE_HZ,
    ffprobe,
    frames_of,
    noise_with,
    scene,
    shows,
    sound_of,
    stored_path,
    tone_times,
)
from tests.support.programme import add_clip
from wildlife_site.ops.disk import audit
from wildlife_site.ops.tasks import STAGES


@pytest.fixture(autouse=True)
def _channel_on(area):
    Channel.change(switched_on=True)


def frames_in(copy):
    return list(read_frames(copy.picture_keys, copy.sound_key, Channel.load().profile))


def checked_standby(driver, path):
    Channel.change(standby_video=str(path))
    own_video.follow_setting()
    driver.drain()
    own_video.follow_setting()
    assert not Clip.with_standby.filter(is_standby=True).exists()
    return Channel.load()


@pytest.mark.long
def test_every_shape_of_source_and_standby_gives_the_same_headers(driver, tmp_path):
    sources = {
        "portrait.mp4": {"size": (96, 160), "fps": 25},
        "four-by-three.avi": {"size": (128, 96), "options": ["-c:v", "mjpeg", "-pix_fmt", "yuvj422p"]},
        "wide-pixels.mts": {"options": ["-vf", "setsar=4/3"], "sound": noise_with(4), "fps": 30000 / 1001},
    }
    for name, how in sources.items():
        driver.process(scene(tmp_path / name, 4, (ANIMAL, 0, 4), **how))
    channel = checked_standby(driver, tmp_path / "portrait.mp4")
    standbys = [loop.load(Channel(height=360, video_kbps=3000)), loop.load(channel)]
    assert len(standbys[1].frames) == 120
    assert (
        {copy.headers for copy in BroadcastCopy.objects.all()}
        == {standby.headers.hex() for standby in standbys}
        == {channel.headers}
    )
    assert [len(frames_in(copy)) for copy in BroadcastCopy.objects.all()] == [120] * 3


def test_the_default_profile(driver, tmp_path):
    Channel.change(height=1080, video_kbps=None)
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    picture = ffprobe(stored_path(BroadcastCopy.objects.get().picture_keys[0]))["streams"][0]
    assert (picture["width"], picture["height"], picture["r_frame_rate"], picture["has_b_frames"]) == (
        1920,
        1080,
        "30/1",
        0,
    )
    padder = broadcast.Padder(Channel.load().profile)
    sent = sum(len(padder.pad(frame.picture)) for frame in frames_in(BroadcastCopy.objects.get()))
    assert (int(picture["bit_rate"]) < 2e6, 8 * sent / 4) == (True, pytest.approx(6e6, rel=0.05))


def test_copies_are_made_only_once_someone_would_see_them(driver, tmp_path, viewer):
    Channel.change(watched_until=None)
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    copies.remake_outdated()
    driver.drain()
    assert not BroadcastCopy.objects.exists()
    viewer.get(reverse("preview_file", args=["live.m3u8"]))
    copies.remake_outdated()
    driver.drain()
    assert len(frames_in(BroadcastCopy.objects.get())) == 120


def test_on_going_on_air_a_short_clips_copy_is_made_first_and_before_any_highlight(area):
    long, *short = clips = [add_clip(area.camera(), length_s=length_s) for length_s in (300, 7, 20, 7, 7)]
    add_clip(area.camera(), seen={"is_clear": False}, aired_at=timezone.now())
    BroadcastCopy.objects.all().delete()
    for clip, stage in product(clips, Stage):
        state = "pending" if stage == Stage.HIGHLIGHTS else "done"
        clip.stage_runs.create(
            run=0, stage=stage, step=STEP_OF[stage], state=state, priority=Priority.BACKLOG
        )
    Destination.objects.create(name="Here", url="rtmp://127.0.0.1/x")
    copies.remake_outdated()
    waiting = StageRun.objects.unfinished().order_by("priority", "pk")
    first = [(clip.pk, Stage.BROADCAST, Priority.URGENT) for clip in (short[0], long, *short[1:3])]
    assert list(waiting.values_list("clip", "stage", "priority")[:4]) == first
    assert [(row.stage, row.priority) for row in waiting[4:]] == [(Stage.HIGHLIGHTS, Priority.BACKLOG)] * 5


@pytest.mark.long
def test_a_long_clip_is_made_in_parts_with_fades_only_at_its_ends(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "PART_S", 4)
    driver.tune(keep_after_s=9)
    driver.process(scene(tmp_path / "a.mp4", 10, (ANIMAL, 0, 6), sound=noise_with(10, (BIRD_HZ, 8.5, 8.9))))
    copy = BroadcastCopy.objects.get()
    pictures = np.concatenate([frames_of(stored_path(key), (640, 360)) for key in copy.picture_keys])
    light = pictures.mean(axis=(1, 2, 3))
    assert (len(copy.picture_keys), len(pictures)) == (3, 300)
    assert max(light[0], light[-1]) < 5
    assert light[16:-17].min() > 0.9 * light[100]
    assert np.flatnonzero(shows(pictures, ANIMAL))[-1] == 179
    has_name = pictures[:, 240:, :200].min(axis=3).max(axis=(1, 2)) > 225
    assert has_name[[20, 119, 120, 170]].all()

    frames = frames_in(copy)
    assert [number for number, frame in enumerate(frames) if frame.is_keyframe] == list(range(0, 300, 60))
    assert tone_times(np.concatenate([frame.sound[:, 0] for frame in frames]), BIRD_HZ)[0] == pytest.approx(
        8.5, abs=0.021
    )


def test_a_copy_is_remade_only_when_its_captions_or_the_profile_change(driver, area, tmp_path):
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))

    def is_remade(change):
        before = BroadcastCopy.objects.get()
        change()
        copies.remake_outdated()
        driver.drain()
        assert BroadcastCopy.objects.get().frames
        return BroadcastCopy.objects.get().keys != before.keys and not any(map(store.exists, before.keys))

    def rename():
        dispatch.start(Clip.objects.get(), dispatch.NAMING)

    assert not is_remade(rename)
    area.species_list = "Red Fox"
    areas.save(area)
    assert is_remade(rename)
    assert is_remade(lambda: Channel.change(name="Hazel Copse"))
    assert is_remade(lambda: Channel.change(burn_captions=False))
    assert is_remade(lambda: Channel.change(frame_rate=25))
    assert is_remade(lambda: Channel.change(headers="00"))  # as after an upgrade of x264
    assert not is_remade(lambda: None)


def test_a_failed_copy_leaves_the_clip_ready_and_is_not_tried_for_ever(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(broadcast, "encode_frames", lambda *arguments, **options: 1 / 0)
    report = driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    assert (report["status"], bool(report["video"])) == ("ready", True)
    assert "Preparing for the channel failed" in report["reason"]
    copies.remake_outdated()
    assert Clip.objects.get().stage_runs.filter(stage=Stage.BROADCAST).count() == 1


@pytest.mark.parametrize(
    ("hiss", "calls", "expected_db"),
    [(0.3, 0, -19), (0.01, 0, 0), (0.0003, 0.01, 12), (0.0016, 0.01, 6), (0.0003, 0.05, 1.7)],
    ids=["loud", "hiss alone", "quiet and clean", "up to the hiss", "up to the target"],
)
def test_loudness_is_evened_without_lifting_hiss(tmp_path, hiss, calls, expected_db):
    sound = noise_with(20, level=hiss) + noise_with(20, (BIRD_HZ, 4, 8), level=0) * calls / 0.2
    pcm = Pcm.silence(tmp_path / "sound.pcm")
    pcm.add(0, sound[:, None])
    assert gain_db(pcm) == pytest.approx(expected_db, abs=0.3)


def test_an_own_standby_video_is_checked_like_any_clip(driver, tmp_path):
    path = scene(tmp_path / "card.mp4", 8, (PERSON, 5, 5.2))
    channel = checked_standby(driver, path)
    assert (channel.standby_key, channel.standby_note) == ("", "It is not used. It shows a person at 5 s.")

    scene(path, 8, (ANIMAL, 2, 3), sound=noise_with(8, (VOICE_HZ, 1, 2)))
    video = stored_path(checked_standby(driver, path).standby_key)
    assert (len(frames_of(video)), tone_times(sound_of(video), VOICE_HZ)) == (80, [])
    assert not any(model._base_manager.exists() for model in (Clip, Camera, Sighting, Event))
    assert [file.key for folder in store.FOLDERS for file in store.listing(folder)] == [
        Channel.load().standby_key
    ]


def test_a_standby_video_is_no_part_of_the_library_while_it_is_checked(driver, operator, tmp_path):
    path = scene(tmp_path / "card.mp4", 4, (ANIMAL, 0, 4))
    Channel.change(standby_video=str(path))
    own_video.follow_setting()
    report = driver.process(path)
    assert [clip.pk for clip in policy.publishable()] == [report["clip"]]
    assert (Area.objects.count(), Camera.objects.count()) == (1, 1)
    assert all("Standby " not in operator.get(reverse(page)).text for page in ("home", "library", "cameras"))
    assert checked_standby(driver, path).standby_key
    assert not list(audit.findings(hashes=True))


def test_only_the_start_of_a_long_standby_video_is_examined_and_shown(driver, tmp_path):
    path = scene(tmp_path / "long.mp4", 300, (PERSON, 200, 210), fps=2)
    Channel.change(standby_video=str(path))
    own_video.follow_setting()
    driver.drain()
    assert max(check.source_s for check in scans.scan_of(Clip.with_standby.get()).checks) <= 124
    video = stored_path(checked_standby(driver, path).standby_key)
    assert float(ffprobe(video)["format"]["duration"]) == pytest.approx(120, abs=0.1)


@pytest.mark.parametrize(("content", "words"), [(None, "is missing"), (b"no video", "not a video")])
def test_a_standby_file_that_cannot_be_used_says_why(driver, tmp_path, content, words):
    if content:
        (tmp_path / "card.mp4").write_bytes(content)
    channel = checked_standby(driver, tmp_path / "card.mp4")
    assert (channel.standby_key, Event.objects.count()) == ("", 0)
    assert words in channel.standby_note


def test_a_standby_check_waits_out_a_full_disk_and_refuses_an_ape(driver, tmp_path, monkeypatch):
    path = scene(tmp_path / "card.mp4", 4, (APE, 0, 4))
    Channel.change(standby_video=str(path))
    own_video.follow_setting()
    first = StageRun.objects.first()
    with monkeypatch.context() as patched:
        patched.setattr("clips.stages.intake.probe", Mock(side_effect=Outage("The disk is full.")))
        for _ in range(5):
            perform(first.pk, STAGES[Stage.INTAKE])
            own_video.follow_setting()
    assert Channel.load().standby_note == own_video.UNCHECKED
    channel = checked_standby(driver, path)
    assert (channel.standby_key, "ape" in channel.standby_note) == ("", True)


def test_a_copy_that_is_dropped_while_it_is_read_plays_to_its_end(driver, tmp_path):
    clip_id = driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))["clip"]
    copy = BroadcastCopy.objects.get()
    frames = read_frames(copy.picture_keys, copy.sound_key, Channel.load().profile)
    next(frames)
    copies.discard(clip_id)
    assert len(list(frames)) == 119
