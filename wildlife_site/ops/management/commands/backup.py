from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, connection

from clips.coordination import leases
from clips.errors import Outage
from wildlife_site.ops.backups import backup_disk, backup_file, nightly
from wildlife_site.ops.supervisor import startup


class Command(BaseCommand):
    help = "Save the database and the settings in one file. It can run beside `wildlife up`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--output", type=Path, metavar="PATH", help="a file or a folder (default: backups/ in the home)"
        )
        parser.add_argument(
            "--media",
            action="store_true",
            help="copy the media too, or what is new of it; --output is a folder",
        )

    def handle(self, *args: Any, output: Path | None, media: bool, **options: Any) -> None:
        if media:
            self._back_up_with_media(output)
            return
        dated = backup_file.dated_path("wildlife")
        output = output / dated.name if output and output.is_dir() else output or dated
        if output.exists():
            raise CommandError(f"{output} exists. Choose another name.")
        try:
            if not connection.introspection.table_names():
                raise CommandError(
                    f"{settings.HOME} has no database, or an empty one, so there is nothing to back up."
                )
            backup_file.take(output)
        except (backup_file.BackupError, OperationalError, OSError) as error:
            raise CommandError(error) from error
        self.stdout.write(f"Backed up to {output}. It holds your keys, and none of your media: see --media.")

    def _back_up_with_media(self, folder: Path | None) -> None:
        if folder is None:
            raise CommandError("Say where the media should go: --output FOLDER, on another disk.")
        startup.prepare_home()
        try:
            with leases.exclusive(nightly.JOB):
                backup_disk.prepare(folder.absolute())
                made, copied = backup_disk.back_up(folder.absolute())
        except leases.Taken:
            raise CommandError("Another backup is being made. Try again when it is done.") from None
        except (backup_file.BackupError, Outage, OperationalError, OSError) as error:
            raise CommandError(error) from error
        self.stdout.write(f"Backed up to {made}, with your keys. New files of media: {copied:,}.")
