"""A machine with card slots, made of folders."""

import os
from pathlib import Path

from clips.models import CardImport, Clip
from clips.sources.cards import contents, mounts
from clips.sources.cards.mounts import Mount
from clips.sources.cards.watcher import CardWatcher
from clips.storage import store

VIDEOS = {"DCIM/100MEDIA/IMAG0001.AVI": b"a fox", "DCIM/100MEDIA/IMAG0002.AVI": b"a deer"}
OTHERS = {"DCIM/100MEDIA/IMAG0003.THM": b"a thumb", "SETUP.CFG": b"the camera's own"}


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
        self.table = [row for row in self.table if row.path != card]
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


def on(card):
    files = (path for path in card.rglob("*") if path.is_file() and path.name != contents.MARKER)
    return {str(path.relative_to(card)): path.read_bytes() for path in files}


def stored():
    return sorted(store.read(clip.original_key) for clip in Clip.objects.all())


def latest():
    return CardImport.objects.values_list("state", "message").first()
