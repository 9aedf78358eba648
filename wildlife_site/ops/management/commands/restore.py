from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError, connection
from redis import RedisError

from clips import leases
from clips.models import Clip, Lease
from species import publishing
from streaming.models import Channel
from wildlife_site.ops import workers
from wildlife_site.ops.records import backups, migrating
from wildlife_site.ops.services import Services


class Command(BaseCommand):
    help = "Put a backup's database and settings back. What was there is backed up first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, metavar="FILE")

    def handle(self, *args: Any, backup: Path, **options: Any) -> None:
        try:
            with Services() as services, backups.unpacked(backup) as folder:
                services.claim_or_refuse()
                _require_all_stopped()
                pulled = self._save_what_is_there()
                backups.restore_database(folder)
                note = backups.restore_settings(folder)
            migrating.bring_up_to_date()
        except (backups.BackupError, DatabaseError, OSError) as error:
            raise CommandError(error) from error
        Lease.objects.all().delete()
        # A person who was taken off the air since the backup must not come back with it.
        Channel.change(switched_on=False)
        for sha256 in pulled:
            publishing.pull(Clip.objects.filter(sha256=sha256))
        self.stdout.write(
            f"Restored {Clip.objects.count():,} clips' records. {note}\n"
            "Decisions since the backup are undone, so the channel is stopped until you start it.\n"
            "`wildlife audit` lists the files that have come or gone since."
        )

    def _save_what_is_there(self) -> list[str]:
        """Returns the pulled clips' hashes."""
        try:
            if "clips_clip" not in connection.introspection.table_names():
                return []
            pulled = list(Clip.objects.exclude(pulled_at=None).values_list("sha256", flat=True))
            self.stdout.write(f"What was there is in {backups.take_before('restore')}.")
        except DatabaseError:
            if connection.vendor != "sqlite":
                raise
            connection.close()
            kept = backups.dated_path("damaged").with_suffix(".sqlite3")
            kept.parent.mkdir(exist_ok=True)
            self.stdout.write(
                f"The damaged database is now {Path(connection.settings_dict['NAME']).replace(kept)}."
            )
            return []
        return pulled


def _require_all_stopped() -> None:
    is_in_use = False
    with suppress(DatabaseError, RedisError):
        is_in_use = bool(settings.STORAGE) and (
            leases.is_held() or len(workers.unserved_queues()) < len(workers.QUEUES)
        )
    if is_in_use:
        raise CommandError("Other machines are using this database. Stop them all, and wait half a minute.")
