import json
import re
import socket

import psutil
import pytest

from tests.support.footage import ANIMAL, frames_of, scene
from tests.support.home import Home, alive, wait_for


@pytest.fixture
def home(tmp_path):
    # Too long for a socket's path, and awkward in a shell, a URL and a configuration file.
    return Home.with_fakes(tmp_path / ("it's 100% ; #mine " + "x" * 80))


@pytest.mark.long
def test_up_starts_everything_and_stops_everything(home, tmp_path):
    fox = scene(tmp_path / "card/fox.mp4", 4, (ANIMAL, 0, 4))
    before = fox.read_bytes()
    with home.up(tmp_path / "card") as running, running.browser() as (browser, site):
        password, page = running.password, browser.get(f"{site}/admin/system/")
        assert "Fake detector" in page.text
        assert browser.get(site + re.search(r'href="(/static/[^"]+)"', page.text)[1]).ok
        wait_for(lambda: browser.get(f"{site}/flower/").ok, "Flower")
        assert "DEBUG" not in browser.get(f"{site}/nowhere").text

        running.wait_for_output("fox.mp4: ready.")
        assert "already running" in home.run("up", check=False).stderr
        again = home.process(fox, scene(tmp_path / "other.mp4", 4, seed=1))  # on the running services
        assert [report["status"] for report in again.values()] == ["duplicate", "discarded"]
        children = running.children()
        assert running.stop() == 0
    assert len(children) >= 8
    assert alive(children) == []
    assert fox.read_bytes() == before
    assert not any(password in log.read_text() for log in (home.path / "logs").iterdir())

    with home.up() as running:
        assert "changepassword" in running.output
        children = running.children()
        running.process.kill()
        wait_for(lambda: not alive(children), "the children of a killed `up` to end", 30)


@pytest.mark.slow
def test_a_taken_port_is_said(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = home.run("up", "--port", taken.getsockname()[1], check=False)
    assert (done.returncode, "already in use" in done.stderr) == (1, True)


@pytest.mark.slow
def test_process_does_all_it_can_and_exits_1_for_the_rest(home, tmp_path):
    home.env["WILDLIFE_PACE"] = "6000"  # every stage that can goes in slices
    fox = scene(tmp_path / "card/a.mp4", 20, (ANIMAL, 0, 20))
    (tmp_path / "card/b.AVI").touch()
    (tmp_path / "card/c.mp4").write_bytes(fox.read_bytes())
    (tmp_path / "card/d.JPG").touch()
    done = home.run(
        "process", "card", "missing.mp4", "--area", "Moor", "--camera", "Gate", "--json", check=False
    )
    reports = json.loads(done.stdout)
    assert done.returncode == 1
    assert [(report["source"], report["status"]) for report in reports] == [
        ("card/a.mp4", "ready"),
        ("card/b.AVI", "failed"),
        ("card/c.mp4", "duplicate"),
        ("card/d.JPG", "failed"),
        ("missing.mp4", "failed"),
    ]
    assert len(frames_of(reports[0]["video"])) == 200
    assert home.query("SELECT name FROM clips_camera") == [("Gate",)]
    assert len(list((tmp_path / "card").iterdir())) == 4
    assert not [
        process
        for process in psutil.process_iter(["cmdline"])
        if str(home.path) in " ".join(process.info["cmdline"] or ())
    ]
