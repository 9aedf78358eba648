from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from rich.console import Console
from rich.progress import Progress

from clips import folders
from clips.arguments import area_or_new
from clips.errors import Outage, in_words
from clips.models import Arrival, CardImport
from clips.sources.cards import contents, mounts
from clips.sources.cards.importing import Choices, Importer
from clips.sources.files import printable


class Command(BaseCommand):
    help = "Copy a card's footage into the library, and verify them. `wildlife up` processes them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.allow_abbrev = False
        parser.add_argument("path", type=Path, metavar="PATH")
        parser.add_argument(
            "--area", metavar="NAME", help="made if it is new (default: the card's own, or the first area)"
        )
        parser.add_argument("--camera", metavar="NAME", default="")
        parser.add_argument(
            "--delete", action="store_true", help="delete each video and photo once it is stored"
        )
        parser.add_argument("--eject", action="store_true", help="unmount the card if nothing failed")

    def handle(
        self, *args: Any, path: Path, area: str | None, camera: str, delete: bool, eject: bool, **options: Any
    ) -> None:
        folder = path.resolve()
        try:
            _check(folder)
            card = contents.known_card(folder)
            own_camera = card.camera if card and not area else None
            chosen_area = own_camera.area if own_camera else area_or_new(area, self.stderr.write)
            if camera or not own_camera:  # the footage does not go to the card's own camera
                card, own_camera = None, chosen_area.camera(camera)
            row = CardImport(card=card, name=printable(folder.name), camera=own_camera)
            mount = _mount_of(folder) if eject else None

            def choices() -> Choices:
                return Choices((card and card.camera) or row.camera, delete, delete, mount)

            importer = Importer(row, folder, choices, card)
        except OSError as error:
            raise CommandError(f"{printable(path)} cannot be read: {in_words(error)}") from error

        self._run(importer)
        left = Arrival.objects.filter(import_id=row.import_id).exclude(outcome__in=Arrival.STORED)
        for arrival in left.order_by("pk"):
            self.stderr.write(f"{arrival.source} is not taken. {arrival.reason}", self.style.WARNING)
        if row.state == CardImport.State.FAILED or (eject and not importer.is_ejected):
            raise CommandError(row.message)
        self.stdout.write(row.message + " `wildlife up` processes the new ones." * bool(row.copied))

    def _run(self, importer: Importer) -> None:
        with Progress(console=Console(stderr=True), transient=True) as progress:
            bar = progress.add_task("Copying", total=1)
            try:
                while not importer.is_over:
                    importer.step()
                    doing = "Copying, and deleting from the card" if importer.row.is_deleting else "Copying"
                    progress.update(bar, completed=importer.row.progress, description=doing)
            except (Outage, KeyboardInterrupt) as error:
                importer.give_up(f"{str(error) or 'It was interrupted.'} Run this again for the rest.")


def _check(folder: Path) -> None:
    if folder.is_file():
        raise CommandError(f"{printable(folder)} is a file. For single files, use `wildlife process`.")
    if folder in settings.CARD_ROOTS or any(folder in mount.path.parents for mount in mounts.mounted()):
        raise CommandError(f"{printable(folder)} is where drives are mounted. Give one card's own folder.")
    if not any(folder.iterdir()) and not folder.is_mount():
        raise CommandError(f"{printable(folder)} has nothing in it at all. Is the card mounted?")
    ours = {"our own folder": settings.HOME} | folders.ours()
    if own := folders.overlap(folder, ours) or folders.danger_to(folder):
        raise CommandError(f"{printable(folder)} is no card: it overlaps {own}.")


def _mount_of(folder: Path) -> mounts.Mount:
    if mount := next((mount for mount in reversed(mounts.mounted()) if mount.path == folder), None):
        return mount
    raise CommandError("--eject needs the folder at which the card is mounted.")
