"""Keeps tests that use the database quick: they are rolled back, and share what is slow to build."""

import traceback
from contextlib import nullcontext, suppress

from django.conf import settings
from django.db import connection, transaction

from clips.coordination import leases
from clips.storage import store


def act_as_if_committing(monkeypatch):
    """Each outermost transaction of the code under test is really a savepoint within the test's own.

    Its `on_commit` hooks run as it ends, just as they would after a real commit.
    """
    depth = len(connection.atomic_blocks)
    on_commit, leave = connection.on_commit, transaction.Atomic.__exit__
    ours = transaction.get_connection()

    def run_hooks():
        if transaction.get_connection() is ours and len(ours.atomic_blocks) == depth:
            hooks, ours.run_on_commit = ours.run_on_commit, []
            for _, hook, is_robust in hooks:
                with suppress(Exception) if is_robust else nullcontext():
                    hook()

    monkeypatch.setattr(ours, "on_commit", lambda *hook: (on_commit(*hook), run_hooks()))
    monkeypatch.setattr(transaction.Atomic, "__exit__", lambda *ending: leave(*ending) or run_hooks())
    monkeypatch.setattr(ours, "close", lambda: None)
    monkeypatch.setattr(leases, "RENEW_S", 600)  # from another thread, which could not see the row


def note_storage_calls_in_transactions(monkeypatch):
    """Returns a list that fills with their stacks. Slow storage would hold up every other transaction."""
    ours, depth, stacks = transaction.get_connection(), len(connection.atomic_blocks), []
    backend = store.backend

    def noting():
        current = transaction.get_connection()
        if len(current.atomic_blocks) > (depth if current is ours else 0):
            stack = traceback.extract_stack()
            stacks.extend(
                [[frame for frame in stack if "site-packages" not in frame.filename]]
                * (stack[-2].name != "address")
            )
        return backend()

    monkeypatch.setattr(store, "backend", noting)
    return stacks


_built = {}


def built_once(area, build):
    """Calls `build` in the first test. Later ones get a copy of the rows and files that it made."""
    key = build.__code__, area.pk
    if key in _built:
        _restore(*_built[key])
        area.refresh_from_db()
    else:
        build()
        if connection.vendor == "sqlite":
            _built[key] = rows(("clips_", "species_", "highlights_", "streaming_")), _files()


def rows(starts=("",)):
    """Of the tables whose names start like this."""
    tables = [name for name in connection.introspection.table_names() if name.startswith(starts)]
    return {name: connection.cursor().execute(f"SELECT * FROM {name}").fetchall() for name in tables}


def put_back(tables):
    cursor = connection.cursor()
    for name, saved in tables.items():
        cursor.execute(f"DELETE FROM {name}")
        for row in saved:
            cursor.execute(f"INSERT INTO {name} VALUES ({', '.join(['%s'] * len(row))})", row)


def _files():
    root = settings.MEDIA_ROOT
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def _restore(tables, files):
    put_back(tables)
    for name, content in files.items():
        (settings.MEDIA_ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (settings.MEDIA_ROOT / name).write_bytes(content)
