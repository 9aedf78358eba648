"""What a home needs before anything runs in it. All of this is quick when there is nothing to do."""

import secrets
import shlex
import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError
from django.db import OperationalError, connection

from clips.errors import ModelUnavailable, Outage
from clips.inference import choice
from clips.models import Clip
from clips.storage import root, store
from wildlife_site.ops.models import SharedStorage
from wildlife_site.ops.programs import WILDLIFE, Role, models_for
from wildlife_site.ops.records import backups, migrating

FIRST_ADMIN = "admin"


def command_line(arguments: str) -> str:
    """What to type, from any shell, to run a command in this home."""
    program = shlex.quote(str(Path(sys.executable).with_name("wildlife")))
    return f"WILDLIFE_HOME={shlex.quote(str(settings.HOME))} {program} {arguments}"


def prepare_home() -> None:
    try:
        migrating.bring_up_to_date()
        _require_our_storage()
        settings.FILLER_DIR.mkdir(exist_ok=True)
    except OperationalError as error:
        raise ImproperlyConfigured(f"The database cannot be used: {error}") from error
    except (Outage, OSError, backups.BackupError) as error:
        raise ImproperlyConfigured(error) from error


def _require_our_storage() -> None:
    shared, is_new = SharedStorage.objects.first(), not Clip.objects.exists()
    if not settings.STORAGE:
        if shared:
            raise ImproperlyConfigured("This database keeps its media in a bucket. Set WILDLIFE_STORAGE_URL.")
        if is_new:
            store.create()
        store.check()
        return
    if not (shared or is_new):
        raise ImproperlyConfigured(
            "This database keeps its media in a folder. Unset WILDLIFE_STORAGE_URL, and use `wildlife move`."
        )
    root.create()
    shared = shared or SharedStorage.objects.get_or_create(pk=1, defaults={"marker": store.create()})[0]
    if store.read(root.MARKER).decode() != shared.marker:
        raise ImproperlyConfigured("WILDLIFE_STORAGE_URL names another installation's bucket.")


def require_all_shared_or_none(roles: Collection[Role]) -> None:
    shared = {
        "WILDLIFE_DATABASE_URL": connection.vendor != "sqlite",
        "WILDLIFE_REDIS_URL": settings.REDIS_URL,
        "WILDLIFE_STORAGE_URL": settings.STORAGE,
    }
    if (
        any(shared.values())
        and set(roles) != set(Role)
        and (unset := [one for one in shared if not shared[one]])
    ):
        raise CommandError(f"To work with other machines, set {' and '.join(unset)} too.")


def require_programs() -> None:
    needed = ["ffmpeg"] if settings.REDIS_URL else ["ffmpeg", "redis-server"]
    if missing := [program for program in needed if not shutil.which(program)]:
        raise CommandError(
            f"Install {' and '.join(missing)} first: `sudo apt-get install {' '.join(missing)}` on Debian or "
            f"Ubuntu, `brew install {' '.join(missing).replace('-server', '')}` on macOS."
        )


def require_models(roles: Collection[Role]) -> None:
    kinds = models_for(roles)
    try:
        settled = all(map(choice.is_settled, kinds))
    except ModelUnavailable as error:
        raise CommandError(error) from error
    # In a process of its own, which takes torch's gigabyte with it when it ends.
    if not settled and subprocess.run([*WILDLIFE, "models", *kinds], stdout=sys.__stderr__).returncode:
        raise CommandError("Nothing can be checked for people without its models, so nothing was started.")


def create_first_admin() -> str | None:
    """Returns the password, which is never stored, if there was no admin yet."""
    if User.objects.filter(is_superuser=True).exists() or User.objects.filter(username=FIRST_ADMIN).exists():
        return None
    password = "-".join(secrets.token_hex(3) for _ in range(3))
    User.objects.create_superuser(FIRST_ADMIN, password=password)
    return password
