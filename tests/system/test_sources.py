"""Real RTSP feeds and a really full disk, with real workers. The models are fakes, to keep it quick."""

import shutil

import pytest

from tests.support.cameras import PASSWORD, USER, RtspServer, stream
from tests.support.footage import ANIMAL, BIRD_HZ, PERSON, frames_of, noise_with, scene, shows
from tests.support.home import Home, can_mount, fill, wait_for

MB = 10**6


@pytest.mark.long
@pytest.mark.skipif(
    not RtspServer.is_installed(), reason="needs GStreamer's RTSP server: run scripts/test --slow"
)
def test_two_rtsp_cameras_through_a_cut_and_a_crash(tmp_path):
    sound = {"sound": noise_with(120, (BIRD_HZ, 9, 10)), "options": ["-c:a", "pcm_mulaw", "-ar", 8000]}
    fox = stream(tmp_path / "fox-with-sound.mkv", 120, (ANIMAL, 8, 13), **sound)
    person = stream(tmp_path / "person.mkv", 120, (PERSON, 3, 12))
    home = Home.with_fakes(tmp_path / "home")

    def feeds(columns, where="1"):
        return home.query(f"SELECT {columns} FROM clips_feed WHERE {where} ORDER BY id")

    with RtspServer(fox, person) as server, home.up() as running:
        with running.browser() as (session, site):
            for file in (fox, person):
                form = {"area": 1, "name": file.stem, "stream": server.address(file), "enabled": "on"}
                form |= {
                    "username": USER,
                    "secret": PASSWORD,
                    "csrfmiddlewaretoken": session.cookies["csrftoken"],
                }
                assert "Live cameras" in session.post(f"{site}/admin/clips/feed/add/", form).text
            wait_for(lambda: feeds("id", "state = 'visit' AND pieces >= 5"), "the fox's visit")
            assert session.get(f"{site}/originals/live/2.jpg").content.startswith(b"\xff\xd8")
        commands = " ".join(
            word for child in running.children() if child.is_running() for word in child.cmdline()
        )

        # The visit is still open.
        running.service("watch").kill()
        server.stop()
        wait_for(lambda: feeds("state") == [("down",)] * 2, "both to be down")
        wait_for(lambda: home.query("SELECT 1 FROM clips_clip WHERE status = 'ready'"), "the fox's clip")
        ((key,),) = home.query("SELECT key FROM clips_output WHERE kind = 'clip.mp4'")
        seen = shows(frames_of(home.path / "media" / key), ANIMAL)
        assert (seen.argmax(), seen.sum()) == pytest.approx((20, 50), abs=2)
        assert home.query("SELECT camera_id, json_extract(media_json, '$.audio_stream') FROM clips_clip") == [
            (feeds("camera_id")[0][0], 1)
        ]

        server.start()
        wait_for(lambda: len(feeds("id", "state = 'watching' AND frames_per_s > 5")) == 2, "both to resume")
    logs = "".join(path.read_text() for path in (home.path / "logs").iterdir())
    assert "Connection refused" in logs
    assert "s3cret" not in logs + commands + running.output


@pytest.mark.long
@pytest.mark.skipif(not can_mount(), reason="needs user namespaces, to make a small file system")
def test_a_small_disk_that_fills_up_loses_nothing_and_work_resumes(tmp_path):
    home = Home.with_fakes(tmp_path / "home")

    def drop_in(seed):
        return scene(home.path / f"inbox/home/{seed}.mp4", 6, (ANIMAL, 0, 6), seed=seed, sound=noise_with(6))

    with home.small_disk("30m") as disk, home.up() as running, running.browser() as (session, site):
        (trap := home.path / "traps/plan").touch()
        drop_in(1)
        wait_for(trap.with_suffix(".caught").exists, "the first clip's plan")
        fill(disk)
        assert shutil.disk_usage(disk).free == 0
        trap.unlink()
        second = drop_in(2)

        wait_for(
            lambda: home.query("SELECT 1 FROM clips_stagerun WHERE error = 'The disk is full.'"),
            "work to wait",
        )
        wait_for(
            lambda: home.query("SELECT 1 FROM clips_arrival WHERE reason LIKE '%disk%'"), "intake to wait"
        )
        assert (second.exists(), "new footage is waiting" in session.get(site).text) == (True, True)

        (disk / "other-files").unlink()
        wait_for(lambda: home.query("SELECT status FROM clips_clip") == [("ready",)] * 2, "both clips")
        for (key,) in home.query("SELECT key FROM clips_output WHERE kind = 'clip.mp4'"):
            assert shows(frames_of(disk / key), ANIMAL).sum() == 60
        wait_for(lambda: not home.query("SELECT 1 FROM clips_clip WHERE tidied_run < run"), "tidying")
        home.run("audit")
