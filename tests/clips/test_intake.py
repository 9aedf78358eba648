import errno
import os
import tempfile
from pathlib import Path
from unittest.mock import Mock

import pytest
from django.core.exceptions import ValidationError

from clips.errors import Outage
from clips.models import Area, Arrival, Clip
from clips.sources import intake, removal
from clips.sources.inbox import InboxWatcher
from clips.storage import scratch, store
from tests.support.footage import stored_path


class Inbox:
    def __init__(self, area, folder=None):
        self.now, self.path = 0, folder or area.inbox_path
        area_ids = [area.pk, None] if folder else [area.pk]
        self.watchers = [InboxWatcher(pk, folder, clock=lambda: self.now) for pk in area_ids]

    def put(self, name, content=b"footage"):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def look(self, after_s=0):
        self.now += after_s
        for watcher in self.watchers:
            watcher.look()

    def settle(self):
        self.look()
        self.look(after_s=5)


@pytest.fixture
def inbox(area):
    return Inbox(area)


def stored():
    return sorted(store.read(clip.original_key) for clip in Clip.objects.all())


def test_a_file_is_taken_only_once_it_has_stopped_growing_after_a_restart_too(area, inbox):
    path = inbox.put("a.mp4", b"half")
    os.utime(path, (0, 0))
    inbox.look()
    inbox.put("a.mp4", b"half and half")
    inbox.look(after_s=5)
    inbox = Inbox(area)
    inbox.look(after_s=100)
    assert stored() == []
    inbox.look(after_s=5)
    assert stored() == [b"half and half"]
    assert not path.exists()


def test_a_copy_that_has_stalled_is_left_until_it_is_closed(inbox):
    with inbox.put("a.mp4").open("ab") as writing:
        inbox.settle()
        writing.write(b" and more")
    inbox.settle()
    assert stored() == [b"footage and more"]


@pytest.mark.parametrize("elsewhere", [None, "/dev/shm"], ids=["same disk", "another disk"])
def test_a_stalled_upload_whose_writer_cannot_be_seen_loses_nothing(area, monkeypatch, elsewhere):
    monkeypatch.setattr("clips.sources.inbox._open_for_writing", set)
    with tempfile.TemporaryDirectory(dir=elsewhere) as area.inbox:
        area.save()
        inbox = Inbox(area)
        with inbox.put("pond/a.mp4").open("ab") as writing:
            inbox.settle()
            assert not (inbox.path / "pond/a.mp4").exists()
            writing.write(b" and more")
        inbox.settle()
        assert stored() == [b"footage", b"footage and more"]

        monkeypatch.setattr("clips.sources.removal.SET_ASIDE_FOR_S", -1)
        inbox.look()
        assert [*inbox.path.rglob("*.mp4"), *stored_path("set-aside").rglob("*.mp4")] == []


def test_an_unmounted_media_drive_takes_nothing(inbox, settings):
    path = inbox.put("a.mp4")
    settings.MEDIA_ROOT = settings.HOME / "bare mount point"
    settings.MEDIA_ROOT.mkdir()
    inbox.settle()
    assert path.exists()
    assert list(settings.MEDIA_ROOT.iterdir()) == []
    assert "mounted" in Arrival.objects.get().reason


def test_the_folder_given_to_up_is_left_alone_even_as_an_inbox(area):
    folder = Inbox(area, area.inbox_path)
    path = folder.put("pond/a.mp4")
    folder.settle()
    assert (path.exists(), Clip.objects.get().camera.name) == (True, "pond")


def test_a_bad_inbox_stops_no_other(inbox, settings):
    (settings.HOME / "file").touch()
    Area.objects.create(name="Bad", inbox="file/inbox")
    inbox.put("a.mp4")
    inbox.settle()
    assert stored() == [b"footage"]


def test_videos_are_taken_and_litter_is_passed_over(inbox):
    videos = [
        "a.MP4",
        "b.Mov",
        "c.mkv",
        "d.AVI",
        "e.mts",
        "f.M2TS",
        "g.asf",
        "h.JPG",
        os.fsdecode(b"caf\xe9.mp4"),
    ]
    litter = [
        "._a.MP4",
        "Thumbs.db",
        ".Trashes/i.mp4",
        "@eaDir/j.mp4",
        "$RECYCLE.BIN/k.mp4",
        "@Recycle/l.mp4",
        "~syncthing~m.mp4.tmp",
    ]
    paths = [inbox.put(name, os.fsencode(name)) for name in videos + litter]
    inbox.settle()
    assert stored() == sorted(map(os.fsencode, videos))
    assert [path.exists() for path in paths] == [False] * len(videos) + [True] * len(litter)
    assert set(Arrival.objects.values_list("outcome", flat=True)) == {"taken"}


def test_the_first_subfolder_is_the_camera(inbox):
    for name in ("1.mp4", "pond/DCIM/2.mp4", "DCIM/100MEDIA/3.mp4"):
        inbox.put(name, name.encode())
    inbox.settle()
    assert dict(Clip.objects.values_list("name", "camera__name")) == {
        "1.mp4": "Camera",
        "2.mp4": "pond",
        "3.mp4": "Camera",
    }


