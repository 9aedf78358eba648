"""A restore puts the records back, and never makes anything more public or more deletable."""

import shutil
import uuid
import zipfile
from contextlib import contextmanager
from datetime import time

import pytest
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.urls import reverse
from django.utils import timezone

from clips.corrections import cameras, decisions, masks, moves
from clips.corrections.timeline import claims_in
from clips.editing.boxes import Box
from clips.media.recording_time import TimeSource
from clips.models import Area, Camera, Card, Clip, Decision, Feed, Mask, Rerun
from clips.publishing import holds, policy, pulls
from clips.storage import root, store
from species.sightings import never_aired
from tests.support.console import act, catch_up, signed_in
from tests.support.database import built_once, put_back, rows
from tests.support.footage import ANIMAL, PERSON, scene
from tests.support.home import Home
from tests.support.photos import photo
from wildlife_site.delivery.models import Broker, Webhook
from wildlife_site.ops.backups import preserved_state, restored_media
from wildlife_site.ops.backups.safeguards import site
from wildlife_site.ops.models import MediaStorage
from wildlife_site.ops.supervisor import startup
from wildlife_site.web.access import is_viewer


@pytest.fixture
def fox(driver, tmp_path):
    built_once(driver.area, lambda: driver.process(scene(tmp_path / "0.mp4", 4, (ANIMAL, 0, 4)), "0"))
    return Clip.objects.get()


FILL = """
from pathlib import Path
from clips.models import Area, Clip
from clips.publishing import pulls
from streaming.models import Channel
from tests.support.driver import Driver
Channel.change(switched_on=True)
for path in sorted(Path({folder!r}).glob("*.mp4")):
    Driver(Area.objects.default()).process(path, path.stem)
pulls.pull(Clip.objects.filter(name="1.mp4"))
"""
LATER = """
from pathlib import Path
from clips.corrections import decisions, masks
from clips.editing.boxes import Box
from clips.editing.spans import Span
from clips.models import Area, Clip
from tests.support.driver import Driver
from wildlife_site.ops.backups.safeguards import site
Driver(Area.objects.default()).process(Path({video!r}))
decisions.decide(clip := Clip.objects.get(name="0.mp4"), "person", Span(1, 2), None)
masks.redraw(clip.camera, [], [("blur", Box(0, 0, 0.5, 0.5))])
site.save()
"""


@pytest.fixture(scope="module")
def backed_up(tmp_path_factory):
    """A machine that has since gone, whose media had its own drive. Of its two foxes, one is pulled."""
    folder = tmp_path_factory.mktemp("old")
    for seed in (0, 1):
        scene(folder / f"{seed}.mp4", 4, (ANIMAL, 0, 4), seed=seed)
    home = Home.with_fakes(folder / "home", WILDLIFE_MEDIA_ROOT=str(folder / "drive"))
    (home.path / ".env").write_text(f"WILDLIFE_MEDIA_ROOT={folder}/drive\nWILDLIFE_CACHE_GB=3\n")
    home.python(FILL.format(folder=str(folder)))
    (folder / "disk").mkdir()
    home.run("backup", "--media", "--output", folder / "disk")
    shutil.copy(next(folder.glob("disk/*/*.zip")), folder / "records.zip")
    (folder / "drive").rename(folder / "old media")
    return folder


@pytest.mark.long
@pytest.mark.parametrize("media", ["in the backup", "copied before", "copied after"])
def test_a_restore_into_a_new_home_gives_a_clean_audit(backed_up, tmp_path, media):
    def copy_by_hand():
        for name in ("originals", "clips", "private"):
            shutil.copytree(backed_up / "old media" / name, home.path / "media" / name)

    home = Home(tmp_path / "new")
    if media == "copied before":
        copy_by_hand()
    elif media == "in the backup":
        home.run("migrate")  # set-up leaves an empty database, which knows nothing of what has been pulled
    said = home.run("restore", backed_up / ("disk" if media == "in the backup" else "records.zip")).stdout
    assert ("No record was found" in said) == (media != "copied before")
    assert ("has no media" in said) == (media == "copied after")
    if media == "copied after":
        copy_by_hand()
    assert "Nothing is missing" in home.run("audit").stdout
    assert home.query("SELECT name FROM clips_clip WHERE pulled_at IS NULL") == [("0.mp4",)]
    assert len(list(home.path.glob("media/clips/**/clip.mp4"))) == 1
    assert (home.path / ".env").read_text() == "WILDLIFE_CACHE_GB=3\n"
    assert "secret-key" in zipfile.ZipFile(backed_up / "records.zip").namelist()


