"""`wildlife up` sending to a real RTMP server, judged on what the server received."""

import subprocess
import sys

import pytest

from tests.support.footage import ANIMAL, noise_with, scene
from tests.support.home import Home, wait_for
from tests.support.receiver import KEY, Receiver, assert_seamless, clip_hz, clips_heard


class Studio:
    def __init__(self, home, running, receiver):
        self.home, self.running, self.receiver = home, running, receiver

    def drop_in(self, number, seconds=6):
        sound = noise_with(seconds, (clip_hz(number), 0, seconds))
        scene(self.home.path / f"inbox/home/{number}.mp4", seconds, (ANIMAL, 0, seconds), sound=sound)

    def clip_id(self, number):
        return self.home.query("SELECT id FROM clips_clip WHERE name = ?", f"{number}.mp4")[0][0]

    def outcomes(self, number):
        sql = "SELECT outcome FROM streaming_airing a JOIN clips_clip c ON clip_id = c.id"
        sql += " WHERE name = ? ORDER BY a.id"
        return [outcome for (outcome,) in self.home.query(sql, f"{number}.mp4")]

    def wait_until(self, number, outcome):
        wait_for(lambda: self.outcomes(number)[-1:] == [outcome], f"clip {number} to be {outcome}")

    def wait_for_state(self, state):
        wait_for(lambda: self.home.query("SELECT state FROM streaming_destination") == [(state,)], state)

    def heard(self):
        return [clip for recording in self.receiver.recordings() for clip in clips_heard(recording)]

    def assert_aired_whole_once_after(self, number, *earlier):
        self.wait_until(number, "aired")
        assert self.outcomes(number) == [*earlier, "aired"]
        assert self.heard()[-1] == (number, pytest.approx(5.7, abs=0.3))


@pytest.fixture(scope="module")
def receiver(tmp_path_factory):
    with Receiver(tmp_path_factory.mktemp("channel") / "receiver") as receiver:
        yield receiver


@pytest.fixture(scope="module")
def studio(receiver):
    """Its tests run in order, and each numbers its clips on from the last one's."""
    home = Home.with_fakes(receiver.folder.with_name("home"))
    home.python("from streaming.models import Channel; Channel.change(switched_on=True)")
    (home.path / ".env").write_text(f"WILDLIFE_RTMP_URL={receiver.url}\n")
    with home.up() as running:
        studio = Studio(home, running, receiver)
        studio.wait_for_state("sending")
        yield studio
    written = [
        *(home.path / "logs").iterdir(),
        *home.path.glob("*.sqlite3*"),
    ]
    assert [path for path in written if KEY.encode() in path.read_bytes()] == []
    assert KEY not in running.output


@pytest.mark.slow
def test_standby_then_clips_then_standby_on_one_connection(studio):
    celery = [
        sys.executable,
        "-m",
        "celery",
        "--app",
        "wildlife_site",
        "worker",
        "-Q",
        "stream",
        "-P",
        "solo",
    ]
    with subprocess.Popen(celery, env=studio.home.env, stdout=subprocess.DEVNULL) as second_worker:
        try:
            for number in range(3):
                studio.drop_in(number)
            for number in range(3):
                studio.wait_until(number, "aired")
        finally:
            second_worker.kill()
    (recording,) = studio.receiver.recordings()
    assert_seamless(recording)
    assert sorted(clips_heard(recording)) == [(number, pytest.approx(5.7, abs=0.3)) for number in range(3)]
    assert "already publishing" not in (studio.receiver.folder / "error.log").read_text()
    assert len(studio.home.query("SELECT * FROM streaming_airing_sessions")) == 3


@pytest.mark.slow
@pytest.mark.long
def test_faults_lose_no_clip_and_mark_none_wrongly(studio):
    receiver, running = studio.receiver, studio.running

    def interrupt(number, fault):
        studio.drop_in(number)
        studio.wait_until(number, "playing")
        fault()

    interrupt(3, receiver.stop)
    studio.wait_for_state("down")
    receiver.start()
    studio.assert_aired_whole_once_after(3, "cut_off")

    interrupt(4, receiver.freeze)  # the buffers swallow the whole clip
    studio.wait_for_state("stalled")
    studio.wait_until(4, "cut_off")
    receiver.thaw()
    studio.assert_aired_whole_once_after(4, "cut_off")

    worker = running.service("stream@")
    interrupt(5, lambda: [child.kill() for child in worker.children()])
    studio.assert_aired_whole_once_after(5, "cut_off")

    interrupt(6, worker.kill)
    studio.assert_aired_whole_once_after(6, "cut_off")

    connections = len(receiver.recordings())
    interrupt(7, running.service("redis-server").kill)
    studio.assert_aired_whole_once_after(7)
    assert len(receiver.recordings()) == connections


@pytest.mark.long
def test_an_operator_pulls_skips_replays_stops_and_starts(studio):
    with studio.running.browser() as (browser, site):

        def post(path, **form):
            response = browser.post(
                f"{site}/admin/do/{path}", form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            )
            assert (response.status_code, KEY in response.text) == (200, False)

        studio.drop_in(8, seconds=20)
        studio.wait_until(8, "playing")
        post("clips", do="pull", clip=studio.clip_id(8))
        studio.wait_until(8, "pulled")

        studio.drop_in(9)
        studio.wait_until(9, "playing")
        post("control-channel", command="skip")
        studio.wait_until(9, "skipped")
        post("clips", do="play_next", clip=studio.clip_id(9))
        studio.assert_aired_whole_once_after(9, "skipped")
        assert sum(seconds for number, seconds in studio.heard() if number == 8) < 10
        assert "#EXTM3U" in browser.get(f"{site}/preview/live.m3u8").text

        post("control-channel", command="stop")
        studio.wait_for_state("idle")
        assert studio.running.service("stream@").children() == []
        studio.home.python(
            "from streaming.models import Channel; Channel.change(reruns=True, rerun_gap_min=0)"
        )
        post("control-channel", command="start")
        wait_for(lambda: studio.home.query("SELECT 1 FROM streaming_airing WHERE is_rerun"), "a rerun")
        assert studio.outcomes(8) == ["pulled"]