def test_the_same_bytes_are_a_duplicate_and_the_same_name_is_not(inbox):
    for name, content in [("one/a.mp4", b"111"), ("two/a.mp4", b"222"), ("two/b.mp4", b"111")]:
        inbox.put(name, content)
    inbox.settle()
    assert stored() == [b"111", b"222"]
    assert Arrival.objects.get(outcome="duplicate").source.endswith("b.mp4")


@pytest.mark.parametrize(
    ("fault", "is_left"),
    [
        (Outage("Away."), False),
        (OSError(errno.ENOSPC, "Full"), False),
        (OSError(errno.EROFS, "Read-only"), True),
    ],
)
def test_a_stored_file_leaves_its_inbox_once_a_passing_fault_is_over(inbox, monkeypatch, fault, is_left):
    path = inbox.put("a.mp4")
    with monkeypatch.context() as patched:
        patched.setattr(removal, "set_aside", Mock(side_effect=fault))
        inbox.settle()
    inbox.look(after_s=600)
    assert (stored(), path.exists()) == ([b"footage"], is_left)


def test_a_duplicate_mends_a_damaged_original_before_it_is_removed(inbox):
    inbox.put("a.mp4")
    inbox.settle()
    stored_path(Clip.objects.get().original_key).write_bytes(b"rot")
    inbox.put("again.mp4")
    inbox.settle()
    assert stored() == [b"footage"]


def test_a_folder_is_left_as_it_is_and_read_only_once(area, tmp_path):
    for _ in range(2):
        folder = Inbox(area, tmp_path / "card")
        path = folder.path / "a.mp4" if folder.path.exists() else folder.put("a.mp4")
        folder.settle()
    assert path.read_bytes() == b"footage"
    assert Arrival.objects.count() == 1


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def bad_disk(key, source, put=store.put):
    source.write_bytes(b"garbled")
    put(key, source)


@pytest.mark.parametrize("fault", [full_disk, bad_disk])
def test_a_failed_copy_loses_nothing_and_is_tried_again(inbox, monkeypatch, settings, fault):
    path = inbox.put("a.mp4")
    with monkeypatch.context() as patched:
        patched.setattr(store, "put", fault)
        inbox.settle()
    assert path.exists()
    assert "disk" in Arrival.objects.get().reason
    inbox.look(after_s=settings.INTAKE_RETRY_S)
    assert stored() == [b"footage"]


def test_a_file_that_grows_during_the_copy_is_kept(area, inbox, monkeypatch):
    path, put = inbox.put("a.mp4"), store.put
    monkeypatch.setattr(
        store, "put", lambda *arguments: (put(*arguments), path.write_bytes(b"footage, longer"))
    )
    inbox.settle()
    assert path.read_bytes() == b"footage, longer"


def test_an_oversized_file_is_refused_unread_and_once(area, inbox):
    with inbox.put("huge.mp4").open("r+b") as file:
        file.truncate(intake.MAX_BYTES + 1)
    inbox.settle()
    Inbox(area).settle()
    assert "limit is 128 GB" in Arrival.objects.get().reason
    assert (inbox.path / "huge.mp4").exists()


def test_a_missing_inbox_is_an_error_not_an_empty_one(area, tmp_path):
    area.inbox = str(tmp_path / "unmounted")
    area.save()
    Inbox(area).settle()
    assert Arrival.objects.get().outcome == "refused"
    assert not area.inbox_path.exists()


@pytest.mark.parametrize("folder", ["media_root/originals", ".", "inbox/creek/pond"])
def test_an_inbox_may_not_overlap_stored_media_or_another_inbox(area, folder):
    with pytest.raises(ValidationError, match="overlaps"):
        Area(name="Other", inbox=folder).full_clean()


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs a second file system")
def test_storing_works_across_file_systems(area):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        source = Path(folder, "file")
        source.write_bytes(b"footage")
        store.put("a/b", source)
        assert (store.read("a/b"), source.exists()) == (b"footage", False)


def test_only_abandoned_scratch_folders_are_removed(area):
    with scratch.scratch_folder() as in_use:
        abandoned = in_use.with_name("left-by-a-crash")
        abandoned.mkdir()
        scratch.remove_abandoned()
        assert (in_use.exists(), abandoned.exists()) == (True, False)


def test_a_file_that_takes_a_stored_ones_name_at_the_last_moment_is_stored_too(inbox, monkeypatch):
    def replaced_after(source, arrival, may_remove=removal.may_remove):
        answer, before = may_remove(source, arrival), source.stat()
        os.utime(inbox.put("a.mp4", b"another"), ns=(before.st_atime_ns, before.st_mtime_ns))
        return answer

    inbox.put("a.mp4")
    with monkeypatch.context() as racing:
        racing.setattr(removal, "may_remove", replaced_after)
        inbox.settle()
    monkeypatch.setattr("clips.sources.removal.SET_ASIDE_FOR_S", -1)
    inbox.settle()
    inbox.look()
    assert (stored(), list(inbox.path.iterdir())) == ([b"another", b"footage"], [])