@pytest.mark.slow
def test_a_restore_does_not_republish_a_clip_that_was_cut_for_a_person_since(backed_up, tmp_path):
    home = Home(tmp_path / "home")
    home.run("restore", backed_up / "disk")
    shutil.rmtree(next(home.path.glob("media/clips/*/1")))  # as when all of it is cut
    (home.path / "wildlife.sqlite3").write_bytes(b"damaged" * 1000)
    assert (
        "now taken down, as their video is withdrawn or missing: 1."
        in home.run("restore", backed_up / "disk").stdout
    )
    assert home.query("SELECT name FROM clips_clip WHERE pulled_at IS NULL") == []
    assert [
        path for folder in ("clips", "highlights") for path in home.path.glob(f"media/{folder}/**/*.mp4")
    ] == []
    assert "Nothing is missing" in home.run("audit").stdout


@pytest.mark.long
@pytest.mark.parametrize("database", ["damaged", "sound"])
def test_the_restore_command_keeps_later_safeguards_and_hides_later_clips(backed_up, tmp_path, database):
    home = Home.with_fakes(tmp_path / "home")
    home.run("restore", backed_up / "disk")
    home.python(LATER.format(video=str(scene(tmp_path / "later.mp4", 4, (ANIMAL, 0, 4), seed=2))))
    if database == "damaged":
        (home.path / "wildlife.sqlite3").write_bytes(b"damaged" * 1000)
    home.run("restore", backed_up / "records.zip")
    assert home.query('SELECT kind, "right" FROM clips_mask') == [("blur", 0.5)]
    assert home.query("SELECT action FROM clips_decision") == [("person",)]
    assert home.query("SELECT unknown_originals FROM ops_restore") == [(1,)]
    assert list(home.path.glob("media/clips/**/*.*")) == []
    assert len(list(home.path.glob("media/private/clips/**/clip.mp4"))) == 3


@pytest.fixture(params=["sound", "lost"])
def restored(request, area):
    """What happens within it comes after the backup. Then the database is sound, or is lost."""

    if connection.vendor != "sqlite":
        pytest.skip("it copies rows as SQLite gives them")

    @contextmanager
    def restored():
        startup._compare_with_media()
        backup = rows()
        yield
        site.save()
        preserved = preserved_state.read() if request.param == "sound" else preserved_state.PreservedState()
        put_back(backup)
        preserved_state.apply(preserved)
        if request.param == "lost":
            restored_media.compare_if_due()

    return restored


def test_what_was_decided_about_a_clip_outlasts_a_restore(restored, driver, operator, tmp_path):
    def build():
        for seed in range(4):
            driver.process(scene(tmp_path / f"{seed}.mp4", 4, (ANIMAL, 0, 4), seed=seed), str(seed))
        overruled = driver.process(scene(tmp_path / "p.mp4", 4, (ANIMAL, 0, 4), (PERSON, 0, 4)))["clip"]
        decisions.overrule(clip := Clip.objects.get(pk=overruled), claims_in(clip).values(), None)
        driver.drain()

    built_once(driver.area, build)
    marked, pulled, locked, named, _ = Clip.objects.order_by("pk")
    with restored():
        act(operator, "edit_span", marked.pk, do="person", start=1, end=2)
        act(operator, "act_on_clips", do="pull", clip=pulled.pk)
        act(operator, "act_on_clips", do="lock", clip=locked.pk)
        Area.objects.update(never_aired="Bobcat")
        act(operator, "judge_sightings", do="rename", name="Bobcat", sighting=named.sightings.get().pk)
        act(operator, "undo_decisions", decision=Decision.objects.get(action="no_person").pk)
    assert Clip.objects.get(locked_at__isnull=False) == locked
    assert pulled.as_queryset().get().pulled_at
    pulls.restore(Clip.objects.exclude(pk=pulled.pk))  # which must bring no person back
    catch_up(driver)
    assert (set(policy.publishable()), named in never_aired.airable()) == ({locked, named}, False)


@pytest.mark.parametrize("marked", [1, 2])
def test_a_photo_that_is_taken_in_again_finds_its_safeguards(restored, driver, operator, tmp_path, marked):
    paths = [photo(tmp_path / f"{number}.jpg", number, ANIMAL, seed=number) for number in (1, 2)]
    with restored():
        (clip,) = {driver.process(path)["clip"] for path in paths}
        act(operator, "edit_photo", clip, do="person", number=marked, of=2)
    assert [driver.process(path)["status"] for path in paths[::-1]] == ["discarded"] * 2


