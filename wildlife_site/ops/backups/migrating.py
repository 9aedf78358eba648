"""Migrates the database, after taking a backup of it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from wildlife_site.ops.backups import backup_file, upgrade_marker

OUR_APPS = ("clips", "species", "highlights", "streaming", "ops", "api", "delivery", "website")
MIGRATION_LOCK_ID = 0x77696C65  # any number that no other advisory lock has


def pending() -> list[Any]:
    """Raises ImproperlyConfigured for a database that a later version has migrated."""
    loader = (executor := MigrationExecutor(connection)).loader
    if any(app in OUR_APPS for app, _ in loader.applied_migrations.keys() - loader.disk_migrations.keys()):
        raise ImproperlyConfigured(
            "A later version has changed this database. Upgrade this machine, or restore a backup."
        )
    return executor.migration_plan(loader.graph.leaf_nodes())


def bring_up_to_date() -> None:
    with _one_at_a_time():
        is_carrying_on = upgrade_marker.is_half_migrated()
        if not (pending() or is_carrying_on):
            return
        if "clips_clip" in connection.introspection.table_names() and not is_carrying_on:
            backup = backup_file.take_latest("before-upgrade")
            print(f"Backed up to {backup} before migrating.", file=sys.stderr)
        with upgrade_marker.upgrading():
            call_command("migrate", verbosity=0, interactive=False)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    with FileLock(settings.HOME / "run" / "migrate.lock"):
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET lock_timeout = 0")  # another machine's migration may take long
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK_ID])
        try:
            yield
        finally:
            connection.close()  # which lets go of that lock
