"""A row among Django's own records of migrations, which shows that an upgrade began and did not end."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

# No app has this name, so Django passes over the row. Its own name is how many migrations there were before.
MARKER = "unfinished_upgrade"


@contextmanager
def upgrading() -> Iterator[None]:
    (recorder := MigrationRecorder(connection)).ensure_schema()
    if not is_half_migrated():
        recorder.migration_qs.filter(app=MARKER).delete()
        recorder.record_applied(MARKER, str(recorder.migration_qs.count()))
    yield
    recorder.migration_qs.filter(app=MARKER).delete()


def is_half_migrated() -> bool:
    applied = MigrationRecorder(connection).applied_migrations()
    return any(app == MARKER and int(count) < len(applied) - 1 for app, count in applied)
