import gc
import os
import shutil
import subprocess
import traceback
from pathlib import Path

import cv2
import pytest
from django.core.cache import cache as django_cache
from django.db import connection
from hypothesis import settings as hypothesis_settings

from clips.inference import cache, choice
from clips.inference.catalogue import CATALOGUE
from clips.models import Area, Clip
from clips.storage import root
from species.naming import learning
from tests.support import encodes, fakes, once
from tests.support.console import signed_in
from tests.support.database import act_as_if_committing, note_storage_calls_in_transactions
from tests.support.driver import Driver
from tests.support.footage import ANIMAL, scene
from tests.support.google.server import Google
from tests.support.home import migrated_database
from tests.support.listeners import Hook
from tests.support.live import Rig
from tests.support.receiver import Receiver

SHARED = Path(__file__).resolve().parents[2] / "shared"

hypothesis_settings.register_profile(
    "seeded", derandomize=True, max_examples=100, deadline=None, database=None
)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--database-only", action="store_true", help="only the tests that use Django's database")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("--database-only"):
        items[:] = [item for item in items if "db" in item.fixturenames]
    for item in items:
        # One process runs all of a file, or all that share a running home, so that they share fixtures.
        group = "one_home" if item.path.parent.name == "one_home" else item.path.stem
        item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}.{group}"))
    yield
    # The longest start first, so that no process is left with one at the end.
    items.sort(
        key=lambda item: not {"system", "released"} & set(item.path.relative_to(config.rootpath).parts)
    )


@pytest.fixture(scope="session", autouse=True)
def spare_the_processor():
    """The tests' pictures are tiny, and other test processes are using the other cores."""
    cv2.setNumThreads(0)
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def share_made_files(tmp_path_factory, worker_id):
    base = tmp_path_factory.getbasetemp()
    once.folder = (base if worker_id == "master" else base.parent) / "made-once"
    once.folder.mkdir(exist_ok=True)


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    """On SQLite, each process starts with a copy of a database that has been migrated."""
    if is_copied := connection.vendor == "sqlite":
        shutil.copyfile(migrated_database(), connection.settings_dict["TEST"]["NAME"])
    return is_copied


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "footage").is_dir():
        pytest.skip("needs other people's footage and weights in ../shared, which cannot be shipped")
    return SHARED


@pytest.fixture(scope="session")
def awkward(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    subprocess.run(["bash", shared / "footage/make-awkward.sh", folder], check=True)
    return folder


@pytest.fixture
def real_model(settings):
    """Loads a model by its name in the catalogue, fetching it into the user's cache the first time."""

    def load(name):
        settings.MODELS_DIR = SHARED / "models"
        cache.prepare(CATALOGUE[name])
        return cache.load(CATALOGUE[name])

    return load


@pytest.fixture
def area(db, settings, tmp_path):
    """An area in an empty home whose models are fakes.

    The test is rolled back. One whose threads must see its rows also asks for `transactional_db`.
    """
    monkeypatch = pytest.MonkeyPatch()  # not the test's own, which it may undo
    if connection.in_atomic_block:
        act_as_if_committing(monkeypatch)
    in_transactions = note_storage_calls_in_transactions(monkeypatch)
    encodes.reuse(monkeypatch)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    settings.HOME = tmp_path / "home"
    for name in ("MEDIA_ROOT", "COMPILATIONS_DIR", "FILLER_DIR", "MODEL_CACHE", "PREVIEW_DIR"):
        setattr(settings, name, settings.HOME / name.lower())
        getattr(settings, name).mkdir(parents=True)
    (settings.HOME / "run").mkdir()
    django_cache.clear()
    root.create()
    fakes.install()
    yield Area.objects.create(name="Creek", time_zone="America/Chicago")
    choice._loaded.clear()
    learning._loaded.cache_clear()
    monkeypatch.undo()
    assert not in_transactions, "".join(traceback.format_list(in_transactions[0]))


@pytest.fixture
def receiver(tmp_path):
    with Receiver(tmp_path / "receiver") as receiver:
        yield receiver


@pytest.fixture
def driver(area):
    return Driver(area)


@pytest.fixture
def clip(driver, tmp_path):
    """Four seconds of an animal, published."""
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    return Clip.objects.get()


@pytest.fixture
def operator(area):
    return signed_in("olive", "Operators")


@pytest.fixture
def viewer(area):
    return signed_in("vera", "Viewers")


@pytest.fixture
def rig(area):
    rig = Rig(area)
    yield rig
    rig.spool.release()


@pytest.fixture
def hook():
    with Hook() as hook:
        yield hook


@pytest.fixture
def google(area, settings):
    with Google() as google:
        settings.GOOGLE_URL = google.url
        yield google


@pytest.fixture
def small_outputs(monkeypatch):
    """Highlights and compilations at a size that is quick to encode."""
    monkeypatch.setattr("highlights.files.WIDE", (320, 180))
    monkeypatch.setattr("highlights.files.TALL", (108, 192))
    monkeypatch.setattr("streaming.compilation.film.SIZE", (320, 180))
