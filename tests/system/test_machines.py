"""Separate homes that share only PostgreSQL, Redis and S3. The models are fakes."""

import re
import time
from contextlib import ExitStack

import pytest
import requests

from tests.support.footage import ANIMAL, PERSON, drop_into, frames_of, noise_with, scene, shows
from tests.support.home import IS_AT_REST, Home, wait_for
from tests.support.receiver import KEY, assert_seamless, clip_hz, clips_heard
from tests.support.servers import PASSWORD, Link, shared_services

pytestmark = pytest.mark.slow


@pytest.fixture
def services():
    with shared_services() as services:
        yield services


def humming(path, number, seconds=4, *others):
    return scene(
        path, seconds, (ANIMAL, 0, seconds), *others, sound=noise_with(seconds, (clip_hz(number), 0, seconds))
    )


@pytest.mark.long
def test_one_takes_it_in_a_second_gates_it_and_a_third_airs_it(services, receiver, tmp_path):
    query, variables = services.postgres.query, services.variables | {"WILDLIFE_RTMP_URL": receiver.url}
    server, gpu, first, second = (
        Home.with_fakes(tmp_path / name, **variables) for name in ("server", "gpu", "first", "second")
    )
    server.python(
        "from streaming.models import Channel; Channel.change(switched_on=True, reruns=True, rerun_gap_min=0)"
    )

    def heard():
        return [number for recording in receiver.recordings() for number, _ in clips_heard(recording)]

    def holder():
        return query("SELECT holder FROM clips_lease WHERE name = 'stream'")

    def plays_on(what):
        before = len(heard())
        wait_for(lambda: time.sleep(1) or len(heard()) >= before + 2, f"clips to air without {what}", 40)

    with ExitStack() as stack:
        link = stack.enter_context(Link(services.postgres.port))
        second.env["WILDLIFE_DATABASE_URL"] = services.postgres.url_through(link.port)
        running = stack.enter_context(server.up("--role", "web,sources", "--role", "cpu"))
        streaming = stack.enter_context(first.up("--role", "stream"))
        session, site = stack.enter_context(running.browser())
        drop_into(server.path / "inbox/home", humming(tmp_path / "0.mp4", 0, 10, (PERSON, 9, 10)), 0)
        for number in (1, 2, 3, 4):
            drop_into(server.path / "inbox/home", humming(tmp_path / f"{number}.mp4", number), number)
        wait_for(lambda: len(query("SELECT 1 FROM clips_stagerun WHERE state = 'done'")) == 5, "the intake")
        ready = requests.get(f"{site}/readyz")
        assert (ready.status_code, [name for name, is_ready in ready.json().items() if not is_ready]) == (
            503,
            ["gpu"],
        )

        with gpu.up("--role", "gpu"):
            wait_for(
                lambda: len(query(f"SELECT 1 FROM clips_clip WHERE status = 'ready' AND {IS_AT_REST}")) == 5,
                "the clips",
            )
            assert requests.get(f"{site}/readyz").ok
        workers = dict(query("SELECT stage, holder FROM clips_stagerun"))
        assert len({workers["intake"], workers["gate"], holder()[0][0]}) == 3
        wait_for(lambda: not query("SELECT 1 FROM clips_clip WHERE aired_at IS NULL"), "every clip to air")
        (tmp_path / "published.mp4").write_bytes(session.get(f"{site}/media/1/clip.mp4").content)
        frames = frames_of(tmp_path / "published.mp4")
        assert (len(frames), shows(frames, PERSON).any()) == (50, False)
        wait_for(lambda: b"#EXTM3U" in session.get(f"{site}/preview/live.m3u8").content, "the preview")
        assert not list(tmp_path.glob("*/media/originals"))

        for page in ("broker", f"worker/cpu@{workers['intake']}"):
            wait_for(lambda page=page: session.get(f"{site}/flower/{page}").ok, "Flower")
            assert not re.search(f"{PASSWORD}|{KEY}", session.get(f"{site}/flower/{page}").text)

        stack.enter_context(second.up("--role", "stream"))
        for away in (services.s3, services.postgres):
            away.stop()
            plays_on(away)
            assert (requests.get(f"{site}/healthz").ok, requests.get(f"{site}/readyz?queues=").ok) == (
                True,
                False,
            )
            away.start()
            wait_for(lambda: requests.get(f"{site}/readyz?queues=cpu,stream").ok, "all to be well")
            time.sleep(3)
        (recording,) = receiver.recordings()
        assert_seamless(recording)

        before, processes = holder(), [streaming.process, *streaming.children()]
        for process in processes:
            process.kill()
        wait_for(
            lambda: len(receiver.recordings()) == 2 and holder() != before, "the second to take over", 30
        )
        plays_on("the first")

        # Cut off alone, it cannot know of a pull, so it keeps to the standby loop.
        link.stop()
        time.sleep(14)
        before = heard()
        time.sleep(6)
        assert (heard(), len(receiver.recordings())) == (before, 2)
        link.start()
        plays_on("a partition")
    assert server.run("audit").returncode == 0
    assert [path for path in tmp_path.glob("*/logs/*") if PASSWORD in path.read_text()] == []


@pytest.mark.long
def test_a_home_is_moved_backed_up_and_restored(services, tmp_path):
    home, query = Home.with_fakes(tmp_path / "home"), services.postgres.query
    report = home.process(humming(tmp_path / "fox.mp4", 0))["fox.mp4"]
    home.run("render_file", "--duration=1s")
    before = home.run("export", "--format=csv", "--output=-").stdout
    move = [
        "move",
        "--database",
        services.postgres.url,
        "--redis",
        services.redis.url,
        "--storage",
        services.s3.url,
    ]

    services.s3.stop()
    refused = home.run(*move, check=False)
    assert ("not answering" in refused.stderr, PASSWORD in refused.stderr, (home.path / ".env").exists()) == (
        True,
        False,
        False,
    )
    services.s3.start()
    assert "checked every one" in home.run(*move).stdout
    for folder in ("media", "compilations"):
        (home.path / folder).rename(tmp_path / f"old-{folder}")
    assert (home.run("audit").returncode, home.run("export", "--format=csv", "--output=-").stdout) == (
        0,
        before,
    )

    joiner = Home(tmp_path / "joiner", WILDLIFE_DATABASE_URL=services.postgres.url)
    assert "Set WILDLIFE_STORAGE_URL" in joiner.run("audit", check=False).stderr
    joiner.env["WILDLIFE_STORAGE_URL"] = f"{services.s3.url}-mistyped"
    assert "right bucket" in joiner.run("audit", check=False).stderr

    query("INSERT INTO ops_retentionrule (kind, days) VALUES ('originals', 1)")
    home.run("backup", "--output", tmp_path / "backup.zip")
    with home.up() as running, running.browser() as (session, site):
        assert (
            session.get(f"{site}/media/compilations/1.mp4").content
            == next(tmp_path.glob("old-compilations/*.mp4")).read_bytes()
        )
        later = home.process(humming(tmp_path / "later.mp4", 1))["later.mp4"]
        assert (later["clip"], later["video"][:14]) == (report["clip"] + 1, "s3://wildlife/")
        assert "already running" in home.run("restore", tmp_path / "backup.zip", check=False).stderr
    query("UPDATE clips_clip SET pulled_at = now()")
    home.run("restore", tmp_path / "backup.zip")
    assert query("SELECT name, pulled_at IS NOT NULL FROM clips_clip") == [("fox.mp4", True)]
    assert (query("SELECT * FROM ops_retentionrule"), query("SELECT nextval('clips_clip_id_seq') > 2")) == (
        [],
        [(True,)],
    )
