"""Nightly backups, and the copy of the media."""

import shutil
from contextlib import nullcontext
from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.urls import reverse
from django.utils import timezone

from clips.models import Clip, Evidence
from clips.pipeline import dispatch
from clips.publishing import policy, pulls
from clips.storage import store
from tests.support.console import act, apply_rules_with_a_second_look, refused
from tests.support.footage import ANIMAL, scene, stored_path
from wildlife_site.ops.backups import backup_disk, backup_file, migrating, nightly
from wildlife_site.ops.backups.backup_file import BackupError
from wildlife_site.ops.models import BackupPlan, RetentionRule


@pytest.fixture
def other_disk(area, tmp_path, monkeypatch):
    """The records are left out, as a test's are never committed."""
    monkeypatch.setattr(backup_file, "_copy_sqlite", lambda source, destination: destination.touch())
    monkeypatch.setattr(connection, "vendor", "sqlite")
    (tmp_path / "other").mkdir()
    return tmp_path / "other"


def fox(driver, tmp_path, seed=0):
    report = driver.process(scene(tmp_path / f"{seed}.mp4", 4, (ANIMAL, 0, 4), seed=seed), str(seed))
    return Clip.objects.get(pk=report["clip"])


def test_the_records_are_backed_up_each_night_and_a_few_are_kept(other_disk, monkeypatch):
    noon, made = timezone.now().replace(hour=12), set()
    for hours in range(0, 10 * 24, 6):
        monkeypatch.setattr(timezone, "now", lambda hours=hours: noon + timedelta(hours=hours))
        nightly.back_up_if_due()
        made |= set(backup_file.own_folder().iterdir())
    assert (len(made), sorted(backup_file.own_folder().iterdir())) == (11, sorted(made)[-7:])

    for hours in range(1, 9):  # as when it fails, and is tried again
        monkeypatch.setattr(timezone, "now", lambda hours=hours: noon + timedelta(days=10, minutes=hours))
        BackupPlan.change(made_at=None, tried_at=None)
        nightly.back_up_if_due()
    older, made = set(sorted(made)[-6:]), set(backup_file.own_folder().iterdir())
    assert older < made

    monkeypatch.setattr(timezone, "now", lambda: noon - timedelta(days=400))  # the clock is set back
    nightly.back_up_if_due()
    assert len(set(backup_file.own_folder().iterdir()) - made) == 1


def test_a_backup_that_was_asked_for_outlives_the_nightly_ones(other_disk, monkeypatch):
    noon = timezone.now().replace(hour=12)
    nightly.choose(is_nightly=True, folder=str(other_disk))
    for minutes in (0, 1, *range(1440, 10 * 1440, 1440)):
        monkeypatch.setattr(timezone, "now", lambda minutes=minutes: noon + timedelta(minutes=minutes))
        if minutes == 1:
            nightly.ask_for_one()
        nightly.back_up_if_due()
    for folder in (backup_file.own_folder(), other_disk / "wildlife-backup"):
        assert (len(list(folder.glob("asked-for-*"))), len(list(folder.glob("*.zip")))) == (2, 9)


def test_an_upgrade_that_keeps_being_interrupted_keeps_its_one_clean_backup(other_disk, monkeypatch):
    def migrate_one_more(*arguments, **options):
        MigrationRecorder(connection).record_applied("auth", f"step {len(tries)}")
        if len(tries) < 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(migrating, "_one_at_a_time", nullcontext)  # which would close the connection
    monkeypatch.setattr(migrating, "pending", lambda: ["a step"])
    monkeypatch.setattr(migrating, "call_command", migrate_one_more)
    monkeypatch.setattr(backup_file, "dated_path", lambda label, _: other_disk / f"{label}-{tries[-1]}.zip")
    tries = []
    while len(tries) < 6:
        tries.append(f"20260101-00000{len(tries)}")
        with pytest.raises(KeyboardInterrupt):
            migrating.bring_up_to_date()
    with pytest.raises(BackupError, match="unfinished"):
        backup_file.take(other_disk / "by-hand.zip")
    tries.append("20260101-000007")
    migrating.bring_up_to_date()
    backup_file.take(other_disk / "by-hand.zip")
    assert sorted(path.name for path in other_disk.iterdir()) == [
        "before-upgrade-20260101-000000.zip",
        "by-hand.zip",
    ]


