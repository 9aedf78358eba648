"""A camera's way from packets to clips, with files in place of the network where that is not the point."""

import time
import uuid
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone

from clips.corrections import decisions
from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.corrections import Action
from clips.editing.spans import Span
from clips.errors import Outage
from clips.media import feeds
from clips.models import Clip, DiskSettings, Feed, Mask, MotionFrame
from clips.publishing import policy
from clips.sources.live import judging, motion_frames, recorder, still_animals, supervision
from clips.sources.live.processing import PieceProcessor
from clips.sources.live.spool import Spool
from clips.sources.live.supervision import CameraSupervisor
from tests.support.cameras import PASSWORD, USER, AxisMock, serving, stream
from tests.support.footage import (
    ANIMAL,
    BIRD_HZ,
    PERSON,
    frames_of,
    noise_with,
    patch,
    scene,
    shows,
    sound_of,
    stored_path,
    texture,
    tone_times,
    write_video,
)
from tests.support.home import free_port, wait_for
from tests.support.live import Rig


def published(clip):
    return stored_path(policy.published_key(clip.pk, "clip.mp4"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [["-c:a", "pcm_alaw"], ["-bf", 2, "-c:a", "aac"]], ids=["G.711", "reordered"]
)
def test_an_animal_becomes_a_clip_with_the_seconds_before_it(rig, driver, tmp_path, monkeypatch, options):
    sound = noise_with(80, (BIRD_HZ, 42, 43))
    video = stream(tmp_path / "a.mkv", 80, (ANIMAL, 40, 46), sound=sound, options=options)
    rig.record(video, monkeypatch)
    rig.settle()
    driver.drain()

    clip = Clip.objects.get()
    assert (clip.status, clip.time_source, clip.lead_in_s, clip.lead_out_s) == ("ready", "live", 16, 16)
    assert (rig.spool.pieces(), MotionFrame.objects.count(), rig.feed.visits) == ([], 0, 1)
    # Not one frame is lost or encoded again.
    original = frames_of(stored_path(clip.original_key))
    assert (original == frames_of(video)[160:760]).all()
    fox = shows(frames_of(published(clip)), ANIMAL)
    assert (fox.argmax(), fox.sum()) == (20, 60)
    assert tone_times(sound_of(published(clip)), BIRD_HZ)[0] == pytest.approx(4, abs=0.06)


def test_a_person_or_a_masked_animal_opens_no_visit(rig, tmp_path, monkeypatch):
    rig.feed.camera.masks.create(kind=Mask.Kind.IGNORE, left=0, top=0, right=0.5, bottom=1)
    rig.record(stream(tmp_path / "a.mkv", 30, (PERSON, 5, 10), (ANIMAL, 15, 20)), monkeypatch)
    rig.settle()
    assert (Clip.objects.count(), rig.spool.pieces(), rig.feed.checks > 3) == (0, [], True)


def test_the_buffer_around_a_person_holds_across_a_split(rig, driver, tmp_path, monkeypatch):
    driver.tune(longest_visit_s=20)
    rig.record(stream(tmp_path / "a.mkv", 40, (ANIMAL, 0, 40), (PERSON, 21, 22)), monkeypatch)
    rig.tend()
    motion_frames.check_waiting()
    # The first part is cut rightly before the second exists.
    rig.processor.step(rig.feed)
    driver.drain()
    first = Clip.objects.get()
    assert first.edit_list.kept == [(0, 17)]
    rig.settle()
    assert policy.published_key(first.pk, "clip.mp4"), "the second part's arrival took the first off the air"
    driver.drain()
    second = Clip.objects.first()
    assert (second.lead_in_s, second.edit_list.kept) == (16, [(22, 36)])
    assert not any(shows(frames_of(published(clip)), PERSON).any() for clip in (first, second))

    # One whom an operator marks counts on the other side too.
    decisions.decide(second, Action.PERSON, Span(14, 15), None)
    driver.drain()
    assert Clip.objects.get(pk=first.pk).edit_list.kept == [(0, 14)]


def test_a_visit_that_a_crash_left_open_is_closed_once(rig, driver, tmp_path, monkeypatch):
    rig.record(stream(tmp_path / "a.mkv", 15, (ANIMAL, 9, 15)), monkeypatch, crash=True)
    rig.tend()
    motion_frames.check_waiting()
    rig.processor.step(rig.feed)
    assert rig.spool.pieces()
    rig.spool.release()  # and again, after the commit
    rig.spool = Spool(rig.feed.pk)
    rig.processor = PieceProcessor(rig.feed, rig.spool)
    rig.settle()
    driver.drain()
    assert (shows(frames_of(published(Clip.objects.get())), ANIMAL).sum(), rig.spool.pieces()) == (60, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "limit"),
    [(motion_frames, "MOST_WAITING"), (judging, "MOST_UNWATCHED"), (judging, "LONGEST_WAIT")],
)
def test_under_overload_frames_are_dropped_and_counted_but_no_animal_is_lost(
    rig, driver, tmp_path, monkeypatch, module, limit
):
    monkeypatch.setattr(module, limit, 5 if module is motion_frames else 2)
    rig.record(stream(tmp_path / "a.mkv", 40, (ANIMAL, 1, 5), (PERSON, 24, 40)), monkeypatch)
    rig.tend()
    assert len({frame.piece for frame in MotionFrame.objects.all()}) <= 3
    assert MotionFrame.objects.order_by("pk").last().piece == 10
    rig.settle()
    driver.drain()
    assert rig.feed.dropped_frames > 0
    assert shows(frames_of(published(Clip.objects.get(status="ready"))), ANIMAL).sum() == 40


