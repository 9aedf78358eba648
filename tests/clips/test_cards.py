import errno
import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.urls import reverse

from clips.models import Area, Arrival, Card, CardImport, CardSettings, Clip, DiskSettings
from clips.sources import intake, removal
from clips.sources.cards import contents, mounts
from clips.sources.cards.mounts import Mount
from clips.sources.cards.watcher import CardWatcher
from clips.storage import store
from tests.support.console import act, refused
from tests.support.footage import stored_path

VIDEOS = {"DCIM/100MEDIA/IMAG0001.AVI": b"a fox", "DCIM/100MEDIA/IMAG0002.AVI": b"a deer"}
OTHERS = {"DCIM/100MEDIA/IMAG0003.JPG": b"a photo", "SETUP.CFG": b"the camera's own"}


class Machine:
    """Its mount table, /sys and udisksctl are made up. The cards are plain folders."""

    def __init__(self, folder, settings, monkeypatch):
        self.folder, self.table = folder, [Mount(Path("/"), "/dev/sda2")]
        settings.CARD_ROOTS, settings.SYS_BLOCK = [folder / "media"], folder / "sys/class"
        settings.SYS_BLOCK.mkdir(parents=True)
        settings.INTAKE_RETRY_S = 0
        monkeypatch.setattr(mounts, "mounted", lambda: list(self.table))
        (folder / "udisksctl").write_text(f'#!/bin/sh\necho "$@" >> {folder}/ejected\n')
        (folder / "udisksctl").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        self.add_disk("sda", 0, "sda1", "sda2")
        self.add_disk("sdb", 1, "sdb1", "sdb2")
        self.watcher = CardWatcher()

    def add_disk(self, name, removable, *partitions):
        (disk := self.folder / "sys/devices" / name).mkdir(parents=True)
        (disk / "removable").write_text(f"{removable}\n")
        (self.folder / "sys/class" / name).symlink_to(disk)
        for partition in partitions:
            (disk / partition).mkdir()
            (disk / partition / "partition").touch()
            (self.folder / "sys/class" / partition).symlink_to(disk / partition)
        return disk

    def plug_in(self, files=VIDEOS | OTHERS, name="NO NAME", device="/dev/sdb1", again=None):
        card = self.folder / "media" / name
        card.mkdir(parents=True)
        if again:
            again.rename(card)
        for relative, content in files.items():
            (card / relative).parent.mkdir(parents=True, exist_ok=True)
            (card / relative).write_bytes(content)
            os.utime(card / relative, (1e9, 1e9))
        self.table.append(Mount(card, device))
        return card

    def pull_out(self, card):
        self.table = [one for one in self.table if one.path != card]
        return card.rename(self.folder / f"out-{len(list(self.folder.iterdir()))}")

    def settle(self):
        for _ in range(20):
            if not self.watcher.look():
                return

    @property
    def ejected(self):
        return (
            (self.folder / "ejected").read_text().splitlines() if (self.folder / "ejected").exists() else []
        )


@pytest.fixture
def machine(area, tmp_path, settings, monkeypatch):
    return Machine(tmp_path / "machine", settings, monkeypatch)


@pytest.fixture
def wiping(machine, area):
    Area.objects.update(new_cards=Area.NewCards.WIPE)
    return machine


def on(card):
    files = (path for path in card.rglob("*") if path.is_file() and path.name != contents.MARKER)
    return {str(path.relative_to(card)): path.read_bytes() for path in files}


def stored():
    return sorted(store.read(clip.original_key) for clip in Clip.objects.all())


def latest():
    return CardImport.objects.values_list("state", "message").first()


