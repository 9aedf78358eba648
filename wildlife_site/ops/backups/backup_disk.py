"""A folder on another disk that holds the latest backups, and one copy of the media for them all."""

from pathlib import Path

from clips import folders
from clips.models import Area
from clips.storage import store
from wildlife_site.ops.backups import backup_file, media_copy
from wildlife_site.ops.backups.backup_file import ASKED_FOR, BackupError
from wildlife_site.ops.models import BackupPlan

# Ours is a folder inside the one that is chosen, so that we never tidy away the user's own files.
FOLDER, MEDIA = "wildlife-backup", "media"
# This file holds the same text as the media's marker, so an unmounted drive or another home's is noticed.
MARKER = folders.BACKUP_MARKER
NAME = "the backup folder"


def in_use() -> folders.Folders:
    chosen = BackupPlan.load().folder
    return {NAME: _ours_in(Path(chosen))} if chosen else {}


def prepare(chosen: Path) -> None:
    """Raises BackupError for a folder that will not do."""
    if not (chosen.is_absolute() and chosen.is_dir()):
        raise BackupError(f"There is no folder {chosen}. Give its whole path, and mount its drive first.")
    others = folders.ours() | Area.objects.inboxes()
    others.pop(NAME, None)
    if overlap := folders.overlap(_ours_in(chosen), others):
        raise BackupError(f"A backup cannot be inside or around {overlap}. Choose another disk.")
    try:
        (ours := _ours_in(chosen)).mkdir(mode=0o700, exist_ok=True)
        if not ((ours / MARKER).exists() and (ours / MEDIA).exists()):
            (ours / MARKER).write_text(store.marker())
    except OSError as error:
        raise BackupError(f"{chosen} cannot be written to: {error.strerror}.") from error
    _require_ours(chosen)


def back_up(chosen: Path, *, is_nightly: bool = False) -> tuple[Path, int]:
    """Returns the backup of the records, and how many files of media were copied."""
    ours = _require_ours(chosen)
    # The long copy comes first, and a short one after, so that the records and the media match.
    first = media_copy.copy_out(ours / MEDIA)
    _require_ours(chosen)  # its drive may have gone meanwhile
    take, label = (backup_file.take_daily, "wildlife") if is_nightly else (backup_file.take_latest, ASKED_FOR)
    made = take(label, ours)
    second = media_copy.copy_out(ours / MEDIA)
    _require_ours(chosen)
    media_copy.remove_outdated(ours / MEDIA)
    if second.failures:
        raise BackupError(
            f"{len(second.failures):,} of the files could not be copied, such as {second.failures[0]} "
            "The rest are backed up. `wildlife audit` says more."
        )
    return made, first.copied + second.copied


def find(given: Path) -> tuple[Path, Path | None]:
    """The backup that a file or a folder means, and the media that goes with it, if any."""
    if given.is_dir():
        folder = _ours_in(given) if _ours_in(given).is_dir() else given
        dated = folder.glob(f"*-{backup_file.ANY_STAMP}.zip")
        backups = [path for path in dated if not path.name.startswith("before-")]
        if not backups:
            raise BackupError(f"There is no backup in {given}.")
        # One that is dated ahead was made while the clock was wrong.
        now = backup_file.stamp_of(backup_file.dated_path("now"))
        given = max(backups, key=lambda path: (backup_file.stamp_of(path) <= now, backup_file.stamp_of(path)))
    return given, given.with_name(MEDIA) if given.with_name(MARKER).exists() else None


def _require_ours(chosen: Path) -> Path:
    ours = _ours_in(chosen)
    if not (ours / MARKER).exists():
        raise BackupError(f"{ours} is missing. Is its drive mounted?")
    if (ours / MARKER).read_text() != store.marker():
        raise BackupError(f"{ours} holds the backup of another installation. Choose another folder.")
    return ours


def _ours_in(chosen: Path) -> Path:
    return chosen if chosen.name == FOLDER else chosen / FOLDER
