"""Which drives are cards, and what is done with each."""

from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from clips.models import Area, Card, CardImport, CardSettings, Clip
from clips.sources.cards import contents, mounts
from clips.sources.cards.mounts import Mount
from tests.support.cards import OTHERS, VIDEOS, latest, on, stored
from tests.support.console import act, refused
from tests.support.footage import stored_path
from tests.support.photos import photo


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
    assert [mount.path.name for mount in mounts.cards([paths["given to up"]])] == ["reader", "slot"]


def test_a_new_card_waits_untouched_and_is_automatic_once_it_has_a_camera(machine, operator, area):
    card = machine.plug_in()
    machine.settle()
    assert (on(card), stored(), (card / contents.MARKER).exists()) == (VIDEOS | OTHERS, [], False)
    assert "2 videos and 2 other files, 34 bytes" in operator.get(reverse("sd_cards")).text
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
    assert "2 imports, 3 files, 17 bytes" in operator.get(reverse("sd_cards")).text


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
    act(operator, "pause", what="cards", paused="on")
    act(operator, "set_up_card", Card.objects.get().pk, area=area.pk, camera="Pond")
    act(operator, "pause", what="cards")
    wiping.settle()
    assert on(card) == {"DCIM/100MEDIA/IMAG0002.AVI": b"a deer"} | OTHERS
    assert ([clip.camera.name for clip in Clip.objects.order_by("pk")], wiping.ejected) == (
        ["Camera", "Pond"],
        [],
    )


def test_a_choice_to_wipe_videos_covers_photos_only_once_it_is_confirmed(machine, operator, area, tmp_path):
    pictures = {"DCIM/IMAG0003.JPG": photo(tmp_path / "a.jpg", 0).read_bytes()}
    card = machine.plug_in(VIDEOS | pictures)
    machine.settle()
    Card.objects.update(camera=area.camera(), wipe=True)  # as a card from version 0.1 is
    machine.settle()
    assert (on(card), len(stored()), latest()[0]) == (pictures, 3, "done")
    assert "stay on it until you confirm" in latest()[1]
    act(operator, "set_up_card", Card.objects.get().pk, area=area.pk, wipe="on")
    act(operator, "control_card", Card.objects.get().pk, do="again")
    machine.settle()
    assert on(card) == {}


def test_an_import_says_that_it_is_deleting_and_can_be_told_to_stop(wiping, operator):
    card = wiping.plug_in()
    while not Clip.objects.exists():
        wiping.watcher.look()
    assert "Deleted so far: 1." in operator.get(reverse("sd_cards")).text
    act(operator, "stop_deleting", CardImport.objects.first().pk)
    assert "The rest stays on it." in operator.get(reverse("sd_cards")).text
    wiping.settle()
    assert (on(card), Clip.objects.count()) == ({"DCIM/100MEDIA/IMAG0002.AVI": b"a deer"} | OTHERS, 2)
    assert not Card.objects.get().wipe
