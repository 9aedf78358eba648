"""A drive that fails or is away, folders that overlap, and an inbox that hangs."""

import errno
import tempfile
import threading

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.urls import reverse

from clips.errors import Outage
from clips.models import Area, Clip, StageRun
from clips.pipeline.runner import perform
from clips.sources import inbox
from clips.storage import root
from clips.storage.folder import Folder
from streaming.models import Channel
from streaming.standby import loop
from tests.support.console import act, refused
from tests.support.footage import ANIMAL, scene
from tests.support.home import wait_for
from wildlife_site.ops.backups import migrating
from wildlife_site.ops.models import BackupPlan
from wildlife_site.ops.supervisor import startup
from wildlife_site.ops.tasks import STAGES


def failing_with(number):
    def fail(*arguments, **options):
        raise OSError(number, "The drive says no")

    return fail


@pytest.mark.parametrize("fault", ["read-only", "one file"])
def test_a_failing_drive_fails_no_clip_and_is_reported(driver, operator, tmp_path, monkeypatch, fault):
    clip = driver.take(scene(tmp_path / "fox.mp4", 4, (ANIMAL, 0, 4)))
    with monkeypatch.context() as failing:
        if fault == "read-only":  # and the stage meets it as an error that does not say so
            failing.setattr(tempfile, "TemporaryFile", failing_with(errno.EROFS))
            failing.setattr("clips.stages.intake.probe", lambda path: 1 / 0)
        else:
            failing.setattr(Folder, "local_copy", failing_with(errno.EIO))
        for _ in range(5):
            row = StageRun.objects.startable().get()
            perform(row.pk, STAGES[row.stage])
        assert Clip.objects.get().status == "processing"
        assert "The media folder cannot be used: The drive says no." in operator.get(reverse("home")).text
    driver.drain()
    assert driver.report(clip.pk)["status"] == "ready"
    assert "cannot be used" not in operator.get(reverse("home")).text


def test_with_its_drive_away_a_home_starts_and_has_a_standby_loop(driver, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(migrating, "bring_up_to_date", lambda: None)
    monkeypatch.setattr(loop, "GENERATED_S", 2)
    startup.prepare_home()
    driver.take(scene(tmp_path / "a.mp4", 1))
    marker = (settings.MEDIA_ROOT / root.MARKER).rename(tmp_path / "marker")
    with pytest.raises(ImproperlyConfigured, match="mounted"):
        startup.prepare_home()
    startup.prepare_home(may_lack_media=True)
    assert len(loop.load_first(Channel.load()).frames) == 2 * Channel.load().profile.rate
    with pytest.raises(Outage):
        startup.compare_with_media_if_it_was_away()
    marker.rename(settings.MEDIA_ROOT / root.MARKER)
    startup.compare_with_media_if_it_was_away()
    assert not (settings.HOME / "run/waiting-for-media").exists()


def test_an_inbox_that_hangs_holds_up_no_other(transactional_db, area, monkeypatch):
    other, released, looked_in = Area.objects.create(name="Farm"), threading.Event(), []

    def files_under(folder, on_error):
        released.wait(60 * (folder == area.inbox_path))
        looked_in.append(folder)
        return []

    monkeypatch.setattr(inbox, "files_under", files_under)
    before = set(threading.enumerate())
    (inboxes := inbox.Inboxes()).step()
    wait_for(lambda: looked_in, "the other inbox", timeout_s=30)
    assert set(looked_in) == {other.inbox_path}
    Area.objects.all().delete()
    inboxes.step()
    released.set()
    for thread in set(threading.enumerate()) - before:
        thread.join()


@pytest.mark.parametrize("within", ["", "wildlife-backup", "wildlife-backup/media/originals"])
def test_an_inbox_and_a_backup_never_overlap_whichever_is_set_first(area, operator, tmp_path, within):
    (tmp_path / "disk").mkdir()
    Area.objects.update(inbox=str(folder := tmp_path / "disk" / within))
    assert "the inbox of Creek" in refused(operator, "plan_backups", folder=tmp_path / "disk")

    Area.objects.update(inbox="inbox/creek")
    act(operator, "plan_backups", folder=tmp_path / "disk")
    (tmp_path / "link").symlink_to(folder)
    for path in (folder, tmp_path / "link"):
        with pytest.raises(ValidationError, match="overlaps the backup folder"):
            Area(name="Other", inbox=str(path)).full_clean()


@pytest.mark.parametrize("within", ["", "wildlife-backup/media"])
@pytest.mark.parametrize("is_in_use", [True, False])
def test_an_inbox_that_already_overlaps_a_backup_takes_nothing(area, operator, tmp_path, within, is_in_use):
    (disk := tmp_path / "disk").mkdir()
    act(operator, "plan_backups", folder=disk)
    video = scene(disk / "wildlife-backup/media/originals/a.mp4", 1)
    Area.objects.update(inbox=str(disk / within))
    if not is_in_use:
        BackupPlan.change(folder="")
    watcher = inbox.InboxWatcher(area.pk, clock=iter(range(0, 1000, 10)).__next__)
    watcher.look(), watcher.look()
    assert (video.exists(), Clip.objects.count()) == (True, 0)
    assert ("overlaps the backup folder" in operator.get(reverse("home")).text) == is_in_use