def test_users_cards_and_settings_stay_as_tight_as_they_were_made(restored, area, operator, viewer):
    demoted, deleted = signed_in("dora", "Operators"), signed_in("dan", "Operators")
    Card.objects.create(name="SD", marker=uuid.uuid4(), capacity=1, camera=area.camera(), wipe=True)
    Webhook.objects.create(name="Old friend")
    Area.objects.update(new_cards="wipe", never_aired="Owl", overrides={"person_buffer_s": 9})
    with restored():
        User.objects.filter(username="vera").update(is_active=False)
        User.objects.filter(username="olive").update(password=make_password("a new password"))
        demoted.user.groups.clear(), deleted.user.delete(), Webhook.objects.all().delete()
        Card.objects.update(wipe=False)
        Area.objects.update(new_cards="", never_aired="Bobcat", overrides={"hold_for_approval": True})
        masks.redraw(Area.objects.create(name="Farm").camera("Barn"), [], [("blur", Box(0, 0, 0.2, 0.2))])
    assert operator.get(reverse("home")).status_code == 302
    assert {user.username for user in User.objects.filter(is_active=True) if is_viewer(user)} == {"olive"}
    assert User.objects.get(username="olive").check_password("a new password")
    assert (Card.objects.get().wipe, Webhook.objects.get().enabled) == (False, False)
    area.refresh_from_db()
    assert (area.new_cards, area.never_aired) == ("", "Owl\nBobcat")
    assert area.overrides == {"person_buffer_s": 9, "hold_for_approval": True}
    assert Mask.objects.get().camera.area.name == "Farm"

    operator.force_login(User.objects.get(username="olive"))
    home = operator.get(reverse("home")).text
    assert ("A backup was put back" in home, "vera stays shut out" in home) == (True, True)
    act(operator, "note_restore_checked")
    assert "A backup was put back" not in operator.get(reverse("home")).text


def test_a_clip_that_was_moved_or_rescued_is_not_aired_or_deleted(restored, fox, driver, operator, tmp_path):
    moved, missed = fox, driver.process(scene(tmp_path / "missed.mp4", 4))["clip"]
    with restored():
        moves.move(moved.as_queryset(), Area.objects.create(name="Den", never_aired="Fox").camera())
        act(operator, "edit_span", missed, do="name", name="Coyote", start=0, end=4)
    assert (Clip.objects.get(pulled_at__isnull=False), Clip.objects.get(locked_at__isnull=False).pk) == (
        moved,
        missed,
    )


def test_a_new_home_overwrites_no_other_installations_safeguards(area, operator, settings):
    startup._compare_with_media()
    backup, ours = rows(), site.stored()
    User.objects.all().delete(), MediaStorage.objects.all().delete(), root.create("a new home's")
    startup._compare_with_media()
    assert site.stored().access.users == {}
    put_back(backup)
    assert site.stored() == ours


def test_a_form_that_is_sent_writes_its_safeguards_down_at_once(area, operator):
    startup._compare_with_media()
    act(operator, "save_masks", area.camera().pk, before="[]", masks='[["blur", [0, 0, 0.5, 0.5]]]')
    assert site.stored().areas.areas[0].cameras[0].hidden.blurred == (Box(0, 0, 0.5, 0.5),)


def test_a_new_homes_users_shut_out_none_of_the_backups(area, operator):
    with transaction.atomic():
        User.objects.all().delete(), signed_in("admin")
        preserved = preserved_state.read()
        transaction.set_rollback(True)
    preserved_state.apply(preserved)
    assert User.objects.get().is_active


