"""What a home needs before anything runs in it. All of this is quick when there is nothing to do."""

import secrets
import shlex
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError
from django.db import OperationalError, connection

from clips.errors import Outage, in_words
from wildlife_site import home
from wildlife_site.ops.backups import backup_file, media_check, migrating, preserved_state, restored_media
from wildlife_site.ops.backups.safeguards import site
from wildlife_site.ops.models import MediaStorage
from wildlife_site.ops.supervisor.programs import Role
from wildlife_site.web.access import active_superusers

FIRST_ADMIN = "admin"


def command_line(arguments: str) -> str:
    """What to type, from any shell, to run a command in this home."""
    program = shlex.quote(str(Path(sys.executable).with_name("wildlife")))
    return f"WILDLIFE_HOME={shlex.quote(str(settings.HOME))} {program} {arguments}"


def prepare_home(*, may_lack_media: bool = False) -> None:
    """With `may_lack_media`, storage that is away stops nothing. Housekeeping checks it when it is back."""
    try:
        media_check.refuse_a_lost_database()
        migrating.bring_up_to_date()
        settings.FILLER_DIR.mkdir(exist_ok=True)
        if preserved_state.is_yet_to_be_applied():
            preserved_state.apply(preserved_state.PreservedState())
        try:
            _compare_with_media()
        except (Outage, OSError) as error:
            if not (may_lack_media and MediaStorage.objects.filter(is_just_restored=False).exists()):
                raise
            print(f"{in_words(error)} New footage waits until it is back.", file=sys.stderr)
            _waiting_for_media().touch()
    except OperationalError as error:
        raise ImproperlyConfigured(f"The database cannot be used: {error}") from error
    except (Outage, OSError, backup_file.BackupError) as error:
        raise ImproperlyConfigured(error) from error


def compare_with_media_if_it_was_away() -> None:
    if _waiting_for_media().exists():
        _compare_with_media()


def _compare_with_media() -> None:
    media_check.require_our_storage()
    if pulled := restored_media.compare_if_due() or media_check.catch_up_with_storage():
        print(
            f"The database is older than the media. Clips taken down to be safe: {pulled}.", file=sys.stderr
        )
    site.save()
    _waiting_for_media().unlink(missing_ok=True)


def _waiting_for_media() -> Path:
    return settings.HOME / "run" / "waiting-for-media"


def require_a_sound_database() -> None:
    """Checked before the services start, or each of them would fail on the damage later."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            if (answer := cursor.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise ImproperlyConfigured(home.about_damaged_database(answer))


def require_all_shared_or_none(roles: Collection[Role]) -> None:
    shared = {
        "WILDLIFE_DATABASE_URL": connection.vendor != "sqlite",
        "WILDLIFE_REDIS_URL": settings.REDIS_URL,
        "WILDLIFE_STORAGE_URL": settings.STORAGE,
    }
    unset = [variable for variable, is_set in shared.items() if not is_set]
    if unset and any(shared.values()) and set(roles) != set(Role):
        raise CommandError(f"To work with other machines, set {' and '.join(unset)} too.")


def require_programs() -> None:
    needed = ["ffmpeg"] if settings.REDIS_URL else ["ffmpeg", "redis-server"]
    if missing := [program for program in needed if not shutil.which(program)]:
        raise CommandError(
            f"Install {' and '.join(missing)} first: `sudo apt-get install {' '.join(missing)}` on Debian or "
            f"Ubuntu, `brew install {' '.join(missing).replace('-server', '')}` on macOS."
        )


def ensure_an_admin() -> str | None:
    """If nobody can manage the users, makes or restores the first admin. Returns its new password."""
    if active_superusers().exists():
        return None
    password = "-".join(secrets.token_hex(3) for _ in range(3))
    rights = {"is_superuser": True, "is_active": True, "is_staff": True, "password": make_password(password)}
    User.objects.update_or_create(username=FIRST_ADMIN, defaults=rights)
    return password
