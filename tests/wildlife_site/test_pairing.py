"""A database and its media know each other."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from clips.models import Clip
from clips.publishing import policy, pulls, reconciler
from clips.storage import root
from streaming.compilation import files
from streaming.compilation.orders import Order
from streaming.compilation.queries import withheld_compilations
from streaming.compilation.service import make_compilation
from streaming.models import Compilation
from tests.support.footage import ANIMAL, scene
from tests.support.home import Home
from wildlife_site.ops.backups import media_check
from wildlife_site.ops.models import MediaStorage

TAKE = """
from pathlib import Path
from clips.models import Area, Clip
from clips.publishing import pulls
from tests.support.driver import Driver
print(Driver(Area.objects.default()).process(Path({path!r}), {path!r})["clip"])
pulls.pull(Clip.objects.filter(pk={pull}))
"""


@pytest.mark.long
def test_an_emptied_database_is_refused_and_a_restore_publishes_and_overwrites_nothing(tmp_path):
    def take(seed, pull=0):
        path = scene(tmp_path / f"{seed}.mp4", 4, (ANIMAL, 0, 4), seed=seed)
        return int(home.python(TAKE.format(path=str(path), pull=pull)))

    home, database = Home.with_fakes(tmp_path / "home"), tmp_path / "home/wildlife.sqlite3"
    first = take(1)
    home.run("backup", "--output", tmp_path / "backup.zip")
    second = take(2, pull=first)
    (second_video,) = home.path.glob("media/clips/*/*/*/clip.mp4")

    for content, words in [(b"rubbish" * 1000, "is damaged"), (b"", "is empty or missing")]:
        database.write_bytes(content)
        (line,) = home.run("up", check=False).stderr.splitlines()
        assert (words in line, "wildlife restore" in line) == (True, True)

    home.run("restore", tmp_path / "backup.zip")
    assert home.query("SELECT id FROM clips_clip WHERE pulled_at IS NOT NULL") == [(first,)]
    withdrawn = home.path / "media/private" / second_video.relative_to(home.path / "media")
    assert (take(3) > second, second_video.exists(), withdrawn.exists()) == (True, False, True)


def test_another_installations_media_is_refused(driver, settings, tmp_path):
    driver.take(scene(tmp_path / "a.mp4", 1))
    media_check.require_our_storage()
    assert MediaStorage.objects.get().marker == (settings.MEDIA_ROOT / root.MARKER).read_text()
    MediaStorage.objects.update(marker="another")
    with pytest.raises(ImproperlyConfigured, match="different installations"):
        media_check.require_our_storage()

    MediaStorage.objects.all().delete()
    Clip.objects.update(original_key="originals/elsewhere.mp4")
    with pytest.raises(ImproperlyConfigured, match="different installations"):
        media_check.require_our_storage()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite's file can be copied back by hand")
def test_an_old_database_that_is_copied_back_catches_up_with_the_media(transactional_db, driver, tmp_path):
    def process(seed):
        return driver.process(scene(tmp_path / f"{seed}.mp4", 4, (ANIMAL, 0, 4), seed=seed), f"camera {seed}")

    pulled, kept = process(1), process(2)
    with closing(sqlite3.connect(":memory:")) as old:
        connection.connection.backup(old)
        later = process(3)
        pulls.pull(Clip.objects.filter(pk=pulled["clip"]))
        old.backup(connection.connection)

    assert (media_check.catch_up_with_storage(), media_check.catch_up_with_storage()) == (1, 0)
    assert [clip.pk for clip in policy.publishable()] == [kept["clip"]]
    assert (process(4)["clip"] > later["clip"], Path(later["video"]).exists()) == (True, True)


def test_a_compilation_that_the_database_has_forgotten_withholding_stays_withheld(
    driver, tmp_path, small_outputs, settings
):
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    make_compilation(Order(2, settings.COMPILATIONS_DIR / "week.mp4"))
    files.move(made := Compilation.objects.get(), is_public=False)
    (settings.MEDIA_ROOT / "private/compilations/70").mkdir()
    (settings.MEDIA_ROOT / "private/compilations/70/forgotten.mp4").touch()
    media_check.catch_up_with_storage()
    reconciler.catch_up()
    assert (list(withheld_compilations()), Path(made.output).exists()) == ([made], False)
    assert Compilation.objects.create(duration_s=1).pk > 70