def test_blurs_and_crops_outlast_a_restore_on_cameras_that_are_renamed_merged_or_new(fox, area):
    def draw(name, kind, box):
        Mask.objects.create(camera=area.camera(name), kind=kind, **box._asdict())

    window, path, middle = Box(0, 0, 0.2, 0.2), Box(0.8, 0, 1, 1), Box(0.1, 0.1, 0.9, 0.9)
    cameras.rename(fox.camera, "Gate")
    for name in ("Pond", "Oak", "Old oak"):
        area.camera(name)
    draw("Gate", "blur", path)
    with transaction.atomic():  # all that happens after the backup
        Area.objects.update(name="Renamed")
        masks.redraw(area.camera("Gate"), [("blur", path)], [("blur", window)])
        cameras.rename(area.camera("Gate"), "Lane")
        cameras.merge(area.camera("Old oak"), area.camera("Oak"))
        draw("Oak", "blur", path)
        cameras.rename(area.camera("cam1"), "Ford")
        draw("Ford", "crop", middle)
        preserved = preserved_state.read()
        transaction.set_rollback(True)

    Rerun.objects.all().delete()
    assert policy.publishable().exists()
    preserved_state.apply(preserved)
    assert {camera.name: masks.drawn_on(camera) for camera in area.cameras.all()} == {
        "Gate": [("blur", path), ("blur", window)],
        "Oak": [("blur", path)],
        "Old oak": [("blur", path)],
        "Ford": [("crop", middle)],
        "Pond": [],
    }
    assert [area.camera(folder).name for folder in ("Lane", "cam1")] == ["Gate", "Ford"]
    assert not policy.publishable().exists()  # until it has been blurred


def test_a_blur_finds_its_camera_by_a_clip_when_every_name_has_changed(fox):
    camera, window = fox.camera, Box(0, 0, 0.2, 0.2)
    with transaction.atomic():
        Area.objects.update(name="Renamed", inbox="elsewhere")
        Camera.objects.update(name="Lane")
        masks.redraw(camera, [], [("blur", window)])
        preserved = preserved_state.read()
        transaction.set_rollback(True)
    preserved_state.apply(preserved)
    assert masks.drawn_on(camera) == [("blur", window)]
    assert camera.area.camera("Lane") == camera


def test_a_clip_that_was_moved_since_keeps_its_masks_to_itself(fox):
    camera = fox.camera
    with transaction.atomic():
        moves.move(Clip.objects.all(), barn := Area.objects.create(name="Farm").camera("Barn"))
        masks.redraw(barn, [], [("crop", Box(0.3, 0.3, 0.6, 0.6))])
        preserved = preserved_state.read()
        transaction.set_rollback(True)
    preserved_state.apply(preserved)
    assert (masks.drawn_on(camera), Clip.objects.get().masks.crop) == ([], Box(0.3, 0.3, 0.6, 0.6))


def test_cut_aways_and_the_clips_that_they_hold_outlast_a_restore(restored, fox, area, operator):
    fox.as_queryset().update(time_source=TimeSource.LIVE, recorded_at=timezone.now())
    resumed, moved = (Feed.objects.create(camera=own) for own in (fox.camera, area.camera("Gate")))
    with restored():
        act(operator, "cut_away", resumed.pk), act(operator, "resume_camera", resumed.pk)
        Feed.objects.filter(pk=moved.pk).update(camera=Area.objects.create(name="Wood").camera("Oak"))
        act(operator, "cut_away", moved.pk)
    in_force = [list(feed.camera.cut_aways.values_list("resumed_at", flat=True)) for feed in (resumed, moved)]
    assert [[at is None for at in own] for own in in_force] == [[False], [True]]
    assert (Clip.objects.get().held_reason, list(policy.publishable())) == (holds.CUT_AWAY, [])


def test_a_camera_stays_on_air_only_if_nothing_has_changed(restored, area, tmp_path):
    changes = {
        "Same": {},
        "Off": {"airs": "off"},
        "Quiet": {"airs_sound": False},
        "Mornings": {"airs_from": time(6), "airs_until": time(9)},
        "Elsewhere": {"address": "rtsp://127.0.0.1:9/other"},
    }
    for name in changes:
        Feed.objects.create(camera=area.camera(name), address="rtsp://127.0.0.1:9/unused", airs="idle")
    Broker.objects.create(name="Home", may_resume=True)
    with restored():
        for name, change in changes.items():
            Feed.objects.filter(camera__name=name).update(**change)
        cameras.rename(area.camera("Same"), "Renamed")
        Broker.objects.update(may_resume=False)
        (piece := tmp_path / "piece.mkv").write_bytes(b"unchecked")
        store.put("on-air/1/piece.mkv", piece)
    restored_media.compare_if_due()
    assert list(Feed.objects.values_list("airs", "airs_sound", "airs_from")) == [
        ("idle", True, None),
        ("off", True, None),
        ("off", False, None),
        ("off", True, time(6)),
        ("off", True, None),
    ]
    assert (Broker.objects.get().may_resume, list(store.listing("on-air"))) == (False, [])
