import math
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
from clips.publishing import safeguards
from clips.storage import root, safeguard_files, store
from wildlife_site import home
from wildlife_site.ops.backups import (
    backup_disk,
    backup_file,
    media_check,
    media_copy,
    migrating,
    preserved_state,
    restored_media,
)
from wildlife_site.ops.backups.preserved_state import PreservedState
from wildlife_site.ops.backups.safeguards import site
from wildlife_site.ops.models import Restore
from wildlife_site.ops.supervisor import workers
from wildlife_site.ops.supervisor.services import Services
from wildlife_site.settings import env


class Command(BaseCommand):
    help = "Put a backup back, with its media if it has any. What was there is backed up first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, metavar="PATH", help="a backup, or a folder for its latest")

    def handle(self, *args: Any, backup: Path, **options: Any) -> None:
        try:
            backup, media = backup_disk.find(backup)
            with Services() as services, backup_file.unpacked(backup) as folder:
                services.claim_or_refuse()
                _require_all_stopped()
                preserved = self._save_what_is_there()
                safeguard_files.restore_under_way().write_text("")
                backup_file.restore_database(folder)
                note = backup_file.restore_settings(folder, is_media_here=bool(media) or root.holds_files())
                migrating.bring_up_to_date()
                preserved_state.apply(preserved)
                self.stdout.write(f"Restored {backup}. Clips on record: {Clip.objects.count():,}. {note}")
                self._restore_media(media, preserved)
        except (backup_file.BackupError, DatabaseError, OSError) as error:
            raise CommandError(error) from error
        for note in (note for restore in Restore.objects.all() for note in (restore.summary, *restore.notes)):
            self.stdout.write(note)
        self.stdout.write(
            "Everyone is signed out. The channel is stopped, and retention rules, posting rules and backups "
            "to another disk are off, until you turn them on. Home lists what is left to check."
        )

    def _restore_media(self, media: Path | None, preserved: PreservedState) -> None:
        places = ("WILDLIFE_MEDIA_ROOT", "WILDLIFE_STORAGE_URL")
        if any(home.variables().get(name) != env.get(name) for name in places):
            again = (
                "Run this command again to put its media back." if media else "Your next command will use it."
            )
            self.stdout.write(f"The restored .env says where the media is. {again}")
            return
        try:
            restored_media.adopt_storage(will_be_filled=bool(media))
            media_check.require_our_storage()
            preserved_state.write_beside_media(preserved)
            has_only_the_backups = media and not site.stored()
            pulled_first = self._copy_in(media) if media else 0
            pulled = restored_media.compare_if_due()
            if has_only_the_backups:
                Restore.objects.update(has_safeguards=False)
        except (Outage, ImproperlyConfigured) as error:
            raise CommandError(f"Its media could not be put in place. {error} Then restore again.") from error
        if pulled is None and Clip.objects.exists():
            self.stdout.write(
                f"This backup has no media. Copy your old media folder's contents into {store.address('')} "
                "before you start Wildlife Pipeline."
            )
        elif pulled := pulled_first + (pulled or 0):
            self.stdout.write(
                f"Clips that are now taken down, as their video is withdrawn or missing: {pulled:,}."
            )

    def _copy_in(self, media: Path) -> int:
        """Returns how many clips were pulled."""
        self.stdout.write(f"Copying its media to {store.address('')}")
        outcome, pulled = restored_media.fill_from(media)
        self.stdout.write(f"Files copied: {outcome.copied:,}.")
        for failure in outcome.failures:
            self.stderr.write(f"Not copied: {failure}")
        if later := media_copy.count_unknown_originals(media):
            self.stdout.write(
                f"{media / 'originals'} also has videos that these records do not know: {later:,}. "
                "`wildlife process FILE --area NAME --camera NAME` takes one in. Watch it first, and name "
                "its own area and camera, so that it gets that camera's blurs."
            )
        return pulled

    def _save_what_is_there(self) -> PreservedState:
        try:
            if "clips_clip" not in connection.introspection.table_names():
                return PreservedState()
            self.stdout.write(f"What was there is in {backup_file.take_latest('before-restore')}.")
        except backup_file.HalfMigrated:
            pass  # the backup from before its upgrade holds all that it does
        except (DatabaseError, backup_file.BackupError):
            if connection.vendor != "sqlite":
                raise
            connection.close()
            kept = backup_file.dated_path("damaged").with_suffix(".sqlite3")
            kept.parent.mkdir(exist_ok=True)
            Path(connection.settings_dict["NAME"]).replace(kept)
            self.stdout.write(f"The damaged database is now {kept}.")
            return PreservedState()
        return self._read_what_is_there()

    def _read_what_is_there(self) -> PreservedState:
        """The files beside the media say nearly all of it, so an unreadable database stops nothing."""
        try:
            migrating.bring_up_to_date()
            preserved = preserved_state.read()
        except Exception as error:
            self.stderr.write(f"The database that was there cannot be read: {error}")
            return PreservedState()
        if preserved_state.is_yet_to_be_applied():
            return PreservedState()
        site.save()  # in case this restore is cut short
        safeguards.save(math.inf)
        return preserved


def _require_all_stopped() -> None:
    with suppress(DatabaseError, RedisError):
        if settings.STORAGE and (leases.is_held() or len(workers.silent()) < len(workers.QUEUES)):
            raise CommandError(
                "Other machines are using this database. Stop them all, and wait half a minute."
            )