def test_only_a_removable_drive_that_is_not_ours_is_a_card(machine, settings):
    machine.add_disk("mmcblk0", 0, "mmcblk0p1", "mmcblk0p2")
    machine.add_disk("mmcblk1", 0, "mmcblk1p1")
    for name in "cdefg":
        machine.add_disk(f"sd{name}", 1, f"sd{name}1", f"sd{name}2")
    (machine.add_disk("dm-0", 0) / "slaves/sde2").mkdir(parents=True)
    machine.table += [Mount(Path("/boot"), "/dev/mmcblk0p1"), Mount(Path("/srv"), "/dev/dm-0")]
    devices = {
        "reader": "/dev/sdb1",
        "slot": "/dev/mmcblk1p1",
        "fixed disk": "/dev/sda1",
        "beside the system": "/dev/mmcblk0p2",
        "library": "/dev/sdc1",
        "beside the library": "/dev/sdc2",
        "deeper/down": "/dev/sdd1",
        "beside an encrypted volume": "/dev/sde1",
        "given to up": "/dev/sdf1",
        "inbox": "/dev/sdg1",
        "share": "nas:/videos",
    }
    paths = {name: machine.plug_in({}, name, device) for name, device in devices.items()}
    settings.MEDIA_ROOT = paths["library"] / "wildlife"
    Area.objects.update(inbox=paths["inbox"] / "in")
    assert [one.path.name for one in mounts.cards([paths["given to up"]])] == ["reader", "slot"]


def test_a_new_card_waits_untouched_and_is_automatic_once_it_has_a_camera(machine, operator, area):
    card = machine.plug_in()
    machine.settle()
    assert (on(card), stored(), (card / contents.MARKER).exists()) == (VIDEOS | OTHERS, [], False)
    assert "2 videos, 11 bytes" in operator.get(reverse("sd_cards")).text
    assert "A new card, NO NAME" in operator.get(reverse("home")).text

    act(operator, "set_up_card", Card.objects.get().pk, area=area.pk, camera="Oak", wipe="on", eject="on")
    machine.settle()
    assert (on(card), stored()) == (OTHERS, [b"a deer", b"a fox"])
    assert machine.ejected == ["unmount --no-user-interaction --block-device /dev/sdb1"]

    out = machine.pull_out(card)
    machine.settle()
    card = machine.plug_in({"DCIM/IMAG0001.AVI": b"an owl"}, "RENAMED", again=out)
    machine.settle()
    assert (on(card), len(machine.ejected), Card.objects.count()) == (OTHERS, 2, 1)
    assert {clip.camera.name for clip in Clip.objects.all()} == {"Oak"}
    assert "2 imports, 3 videos, 17 bytes" in operator.get(reverse("sd_cards")).text


def test_deleting_and_ejecting_are_switches(machine, operator, area):
    card = machine.plug_in()
    machine.settle()
    act(operator, "set_up_card", Card.objects.get().pk, area=area.pk)
    machine.settle()
    machine.settle()
    assert (on(card), len(stored()), machine.ejected, CardImport.objects.count()) == (
        VIDEOS | OTHERS,
        2,
        [],
        1,
    )


@pytest.mark.parametrize("was_noticed", [True, False])
def test_a_choice_never_passes_to_the_card_that_took_its_place(machine, operator, area, was_noticed):
    first = machine.plug_in()
    machine.settle()
    shown = Card.objects.get().pk
    machine.pull_out(first)
    if was_noticed:
        machine.settle()
    stick = machine.plug_in({"wedding.mp4": b"family"})
    (refused if was_noticed else act)(operator, "set_up_card", shown, area=area.pk, wipe="on")
    machine.settle()
    assert (on(stick), stored(), Card.objects.get().camera) == ({"wedding.mp4": b"family"}, [], None)


def test_a_backup_of_a_card_is_not_that_card(wiping, monkeypatch):
    card = wiping.plug_in()
    wiping.settle()
    Area.objects.update(new_cards="")
    monkeypatch.setattr(contents, "capacity", lambda folder: 64 * 10**9)
    stick = wiping.plug_in(
        {contents.MARKER: (card / contents.MARKER).read_bytes(), "a.mp4": b"family"}, "STICK"
    )
    wiping.settle()
    assert on(stick) == {"a.mp4": b"family"}


def test_two_cards_with_the_same_names_sizes_and_times_both_come_in(wiping):
    for content in (b"a fox", b"a cat"):
        card = wiping.plug_in({"DCIM/IMAG0001.AVI": content})
        wiping.settle()
        assert on(wiping.pull_out(card)) == {}
        wiping.settle()
    assert (stored(), Card.objects.count()) == ([b"a cat", b"a fox"], 2)


