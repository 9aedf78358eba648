"""A backup is a zip file of the database, `.env` and the secret key. The media is not in it."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from clips.storage import root
from clips.storage.backend import flush
from wildlife_site import home
from wildlife_site.ops.backups import upgrade_marker

DUMPS = {"sqlite": "wildlife.sqlite3", "postgresql": "database.pgdump"}
SETTINGS_FILES = (".env", "secret-key")
LATEST_KEPT, DAYS_KEPT = 5, 7
ASKED_FOR = "asked-for"  # the label of a backup that an operator made, which no nightly one replaces
ANY_STAMP = "????????-??????"
DRAFTS = ".backing-up-"


class BackupError(Exception):
    """The message is for the user."""


class HalfMigrated(BackupError):
    pass


def own_folder() -> Path:
    return settings.HOME / "backups"


def dated_path(label: str, folder: Path | None = None) -> Path:
    return (folder or own_folder()) / f"{label}-{timezone.now():%Y%m%d-%H%M%S}.zip"


def take(output: Path) -> Path:
    """It is consistent while the services run. Only its owner can read it, as it holds keys."""
    if upgrade_marker.is_half_migrated():
        raise HalfMigrated(
            "An upgrade of the database is unfinished, so it cannot be backed up. `wildlife up` finishes it. "
            f"The backup from before the upgrade is in {own_folder()}."
        )
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=DRAFTS) as folder:
        dump, partial = Path(folder, DUMPS[connection.vendor]), Path(folder, "backup.zip")
        if connection.vendor == "sqlite":
            _copy_sqlite(Path(connection.settings_dict["NAME"]), dump)
        else:
            _run("pg_dump", "--format=custom", "--no-owner", "--no-privileges", f"--file={dump}")
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in filter(Path.exists, [dump, *(settings.HOME / name for name in SETTINGS_FILES)]):
                archive.write(path, path.name)
        with suppress(PermissionError):  # FAT has no owners
            partial.chmod(0o600)
        flush(partial)
        partial.replace(output)
    flush(output.parent)
    return output


def take_latest(label: str, folder: Path | None = None) -> Path:
    """Keeps the latest few with this label, however old they are."""
    made = take(dated_path(label, folder))
    for older in _earlier_than(made)[: 1 - LATEST_KEPT]:
        older.unlink()
    return made


def take_daily(label: str, folder: Path | None = None) -> Path:
    """Keeps this one and the first of each recent day, so that many tries in a day push out no older one."""
    made = take(dated_path(label, folder))
    earlier = _earlier_than(made)
    firsts = {stamp_of(path)[:8]: path for path in reversed(earlier)}
    kept = sorted(firsts.values())[1 - DAYS_KEPT :]
    for older in set(earlier) - set(kept):
        older.unlink()
    for draft in made.parent.glob(f"{DRAFTS}*"):  # a backup that was killed leaves one
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > 24 * 3600:
                shutil.rmtree(draft)
    return made


def stamp_of(backup: Path) -> str:
    """The day and time in its name."""
    return backup.stem[-len(ANY_STAMP) :]


def _earlier_than(made: Path) -> list[Path]:
    """All others with its label, oldest first. Its own name may be the oldest, if the clock was set back."""
    label = made.stem.removesuffix(stamp_of(made))
    return sorted(set(made.parent.glob(f"{label}{ANY_STAMP}.zip")) - {made})


@contextmanager
def unpacked(backup: Path) -> Iterator[Path]:
    """Its checksums are verified on the way, before anything is replaced."""
    with tempfile.TemporaryDirectory(dir=settings.HOME, prefix=".restoring-") as folder:
        try:
            with zipfile.ZipFile(backup) as archive:
                names = set(archive.namelist()) & {*DUMPS.values(), *SETTINGS_FILES}
                archive.extractall(folder, names)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise BackupError(f"{backup} is damaged, or is no backup ({error}).") from error
        if not names & set(DUMPS.values()):
            raise BackupError(f"{backup} holds no database.")
        if not Path(folder, DUMPS[connection.vendor]).exists():
            remedy = (
                "unset WILDLIFE_DATABASE_URL"
                if "wildlife.sqlite3" in names
                else "set WILDLIFE_DATABASE_URL (the old one is in the zip's .env)"
            )
            raise BackupError(f"{backup} is of another kind of database. To restore it, {remedy}.")
        yield Path(folder)


def restore_database(folder: Path) -> None:
    dump = folder / DUMPS[connection.vendor]
    if connection.vendor == "sqlite":
        connection.close()
        live = Path(connection.settings_dict["NAME"])
        flush(dump)
        for ending in ("-wal", "-shm"):
            Path(f"{live}{ending}").unlink(missing_ok=True)
        shutil.move(dump, live)
        return
    # One transaction, which also drops the tables that later migrations made.
    script = f"--file={folder / 'restore.sql'}"
    _run("pg_restore", "--no-owner", "--no-privileges", script, str(dump))
    tables = ", ".join(map(connection.ops.quote_name, connection.introspection.table_names()))
    connection.close()
    dropping = [f"--command=DROP TABLE {tables} CASCADE"] if tables else []
    _run("psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", *dropping, script)


def restore_settings(folder: Path, *, is_media_here: bool) -> str:
    """A `.env` that is there stays, since it says where this machine's services are. Returns what to say."""
    if (folder / "secret-key").exists():
        shutil.copyfile(folder / "secret-key", settings.HOME / "secret-key")
    saved, own = folder / ".env", settings.HOME / ".env"
    if not saved.exists() or (own.exists() and own.read_bytes() == saved.read_bytes()):
        return ""
    saved.chmod(0o600)
    if own.exists():
        return f"Your .env is kept. The backup's is {saved.replace(own.with_name('.env.from-backup'))}."
    saved.replace(own)
    old_root = Path(home.variables().get("WILDLIFE_MEDIA_ROOT", settings.MEDIA_ROOT))
    if old_root == settings.MEDIA_ROOT or (not is_media_here and (old_root / root.MARKER).exists()):
        return ""
    home.forget("WILDLIFE_MEDIA_ROOT")
    return f"The media folder is now {settings.MEDIA_ROOT}, and no longer {old_root}."


def _copy_sqlite(source: Path, destination: Path) -> None:
    try:
        with (
            closing(sqlite3.connect(source, timeout=30)) as live,
            closing(sqlite3.connect(destination)) as copy,
        ):
            live.backup(copy)
    except sqlite3.Error as error:
        raise BackupError(f"The database could not be copied: {error}.") from error


def _run(program: str, *arguments: str) -> None:
    """The password goes in the environment, where other users cannot see it."""
    if not shutil.which(program):
        raise BackupError(f"A backup needs {program}. Install PostgreSQL's client, no older than the server.")
    database = connection.settings_dict
    given = {name: database[name] for name in ("HOST", "PORT", "USER", "PASSWORD")}
    given["DATABASE"] = database["NAME"]
    given |= {name.upper(): value for name, value in database["OPTIONS"].items() if name.startswith("ssl")}
    env = os.environ | {f"PG{name}": str(value) for name, value in given.items() if value}
    command = [program, *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise BackupError(f"{program} failed: {done.stderr.strip()[-500:]}")