def test_the_detector_takes_cameras_in_turn_newest_first_and_then_gives_way(
    rig, area, tmp_path, monkeypatch, settings
):
    quiet = Rig(area, "Quiet")
    for camera, until_s in ((rig, 20), (quiet, 8)):
        camera.record(stream(tmp_path / "a.mkv", until_s, (PERSON, 1, until_s)), monkeypatch)
        camera.tend()
    order = []

    def look(frame):
        order.append((frame.feed.camera.name, frame.piece))
        time.sleep(0.5 * (len(order) == 4))
        return []

    monkeypatch.setattr(motion_frames, "_moving_animals", look)
    settings.SLICE_S = 0.5
    motion_frames.check_waiting()
    assert sorted(order[:2]) == [("Pond", 5), ("Quiet", 2)]
    assert (sorted(name for name, _ in order), MotionFrame.objects.filter(has_animal=None).exists()) == (
        ["Pond", "Pond", "Quiet", "Quiet"],
        True,
    )


@pytest.mark.parametrize(("keyframe_every_s", "seen_at_s"), [(1, [0, 1, 2, 3]), (2, None), (4, None)])
def test_a_visit_of_a_second_is_noticed_in_a_large_picture_at_a_constant_bitrate(
    rig, tmp_path, monkeypatch, keyframe_every_s, seen_at_s
):
    monkeypatch.setattr(feeds, "CHEAP_PIXELS_PER_S", 0)
    constant = ["-g", 10 * keyframe_every_s, "-b:v", "400k", "-maxrate", "400k", "-bufsize", "40k"]
    video = stream(tmp_path / "a.mkv", 12, (ANIMAL, 8.5, 9.5), options=[*constant, "-nal-hrd", "cbr"])
    rig.record(video, monkeypatch)
    calm = [
        at_s for at_s, _ in feeds.Viewer(0.25).frames(rig.spool.path(rig.spool.pieces()[1]), lambda: False)
    ]
    assert calm == seen_at_s if seen_at_s else len(calm) > 12
    rig.settle()
    assert Clip.objects.count() == 1


def test_while_much_is_moving_no_second_goes_unchecked(rig, tmp_path, monkeypatch):
    wind = write_video(
        tmp_path / "a.mkv", [texture((160, 96), seed=n) for n in range(120)], options=["-g", 20]
    )
    rig.record(wind, monkeypatch)
    rig.tend()
    assert MotionFrame.objects.filter(piece=3).count() >= 4


def with_a_still_animal(path, from_s, until_s):
    return scene(path, 100, (ANIMAL, from_s, until_s), fps=5, options=["-g", 10, "-sc_threshold", 0])


def test_a_visit_stays_open_while_its_animal_keeps_still(rig, driver, tmp_path, monkeypatch):
    rig.record(with_a_still_animal(tmp_path / "a.mkv", 10, 60), monkeypatch)
    rig.settle()
    driver.drain(skip=["render"])
    clip = Clip.objects.get()
    assert (spans.total(clip.edit_list.animals), clip.duration_s - clip.lead_out_s) == (
        pytest.approx(50, abs=1),
        72,
    )