def test_an_ignored_drive_and_a_link_are_left_alone(wiping, tmp_path):
    CardSettings.objects.create(pk=1, ignored="Backup\r\n\r\n /media/me/family/ ")
    stick, card = wiping.plug_in(name="FAMILY"), wiping.plug_in({}, device="/dev/sdb2")
    (tmp_path / "private.mp4").write_bytes(b"private")
    (card / "link.mp4").symlink_to(tmp_path / "private.mp4")
    wiping.settle()
    assert (on(stick), stored()) == (VIDEOS | OTHERS, [])


def test_a_card_pulled_out_midway_says_so_and_resumes(wiping):
    card = wiping.plug_in()
    while not Clip.objects.exists():
        wiping.watcher.look()
    out = wiping.pull_out(card)
    wiping.settle()
    assert (latest()[0], "pulled out" in latest()[1], wiping.ejected) == ("failed", True, [])
    card = wiping.plug_in({}, again=out)
    wiping.settle()
    assert (on(card), len(stored()), latest()[0]) == (OTHERS, 2, "done")


def failing(function, number, name=""):
    def fail(path, *arguments, **options):
        if "/media/NO NAME" in str(path) and str(path).endswith(name):
            raise OSError(number, os.strerror(number), str(path))
        return function(path, *arguments, **options)

    return fail


@pytest.mark.parametrize(
    ("owner", "function", "number", "name", "words", "left"),
    [
        (intake, "_copy", errno.EIO, "1.AVI", "IMAG0001.AVI cannot be copied: Input/output error.", 1),
        (Path, "unlink", errno.EROFS, ".AVI", "read-only", 2),
        (os, "scandir", errno.EIO, "DCIM", "DCIM cannot be read: Input/output error.", 2),
        (os, "scandir", errno.EIO, "NAME", "The card cannot be read", 2),
    ],
)
def test_a_fault_loses_nothing_says_so_and_can_be_tried_again(
    wiping, monkeypatch, operator, owner, function, number, name, words, left
):
    card = wiping.plug_in()
    with monkeypatch.context() as patched:
        patched.setattr(owner, function, failing(getattr(owner, function), number, name))
        wiping.settle()
    state, message = latest()
    assert (state, words in message, "no videos" in message, wiping.ejected) == ("failed", True, False, []), (
        message
    )
    assert len(on(card)) == len(OTHERS) + left
    act(operator, "control_card", Card.objects.get().pk, do="again")
    wiping.settle()
    assert (on(card), len(stored()), len(wiping.ejected)) == (OTHERS, 2, 1)


def test_a_new_read_only_card_is_copied(wiping, monkeypatch):
    card = wiping.plug_in()
    for function in ("write_text", "unlink"):
        monkeypatch.setattr(Path, function, failing(getattr(Path, function), errno.EROFS))
    wiping.settle()
    assert (on(card), len(stored())) == (VIDEOS | OTHERS, 2)
    assert latest()[1].count("read-only") == 1
    assert "count as new next time" in latest()[1]


@pytest.mark.parametrize("cause", ["too little free disk", "Paused"])
def test_an_import_waits_for_room_or_a_pause_to_end(wiping, operator, cause):
    card = wiping.plug_in()
    wiping.watcher.look()
    if cause == "Paused":
        act(operator, "pause_cards", paused=1)
    else:
        DiskSettings.objects.create(pk=1, floor_gb=100_000)
    wiping.settle()
    assert (on(card), latest()[0], cause in latest()[1]) == (VIDEOS | OTHERS, "waiting", True)
    act(operator, "pause_cards")
    DiskSettings.objects.all().delete()
    wiping.settle()
    assert (on(card), latest()[0]) == (OTHERS, "done")


