"""Real models in real workers."""

import csv
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import signal

from clips.editing import spans
from clips.editing.spans import Span
from clips.inference import samples
from tests.support.footage import RATE, frames_of, sound_of, write_video
from tests.support.home import ROOT, Home


@pytest.fixture(scope="module")
def home(shared, tmp_path_factory):
    home = Home.migrated(
        tmp_path_factory.mktemp("real") / "home",
        WILDLIFE_MODELS_DIR=str(shared / "models"),
        PYTHONPATH=str(ROOT),
    )
    home.python("from tests.support import fakes; fakes.spare_encodes()")
    return home


@pytest.mark.long
def test_the_demo(tmp_path):
    with Home(tmp_path / "home", WILDLIFE_DOWNLOADS="hub").up("--demo") as running:
        running.wait_for_output("The demo is done.")
    assert "The demo uses made-up footage instead." in running.output
    assert f"http://127.0.0.1:{running.port}/admin/demo/" in running.output
    assert not (tmp_path / "home").exists()
    assert re.search(r"cat-person-cat.mp4: ready.* around people.* Seen: Domestic Cat", running.output)
    assert re.search(r"cat-and-a-voice.mp4: ready.* Replaced [3-8]", running.output)
    assert "empty-lawn.mp4: discarded. No animal" in running.output

    assert re.search(r"burst-2.jpg: ready.* Seen: Domestic Cat", running.output)
    assert "neighbour.jpg: discarded" in running.output

    demo = tmp_path / "home-demo"
    (film,) = demo.glob("compilations/*.mp4")
    assert len(frames_of(film)) > 15 * 30
    assert "Domestic Cat" in (demo / "report.html").read_text()
    ((key,),) = Home(demo).query(
        "SELECT key FROM clips_output WHERE kind = 'clip.mp4' ORDER BY clip_id DESC LIMIT 1"
    )
    frames = frames_of(demo / "media" / key).astype(int)
    assert len(frames) == pytest.approx(100, abs=10)
    assert np.abs(frames - frames[0]).mean(axis=(1, 2, 3)).max() < 3  # the cat, and never the person


@pytest.mark.long
def test_the_sample_videos(shared, home, tmp_path):
    folder = shared / "footage/video"
    wanted = ["fox-night.mp4", "small-cat-night.mp4", "squirrel.mp4", "blue-tit-feeder.mp4"]
    unwanted = ["empty-wind-2.AVI", "person-door.mkv"]  # benchmarks/gate runs them all
    for number, name in enumerate(wanted + unwanted):  # a camera each, or they would count as adjoining
        (tmp_path / str(number)).mkdir()
        shutil.copy(folder / name, tmp_path / str(number))
    reports = home.process(tmp_path)
    labels = {
        row["file"]: row["animal_s"]
        for row in csv.DictReader((folder / "manifest.csv").read_text().splitlines())
    }
    for name in wanted:
        labelled = Span(*map(float, labels[name].split("-")))
        kept = [Span(*span) for span in reports[name]["kept"]]
        assert spans.total(spans.clip_to(labelled, kept)) >= 0.95 * labelled.length, reports[name]
    assert {name: reports[name]["status"] for name in unwanted} == dict.fromkeys(unwanted, "discarded")


@pytest.mark.long
def test_a_vertical_highlight_follows_the_fox(shared, home):
    """Judged without the detector: the fox is the bright thing that differs from the empty scene."""
    original = shared / "footage/video/fox-night.mp4"
    home.process(original)
    home.python("""
from clips.editing.spans import Span
from clips.models import Clip
from highlights import by_hand
clip = Clip.objects.get(name="fox-night.mp4")
by_hand.pick(clip, Span(0, 48))
""")
    report = home.process(original)["fox-night.mp4"]
    (folder,) = report["highlights"]
    assert share_in_window(original, report["kept"], Path(folder, "vertical.mp4")) >= 0.95


