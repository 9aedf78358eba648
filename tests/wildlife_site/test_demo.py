"""The demo's real photos, and the page that it ends on."""

import csv
import functools
import hashlib
import http.server
import re
import shutil
import threading

import pytest
from django.urls import reverse

from clips.models import Area
from tests.support.footage import ANIMAL, PERSON, scene
from tests.support.photos import photo
from wildlife_site.ops.processing import demo_photos


@pytest.fixture
def source(tmp_path, settings):
    """A folder that is served as the photos' source."""
    (folder := tmp_path / "source").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        settings.DEMO_PHOTOS_URL = f"http://127.0.0.1:{server.server_port}"
        yield folder
        server.shutdown()


def test_a_photo_is_taken_only_with_its_hash_and_only_once(source, tmp_path, monkeypatch, settings):
    monkeypatch.setattr(demo_photos, "LIST", tmp_path / "list.csv")
    demo_photos.LIST.write_text(
        f"name,source_path,sha256\nPond/a.jpg,1.jpg,{hashlib.sha256(b'fox').hexdigest()}"
    )
    with pytest.raises(demo_photos.NotFetched, match="could not be downloaded"):
        demo_photos.fetch(tmp_path)
    (source / "1.jpg").write_bytes(b"a sign-in page")
    with pytest.raises(demo_photos.NotFetched, match="hash"):
        demo_photos.fetch(tmp_path)
    assert not (tmp_path / "Pond/a.jpg").exists()

    (source / "1.jpg").write_bytes(b"fox")
    assert [path.read_bytes() for path in demo_photos.fetch(tmp_path)] == [b"fox"]
    settings.DEMO_PHOTOS_URL = ""
    assert demo_photos.fetch(tmp_path) == [tmp_path / "Pond/a.jpg"]


def test_on_a_closed_network_no_photo_is_asked_for(tmp_path):
    with pytest.raises(demo_photos.NotFetched, match="WILDLIFE_DOWNLOADS=hub"):
        demo_photos.fetch(tmp_path)


def test_the_pinned_hashes_are_those_of_the_real_photos(shared, source, tmp_path):
    folder, pinned = shared / "footage/caltech", demo_photos.LIST.read_text()
    (source / "data/verification").mkdir(parents=True)
    for row in csv.DictReader((folder / "manifest.csv").read_text().splitlines()):
        if row["source_path"] in pinned:
            shutil.copy(folder / row["file"], source / row["source_path"])
    assert len(demo_photos.fetch(tmp_path)) == len(pinned.splitlines()) - 1


def test_the_page_says_what_was_kept_what_was_cut_and_why(driver, operator, viewer, settings, tmp_path):
    assert operator.get(reverse("demo")).status_code == 404
    settings.DEMO = True
    driver.process(scene(tmp_path / "fox.mp4", 12, (ANIMAL, 0, 12), (PERSON, 10, 12)), camera="Pond")
    driver.process(photo(tmp_path / "walker.jpg", 0, PERSON), camera="Gate")
    driver.process(photo(tmp_path / "wind.jpg", 0), camera="Hedge")
    driver.take(photo(tmp_path / "later.jpg", 0, ANIMAL), camera="Wood")

    page = operator.get(reverse("demo")).text
    sections = dict(re.findall(r'<section id="([\w-]+)">(.*?)</section>', page, re.DOTALL))
    assert "Kept 6 s of 12 s. Cut 4 s: just before or after a person. Cut 2 s: a person" in sections["kept"]
    assert "walker.jpg" in sections["cut-for-people"]
    assert "No animal was found." in sections["left-out"]
    assert "later.jpg" in sections["still-to-be-looked-at"]
    assert "Caltech" not in page
    Area.objects.update(name=demo_photos.AREA["name"])
    assert "Caltech Camera Traps" in operator.get(reverse("demo")).text
    assert viewer.get(reverse("demo")).status_code == 403