def killed_at(step, work):
    """Runs it in a child, which gets SIGKILL just before its nth file operation or statement that writes."""
    connection.close()
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
    steps = count(1)

    def tick(is_step):
        if is_step and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_event(event, arguments):
        is_ours = event in ("open", "os.rename", "os.remove", "os.mkdir") and "pytest-" in str(arguments[0])
        tick(is_ours and "/sys/" not in str(arguments[0]) and not str(arguments[0]).endswith(".lock"))

    try:
        commit = connection.commit
        connection.commit = lambda: tick(True) or commit()
        connection.execute_wrappers.append(
            lambda execute, sql, *rest: (
                tick(not sql.startswith(("SELECT", "SAVE", "RELEASE"))) or execute(sql, *rest)
            )
        )
        sys.addaudithook(on_event)
        work()
    finally:
        os._exit(0)


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_every_video_whole_on_the_card_or_in_the_store(
    transactional_db, wiping, monkeypatch
):
    monkeypatch.setattr("clips.pipeline.dispatch.submit", lambda clip_id: None)
    for step in count(1):
        videos = {name: b"%b %d" % (content, step) for name, content in VIDEOS.items()}
        card = wiping.plug_in(videos | OTHERS)
        wiping.watcher = CardWatcher()
        was_killed = killed_at(step, wiping.settle)
        assert set(videos.values()) <= {*on(card).values(), *stored()}, step

        wiping.settle()
        assert (on(card), stored(), latest()[0]) == (OTHERS, sorted(videos.values()), "done"), step
        shutil.rmtree(wiping.pull_out(card))
        for model in (Arrival, Clip):
            model.objects.all().delete()
        if not was_killed:
            break
    assert step > 50


def test_by_hand_it_deletes_only_with_the_flag(machine, capsys):
    card = machine.plug_in()
    call_command("import_card", card, "--area", "Wood")
    assert (on(card), len(stored()), (card / contents.MARKER).exists()) == (VIDEOS | OTHERS, 2, False)
    assert {clip.area.name for clip in Clip.objects.all()} == {"Wood"}

    # A duplicate goes only once the stored original is sound.
    stored_path(Clip.objects.first().original_key).write_bytes(b"rotten")
    call_command("import_card", card, "--delete", "--eject")
    assert (on(card), stored(), len(machine.ejected)) == (OTHERS, [b"a deer", b"a fox"], 1)
    assert "0 new, 2 stored before, 2 deleted" in capsys.readouterr().out


def test_by_hand_it_refuses_our_own_folders_and_what_is_not_there(machine, settings, tmp_path):
    call_command("import_card", machine.plug_in())
    (tmp_path / "unmounted").mkdir()
    for path, words in [
        (settings.MEDIA_ROOT / "originals", "our own folder"),
        (tmp_path / "unmounted", "Is the card mounted"),
        (tmp_path / "nothing", "cannot be read"),
    ]:
        with pytest.raises(CommandError, match=words):
            call_command("import_card", path, "--delete")
    assert len(stored()) == 2


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "my vidéos",
            "Photos, My Vidéos",
            "a; My Vidéos",
            '"My Vidéos"',
            "'/media/me/My Vidéos/'",
            "My\\ Vidéos",
        ),
        *("My*", "\ufeffMy\u00a0Vide\u0301os", "- My Vidéos\r\nOther"),
    ],
)
def test_the_ignore_list_as_people_type_it(typed):
    options = CardSettings(ignored=typed)
    assert [options.ignores(name) for name in ("My Vidéos", "My Vidéos1", "TRAIL")] == [True, True, False]


def test_choices_that_are_changed_midway_hold_for_the_rest(wiping, operator, area):
    card = wiping.plug_in()
    while not Clip.objects.exists():
        wiping.watcher.look()
    act(operator, "pause_cards", paused="on")
    act(operator, "set_up_card", Card.objects.get().pk, area=area.pk, camera="Pond")
    act(operator, "pause_cards")
    wiping.settle()
    assert on(card) == {"DCIM/100MEDIA/IMAG0002.AVI": b"a deer"} | OTHERS
    assert ([clip.camera.name for clip in Clip.objects.order_by("pk")], wiping.ejected) == (
        ["Camera", "Pond"],
        [],
    )


def test_a_video_that_is_replaced_at_the_last_moment_is_not_deleted(wiping, monkeypatch):
    def replaced_after(source, arrival, may_remove=removal.may_remove):
        answer = may_remove(source, arrival)
        source.with_name("new").write_bytes(b"a lynx")
        source.with_name("new").replace(source)
        return answer

    monkeypatch.setattr(removal, "may_remove", replaced_after)
    card = wiping.plug_in(VIDEOS)
    wiping.settle()
    assert (on(card), latest()[0]) == (dict.fromkeys(VIDEOS, b"a lynx"), "failed")
