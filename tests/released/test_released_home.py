"""A home that the released code has filled opens whole with today's."""

import json
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.footage import ANIMAL, PERSON, dated, frames_of, mask, scene, set_display_matrix
from tests.support.home import ROOT, Home
from tests.support.photos import photo

RELEASES = {"0.1": "c05c361", "0.2": "445666c"}
# Django's own bookkeeping, which migrations change.
NOT_OURS = ("sqlite_sequence", "django_migrations", "django_content_type", "auth_permission")
RENAMED_TABLES = {"ops_sharedstorage": "ops_mediastorage"}
RENAMED_COLUMNS = {
    "worker": "holder",
    "owner": "holder",
    "until": "lease_until",
    "videos": "files",
    "suspect_json": "false_person_json",
}
# The standby video is checked afresh.
DROPPED_COLUMNS = {"standby_checked", "standby_tries_left", "standby_offered", "standby_key"}


def run(script, home, code, **variables):
    command = [sys.executable, "-P", "-m", "wildlife_site.cli", "shell", "--no-imports", "-c"]
    command.append(f"import runpy; runpy.run_path({str(Path(__file__).with_name(script))!r})")
    env = home.env | {"PYTHONPATH": str(code), **variables}
    done = subprocess.run(command, env=env, cwd=home.path.parent, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return json.loads(done.stdout)


def comparable(row):
    """The witness's verdicts and the still animals change their form. test_questions.py checks the first."""
    if row.get("kind") == "Scan":
        row["data"] = json.loads(row["data"])
        for found in (found for check in row["data"]["checks"] for found in check["detections"]):
            for name in ("is_confirmed", "animal_by_witness", "witness"):
                found.pop(name, None)
    if {"stage", "step"} <= row.keys():
        del row["step"]  # a place in the list of stages, which has grown
    if row.get("rerun_gap_min") == 10:
        row["rerun_gap_min"] = None  # the old default becomes automatic
    for name in row.keys() & {"still_animals_json", "still_json"}:
        row["still_boxes"] = [
            each_row[1] if isinstance(each_row, list) else each_row["box"]
            for each_row in json.loads(row.pop(name))
        ]
    return row


def tables(home):
    with closing(sqlite3.connect(home.path / "wildlife.sqlite3")) as database:
        database.row_factory = sqlite3.Row
        names = [
            row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        return {
            name: [comparable(dict(row)) for row in database.execute(f"SELECT * FROM {name}")]
            for name in names
        }


def as_migrated_from_0_1(row):
    return {RENAMED_COLUMNS.get(name, name): row[name] for name in row.keys() - DROPPED_COLUMNS}


def missing_rows(before, after, as_migrated=as_migrated_from_0_1):
    return [
        (name, row)
        for name, rows in before.items()
        for row in rows
        if name not in NOT_OURS
        and not any(as_migrated(row).items() <= now.items() for now in after[RENAMED_TABLES.get(name, name)])
    ]


def released_code(version, tmp_path):
    archive = subprocess.run(["git", "archive", RELEASES[version]], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs the repository's history, back to {RELEASES[version]}")
    (folder := tmp_path / "released").mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


@pytest.fixture
def footage(tmp_path):
    folder = tmp_path / "footage"
    for seed, name in enumerate(["taught", "pulled", "mirrored", "in flight"]):
        scene(folder / name / f"{name}.mp4", 4, (ANIMAL, 0, 4), seed=seed)
    set_display_matrix(folder / "mirrored/mirrored.mp4", 1, 0, 0, -1)
    dated(scene(folder / "card/IMAG0001.mp4", 2, (PERSON, 0, 2)), 1e9)
    dated(scene(folder / "card/IMAG0002.mp4", 8, (ANIMAL, 0, 8)), 1e9 + 8)
    scene(folder / "renamed/renamed.mp4", 5)
    scene(folder / "standby.mp4", 2, seed=9)
    return folder


@pytest.mark.long
def test_a_home_from_0_1_is_all_there_and_what_that_got_wrong_is_mended(footage, tmp_path):
    home = Home(tmp_path / "home", XDG_CACHE_HOME=str(tmp_path / "cache"))
    made = run("fill_home_0_1.py", home, released_code("0.1", tmp_path), FOOTAGE=str(footage))
    before = tables(home)
    filled = ["clips_decision", "clips_mask", "species_embedding", "api_token", "streaming_broadcastcopy"]
    assert all(before[name] for name in filled)

    assert "Backed up" in home.run("audit").stderr
    assert missing_rows(before, tables(home)) == []
    home.run("restore", made["backup"])
    turned_off = {"ops_retentionrule", "clips_lease", "django_session"}
    # Nothing shows that an old Short is still the one in the backup, so it is made again.
    assert {name for name, _ in missing_rows(before, tables(home))} <= {*turned_off, "highlights_highlight"}

    found = run("use_home_0_1.py", home, ROOT, TOKEN=made["token"])
    clips = found["clips"]
    assert len(frames_of(home.path / "media" / found["standby"])) == len(frames_of(footage / "standby.mp4"))
    assert (found["statuses"], found["password"]) == ([200], True)
    assert {name: clip["video"] and clip["kept"] for name, clip in clips.items()} == {
        "taught.mp4": [[0, 4]],
        "pulled.mp4": None,
        "mirrored.mp4": [[0, 4]],
        "IMAG0001.mp4": None,
        "IMAG0002.mp4": [[4, 8]],
        "renamed.mp4": [[0, 1], [2, 5]],
        "in flight.mp4": [[0, 4]],
    }
    (first,) = (row for row in before["clips_clip"] if row["name"] == "IMAG0001.mp4")
    assert datetime.fromisoformat(clips["IMAG0001.mp4"]["recorded_at"]) == datetime.fromisoformat(
        first["recorded_at"] + "Z"
    )
    assert home.query("SELECT wipe, wipe_photos FROM clips_card") == [(1, 0)]
    # The lesson still names a clip that is examined again.
    assert [clips[name]["sightings"][0]["name"] for name in ("taught.mp4", "mirrored.mp4")] == ["Coyote"] * 2
    assert Path(clips["taught.mp4"]["highlights"][0], "horizontal.mp4").exists()
    rows, _ = mask(frames_of(clips["mirrored.mp4"]["video"])[0], ANIMAL).nonzero()
    assert (rows.min() / 96, found["blurs"]) == (
        pytest.approx(0.45, abs=0.03),
        [[0.75, 0, 1, 0.25], [0.75, 0.75, 1, 1]],
    )
    assert sorted(path.name for path in home.path.glob("compilations/*")) == ["kept.chapters.txt", "kept.mp4"]
    assert not list(home.path.glob(f"media/clips/*/{clips['pulled.mp4']['clip']}/*/*"))
    assert "Nothing is missing" in home.run("audit").stdout


@pytest.mark.long
def test_a_home_from_0_2_is_all_there_and_what_that_got_wrong_is_mended(tmp_path):
    folder = tmp_path / "footage"
    for at_s, name in enumerate(["wood/1.jpg", "wood/2.jpg", "lane/neighbour.jpg", "zipped.jpg"]):
        photo(folder / name, at_s, ANIMAL, seed=at_s)
    photo(folder / "later.jpg", 900, ANIMAL, serial="B2")
    with zipfile.ZipFile(card := folder / "card.zip", "w") as archive:
        archive.write(folder / "zipped.jpg", "For##t/zipped.jpg")
    card.write_bytes(card.read_bytes().replace(b"For##t", "Forêt".encode()))
    whole = scene(folder / "lake/whole.mkv", 12, (ANIMAL, 0, 12), options=["-g", "10"]).read_bytes()
    (folder / "lake/fragment.mkv").write_bytes(whole[: len(whole) * 3 // 4])

    home = Home(tmp_path / "home", XDG_CACHE_HOME=str(tmp_path / "cache"))
    made = run("fill_home_0_2.py", home, released_code("0.2", tmp_path), FOOTAGE=str(folder))
    before = tables(home)
    assert "Backed up" in home.run("audit").stderr
    # The mark of a person is linked to the name that it overruled.
    assert [(name, row["action"]) for name, row in missing_rows(before, tables(home), dict)] == [
        ("clips_decision", "person")
    ]
    assert run("use_home_0_2.py", home, ROOT, TOKEN=made["token"], FOOTAGE=str(folder)) == {
        "published": {
            "1.jpg": ["wood", 1],
            "later.jpg": ["wood", 1],
            "zipped.jpg": ["For├¬t", 0],
            "whole.mkv": ["lake", 0],
        },
        "zip": "For├¬t",
        "corrected": "2025-12-01T12:00:00-06:00",
        "visits_by_the_neighbour": 0,
        "locked": 1,
        "statuses": [200],
    }
    home.run("restore", made["backup"])
    assert home.query("SELECT count(*) FROM clips_clip") == [(len(before["clips_clip"]),)]


@pytest.mark.long
def test_work_that_0_2_had_yet_to_do_is_still_to_be_done(tmp_path):
    home = Home(tmp_path / "home", XDG_CACHE_HOME=str(tmp_path / "cache"))
    run("order_work_0_2.py", home, released_code("0.2", tmp_path))
    home.run("audit")
    assert home.query("SELECT id, kind, state, error, arguments FROM clips_job ORDER BY id") == [
        (7, "compilation", "pending", "", '{"title": "June"}'),
        (8, "compilation", "failed", "No room.", '{"title": "July"}'),
        (42, "fresh_start", "pending", "", '{"erases_footage": false}'),  # 41 was a finished one's number
    ]
