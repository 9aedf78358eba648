from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError, connection
from redis import RedisError

from clips.coordination import leases
from clips.errors import Outage
from clips.models import Clip
from wildlife_site.ops.backups import backup_file, media_check, migrating, preserved_state
from wildlife_site.ops.supervisor import workers
from wildlife_site.ops.supervisor.services import Services


class Command(BaseCommand):
    help = "Put a backup's database and settings back. What was there is backed up first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, metavar="FILE")

    def handle(self, *args: Any, backup: Path, **options: Any) -> None:
        try:
            with Services() as services, backup_file.unpacked(backup) as folder:
                services.claim_or_refuse()
                _require_all_stopped()
                preserved = self._save_what_is_there()
                backup_file.restore_database(folder)
                note = backup_file.restore_settings(folder)
            migrating.bring_up_to_date()
        except (backup_file.BackupError, DatabaseError, OSError) as error:
            raise CommandError(error) from error
        preserved_state.apply(preserved or preserved_state.PreservedState())
        kept = "Clips that were pulled or cut again since are pulled, and locks and revoked tokens stay so."
        lost = "Locks and revoked tokens since the backup are not known here: make them again."
        self.stdout.write(
            f"Restored {Clip.objects.count():,} clips' records. {note}\n{kept if preserved else lost}\n"
            f"{_compare_with_the_media()}\n"
            "The channel is stopped and retention rules are off, until you turn them on.\n"
            "`wildlife audit` lists the files that have come or gone since."
        )

    def _save_what_is_there(self) -> preserved_state.PreservedState | None:
        try:
            if "clips_clip" not in connection.introspection.table_names():
                return None
            self.stdout.write(f"What was there is in {backup_file.take_before('restore')}.")
        except (DatabaseError, backup_file.BackupError):
            if connection.vendor != "sqlite":
                raise
            connection.close()
            kept = backup_file.dated_path("damaged").with_suffix(".sqlite3")
            kept.parent.mkdir(exist_ok=True)
            self.stdout.write(
                f"The damaged database is now {Path(connection.settings_dict['NAME']).replace(kept)}."
            )
            return None
        with suppress(DatabaseError):  # as after an upgrade that failed
            return preserved_state.read()
        return None


def _compare_with_the_media() -> str:
    try:
        media_check.require_our_storage()
        pulled = media_check.catch_up_with_storage(is_restored=True)
    except (Outage, ImproperlyConfigured) as error:
        return f"The records could not be compared with the media. {error}"
    return (
        f"Clips that are now pulled, because their video has since been withdrawn or is missing: {pulled:,}."
    )


def _require_all_stopped() -> None:
    is_in_use = False
    with suppress(DatabaseError, RedisError):
        is_in_use = bool(settings.STORAGE) and (
            leases.is_held() or len(workers.unserved_queues()) < len(workers.QUEUES)
        )
    if is_in_use:
        raise CommandError("Other machines are using this database. Stop them all, and wait half a minute.")
