"""What a home needs before anything runs in it. All of this is quick when there is nothing to do."""

import secrets
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from clips.errors import ModelUnavailable, Outage
from clips.inference import choice
from clips.inference.catalogue import Kind
from clips.models import Clip
from clips.storage import root

WILDLIFE = [sys.executable, "-P", "-m", "wildlife_site.cli"]
FIRST_ADMIN = "admin"


def command_line(arguments: str) -> str:
    """What to type, from any shell, to run a command in this home."""
    program = shlex.quote(str(Path(sys.executable).with_name("wildlife")))
    return f"WILDLIFE_HOME={shlex.quote(str(settings.HOME))} {program} {arguments}"


def prepare_home() -> None:
    with FileLock(settings.HOME / "run" / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False)
    try:
        if not Clip.objects.exists():
            root.create()
        root.mounted()
        settings.FILLER_DIR.mkdir(exist_ok=True)
    except (Outage, OSError) as error:
        raise ImproperlyConfigured(error) from error


def require_programs() -> None:
    needed = ["ffmpeg"] if settings.REDIS_URL else ["ffmpeg", "redis-server"]
    if missing := [program for program in needed if not shutil.which(program)]:
        raise CommandError(
            f"Install {' and '.join(missing)} first: `sudo apt-get install {' '.join(missing)}` on Debian or "
            f"Ubuntu, `brew install {' '.join(missing).replace('-server', '')}` on macOS."
        )


def require_models() -> None:
    try:
        settled = all(choice.is_settled(kind) for kind in Kind)
    except ModelUnavailable as error:
        raise CommandError(error) from error
    # In a process of its own, which takes torch's gigabyte with it when it ends.
    if not settled and subprocess.run([*WILDLIFE, "models"], stdout=sys.__stderr__).returncode:
        raise CommandError("Nothing can be checked for people without its models, so nothing was started.")


def create_first_admin() -> str | None:
    """Returns the password, which is never stored, if there was no admin yet."""
    if User.objects.filter(is_superuser=True).exists() or User.objects.filter(username=FIRST_ADMIN).exists():
        return None
    password = "-".join(secrets.token_hex(3) for _ in range(3))
    User.objects.create_superuser(FIRST_ADMIN, password=password)
    return password