@pytest.mark.slow
def test_only_what_is_new_is_copied_and_a_withdrawal_is_followed(driver, other_disk, tmp_path):
    first = fox(driver, tmp_path)
    backup_disk.prepare(other_disk)
    copied, copy = backup_disk.back_up(other_disk)[1], other_disk / "wildlife-backup/media"
    assert (copied > 3, backup_disk.back_up(other_disk)[1]) == (True, 0)
    fox(driver, tmp_path, seed=1)
    assert backup_disk.back_up(other_disk)[1] == copied

    video = policy.published_key(first.pk, "clip.mp4")
    pulls.pull(first.as_queryset())
    backup_disk.back_up(other_disk)
    assert ((copy / video).exists(), (copy / "private" / video).exists()) == (False, True)


@pytest.mark.slow
def test_a_file_that_is_lost_or_damaged_keeps_its_good_copy(driver, other_disk, tmp_path):
    clip, copy = fox(driver, tmp_path), other_disk / "wildlife-backup/media"
    video, original = policy.published_key(clip.pk, "clip.mp4"), store.read(clip.original_key)
    backup_disk.prepare(other_disk)
    backup_disk.back_up(other_disk)
    store.delete(video)
    stored_path(clip.original_key).write_bytes(original[:100])
    later = fox(driver, tmp_path, seed=1)
    with pytest.raises(BackupError, match="It is damaged"):
        backup_disk.back_up(other_disk)
    assert (copy / clip.original_key).read_bytes() == original
    assert ((copy / video).exists(), (copy / later.original_key).exists()) == (True, True)


def test_an_original_that_a_rule_deleted_stays_in_the_backup_for_a_week(driver, other_disk, tmp_path):
    driver.process(scene(tmp_path / "wind.mp4", 1))
    copy = other_disk / "wildlife-backup/media" / Clip.objects.get().original_key
    backup_disk.prepare(other_disk)
    backup_disk.back_up(other_disk)
    RetentionRule.objects.create(kind="discarded", gigabytes=1e-9)
    apply_rules_with_a_second_look(driver)
    for days, is_kept in [(6, True), (8, False)]:
        Clip.objects.exclude(original_deleted_at=None).update(
            original_deleted_at=timezone.now() - timedelta(days=days)
        )
        backup_disk.back_up(other_disk)
        assert copy.exists() == is_kept


def test_the_page_refuses_a_bad_folder_and_shows_a_drive_that_is_away(area, operator, other_disk, settings):
    area.inbox_path.mkdir(parents=True, exist_ok=True)
    for folder, words in [
        ("nowhere", "no folder"),
        (settings.MEDIA_ROOT, "inside"),
        (area.inbox_path, "inside"),
    ]:
        assert words in refused(operator, "plan_backups", is_nightly="on", folder=folder)
    act(operator, "plan_backups", is_nightly="on", folder=other_disk)
    nightly.back_up_if_due()
    assert "The last good backup, with the videos, was on" in operator.get(reverse("backups")).text

    (other_disk / "wildlife-backup/backup-id").write_text("another home's")
    with pytest.raises(BackupError, match="another installation"):
        backup_disk.prepare(other_disk)
    shutil.rmtree(other_disk / "wildlife-backup")
    act(operator, "back_up_now")
    nightly.back_up_if_due()
    assert ("Is its drive mounted?" in BackupPlan.objects.get().error, list(other_disk.iterdir())) == (
        True,
        [],
    )
    assert "The last backup failed" in operator.get(reverse("home")).text


def test_a_clip_whose_crops_were_not_restored_is_examined_again(driver, tmp_path):
    clip = fox(driver, tmp_path)
    Evidence.objects.update(key="")
    dispatch.start(clip, ["sight"])
    driver.drain()
    assert [sighting["name"] for sighting in driver.report(clip.pk)["sightings"]] == ["Fox"]


def test_a_backup_that_is_dated_ahead_is_not_taken_for_the_latest(tmp_path):
    for stamp in ("20200101-030000", "20200102-030000", "29990101-030000"):
        (tmp_path / f"nightly-{stamp}.zip").touch()
    assert backup_disk.find(tmp_path) == (tmp_path / "nightly-20200102-030000.zip", None)