def place_of(window, frame):
    """Its left edge and its width in the frame. It is wider, with bars, while the fox is too long for it."""
    matches = []
    for width in range(81, 193, 6):
        middle = cv2.resize(window, (width, width * 16 // 9))[width * 8 // 9 - 30 :][:50]
        likeness = cv2.matchTemplate(frame[34:100], middle, cv2.TM_CCOEFF_NORMED).max(axis=0)
        matches.append((likeness.max(), likeness.argmax(), width))
    return max(matches)[1:]


def share_in_window(original, kept, vertical):
    wide, tall = frames_of(original, (192, 144))[..., 0], frames_of(vertical, (81, 144))[..., 0]
    background, inside = np.median(wide[::10], axis=0).clip(0, np.percentile(wide[::10], 30, axis=0)), []
    wide = np.concatenate([wide[round(start * 24) : round(end * 24)] for start, end in kept])
    for number, window in enumerate(tall):
        frame = wide[min(round(number * 24 / 30), len(wide) - 1)]
        left, width = place_of(window, frame)
        fox = cv2.erode(((frame > 170) & (frame > background + 40)).astype(np.uint8), np.ones((5, 5)))
        if fox.sum() > 40:
            inside.append(left <= np.nonzero(fox)[1].mean() <= left + width)
    assert len(inside) > 0.8 * len(tall)
    print(f"The fox's centre is in the window in {np.mean(inside):.1%} of {len(inside)} frames.")
    return np.mean(inside)


@pytest.mark.long
def test_a_fifth_of_a_second_of_a_person_beside_a_squirrel(shared, home, tmp_path):
    frames = frames_of(shared / "footage/video/squirrel.mp4", (640, 360))[:225].copy()
    frames[196:201, 60:300, 380:620] = cv2.resize(samples.person(), (240, 240))
    (report,) = home.process(write_video(tmp_path / "brief.mp4", frames, fps=25)).values()
    assert report["kept"] == [[0, 3.84]]
    corner = frames_of(report["video"], (640, 360))[:, 60:300, 380:620].astype(int)
    assert np.abs(corner - frames[0, 60:300, 380:620]).mean(axis=(1, 2, 3)).max() < 15


@pytest.mark.long
def test_a_sleeve_between_cattle_and_speech_under_rain_are_in_no_output(shared, home, tmp_path):
    """DETR calls this sleeve an animal, and no model hears a voice so far under the rain."""
    cattle, sleeve = (
        cv2.resize(
            cv2.imread(shared / f"footage/keepers/CA-01_000{name}.jpg", cv2.IMREAD_COLOR_RGB), (512, 384)
        )
        for name in (8230, 6950)
    )
    rain = sound_of(shared / "footage/audio/ambience-rain.flac")[: 12 * RATE]
    speech = sound_of(shared / "footage/audio/speech-male-3.flac")
    speech *= rain.std() / speech.std() / 10
    rain[: len(speech)] += speech
    path = write_video(tmp_path / "keeper.mp4", [cattle] * 55 + [sleeve] + [cattle] * 4, fps=5, sound=rain)
    (report,) = home.process(path, "--camera", "ranch").values()
    assert report["kept"] == [[0, 7]]
    assert report["sightings"][0]["name"] in ("Cattle", "Hoofed Animal")
    frames = frames_of(report["video"]).astype(int)
    assert np.abs(frames - frames[0]).mean(axis=(1, 2, 3)).max() < 3
    published = sound_of(report["video"])[: len(speech)]
    assert abs(published @ speech / (speech @ speech)) < 0.2
    assert published.std() == pytest.approx(sound_of(path)[: len(speech)].std(), rel=0.15)


@pytest.mark.long
def test_speech_is_gone_from_the_output_and_the_robin_is_captioned_in_cut_time(shared, home, tmp_path):
    audio = shared / "footage/audio"
    sound = sound_of(audio / "birds-soundscape-2.flac")
    speech, robin = sound_of(audio / "speech-male-3.flac"), sound_of(audio / "bird-european-robin.ogg")
    speech *= sound.std() / speech.std()
    sound[8 * RATE : 8 * RATE + len(speech)] += speech
    sound[21 * RATE : 21 * RATE + len(robin)] += robin * 0.5
    still = frames_of(shared / "footage/video/squirrel.mp4", (640, 360))[0]
    frames = [cv2.resize(samples.person(), (640, 360))] * 10 + [still] * 290
    (report,) = home.process(write_video(tmp_path / "talk.mp4", frames, sound=sound)).values()

    assert report["kept"] == [[5, 30]]
    published = sound_of(report["video"])
    for start in range(0, len(speech) - RATE, RATE):
        second = speech[start : start + RATE]
        if second.std() > speech.std() / 2:
            assert np.abs(signal.correlate(published, second, "valid")).max() / np.sum(second**2) < 0.3
    times = re.findall(
        r"00:00:(\d\d),\d+ --> 00:00:(\d\d),\d+\n(?:.+\n)*?♪ European Robin", Path(report["srt"]).read_text()
    )
    assert ("16", "19") in times


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout(tmp_path, source):
    """The dependencies are borrowed from this environment; the project is not."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--quiet"]
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "--python", python, "install", "--no-deps", requirement], check=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    home = Home(tmp_path / "home")
    home.program = python.with_name("wildlife")
    assert home.python("import clips; print(clips.__file__)").startswith(str(packages))
    cat = write_video(tmp_path / "cat.mp4", [samples.cat()[:, :450]] * 40)
    assert home.process(cat)["cat.mp4"]["sightings"][0]["name"] == "Domestic Cat"
    with home.up() as running, running.browser() as (browser, site):
        page = browser.get(f"{site}/admin/library/1/").text
        assert "<video" in page
        assert all(browser.get(f"{site}/admin/help/{name}").ok for name in ("", "pictures/home.webp"))
        assert all(browser.get(site + url).ok for url in re.findall(r'(?:href|src)="(/static/[^"]+)"', page))
