from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, connection

from wildlife_site.ops.backups import backup_file


class Command(BaseCommand):
    help = "Save the database and the settings in one file. It can run beside `wildlife up`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--output", type=Path, metavar="PATH", help="a file or a folder (default: backups/ in the home)"
        )

    def handle(self, *args: Any, output: Path | None, **options: Any) -> None:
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
        self.stdout.write(f"Backed up to {output}. It holds your keys, and none of your media.")