@pytest.mark.slow
def test_what_never_stirs_again_does_not_keep_a_visit_open_for_ever(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(still_animals, "LONGEST_STILL_S", 20)
    rig.record(with_a_still_animal(tmp_path / "a.mkv", 10, 100), monkeypatch)
    rig.settle()
    assert rig.feed.last_piece_taken * 4 == 40  # it came at 10 s, and 10 s of quiet end a visit


def test_a_stump_with_something_moving_in_front_of_it_is_not_followed():
    view, animals = patch(texture((160, 96)), ANIMAL, 0.1, 0.3), still_animals.StillAnimals()
    animals.start_piece(view)
    assert not animals.are_in_view(4)
    animals.note_moving([Box(0.1, 0.3, 0.25, 0.55)], view)
    assert not animals.are_in_view(4)


def test_a_stream_is_joined_between_keyframes_that_are_far_apart(tmp_path):
    whole = stream(tmp_path / "whole.ts", 12, options=["-g", 40, "-muxrate", "800k"]).read_bytes()
    (tmp_path / "joined.ts").write_bytes(whole[len(whole) // 24 // 188 * 188 :])
    with serving(tmp_path) as address, feeds.connected(f"{address}/joined.ts", time.monotonic) as connection:
        assert connection.first_frame().width == 160


@pytest.fixture
def supervisor(transactional_db, area, monkeypatch):
    monkeypatch.setattr(supervision, "POLL_S", 0.05)
    monkeypatch.setattr(recorder, "RETRY_S", 0.025)
    supervisor = CameraSupervisor()
    yield supervisor
    supervisor.stop()


def until(supervisor, what, **facts):
    def holds():
        supervisor.step()
        motion_frames.check_waiting()
        return Feed.objects.filter(**facts).first()

    return wait_for(holds, what, 40)


@pytest.mark.slow
def test_an_http_camera_is_recorded_on_our_own_clock(supervisor, area, driver):
    with AxisMock() as camera:
        camera.mjpeg = [patch(texture((160, 96)), ANIMAL, 0.1 + n / 100, 0.3) for n in range(50)]
        address = f"{camera.address}/axis-cgi/mjpg/video.cgi"
        Feed.objects.create(camera=area.camera(), address=address, username=USER, password=PASSWORD)
        until(supervisor, "a visit", visits=1)
    driver.drain()
    clip = Clip.objects.get()
    assert (clip.status, clip.media.codec) == ("ready", "mjpeg")
    assert clip.duration_s > 3.5  # at ffmpeg's assumed 25 frames a second, it would be 2
    assert abs(clip.recorded_at - timezone.now()) < timedelta(minutes=1)


def test_a_frozen_picture_is_noticed(supervisor, area, monkeypatch):
    monkeypatch.setattr(supervision, "FROZEN_AFTER_S", 0.5)
    monkeypatch.setattr(recorder, "PIECE_S", 0.5)
    monkeypatch.setattr(recorder, "RETRY_S", 5)
    with AxisMock() as camera:
        camera.mjpeg = [texture((160, 96))] * 400
        address = f"{camera.address}/axis-cgi/mjpg/video.cgi"
        Feed.objects.create(camera=area.camera(), address=address, username=USER, password=PASSWORD)
        assert "exactly the same" in until(supervisor, "the verdict", state="frozen").detail
        camera.mjpeg = []


@pytest.mark.slow
def test_a_camera_whose_pieces_cannot_be_processed_is_down(supervisor, area, monkeypatch):
    monkeypatch.setattr(supervision, "LONGEST_STEP_S", 0.2)
    monkeypatch.setattr(PieceProcessor, "step", Mock(side_effect=Outage("The storage is away.")))
    with AxisMock() as camera:
        camera.mjpeg = [texture((160, 96))] * 400
        address = f"{camera.address}/axis-cgi/mjpg/video.cgi"
        Feed.objects.create(camera=area.camera(), address=address, username=USER, password=PASSWORD)
        assert (
            "not being looked at or stored. The storage is away."
            in until(supervisor, "it", state="down").detail
        )
        camera.mjpeg = []


def test_a_fault_is_named_and_the_password_is_not(supervisor, area, caplog):
    with AxisMock() as camera:
        feed = Feed.objects.create(camera=area.camera(), username=USER)
        for address, password, words in [
            (f"{camera.address}/axis-cgi/mjpg/video.cgi", "a wrong s3cret", "refuses the user name"),
            (f"{camera.address}/axis-cgi/param.cgi?action=list&pwd=s3cret", PASSWORD, "not lead to a video"),
            (f"rtsp://127.0.0.1:{free_port()}/?pwd=s3cret", PASSWORD, "Connection refused"),
        ]:
            Feed.objects.update(address=address, password=password)
            feed = until(supervisor, words, state="down", detail__contains=words)
            assert "s3cret" not in feed.detail + caplog.text
    assert "Connection refused" in caplog.text


def test_a_camera_has_one_machine_at_a_time(supervisor, area):
    later = timezone.now() + timedelta(minutes=1)
    feed = Feed.objects.create(
        camera=area.camera(), holder="another machine", lease=uuid.uuid4(), lease_until=later
    )
    supervisor.step()
    assert not supervisor.threads

    Feed.objects.update(lease_until=timezone.now())
    supervisor.step()
    (rival := CameraSupervisor()).step()
    assert (list(supervisor.threads), rival.threads) == ([feed.pk], {})

    Feed.objects.update(holder="another machine", lease=uuid.uuid4(), lease_until=later)
    wait_for(lambda: supervisor.step() or not supervisor.threads, "it to let go", 10)
    Spool(feed.pk).release()  # which raises if it is still locked


def test_recording_pauses_at_the_floor(supervisor, area):
    DiskSettings.objects.create(pk=1, floor_gb=100_000)
    Feed.objects.create(camera=area.camera(), address=f"rtsp://127.0.0.1:{free_port()}/")
    assert "too little free disk" in until(supervisor, "the pause", state="paused").detail
    DiskSettings.objects.all().delete()
    until(supervisor, "it to try again", state="down")
