"""Lets a test that is rolled back see what happens on a commit."""

from contextlib import nullcontext, suppress

from django.db import connection, transaction

from clips.coordination import leases


def act_as_if_committing(monkeypatch):
    """Each outermost transaction of the code under test is really a savepoint within the test's own.

    Its `on_commit` hooks run as it ends, just as they would after a real commit.
    """
    depth = len(connection.atomic_blocks)
    on_commit, leave = connection.on_commit, transaction.Atomic.__exit__
    ours = transaction.get_connection()

    def run_hooks():
        while (
            transaction.get_connection() is ours and len(ours.atomic_blocks) == depth and ours.run_on_commit
        ):
            _, hook, is_robust = ours.run_on_commit.pop(0)
            with suppress(Exception) if is_robust else nullcontext():
                hook()

    monkeypatch.setattr(ours, "on_commit", lambda *hook: (on_commit(*hook), run_hooks()))
    monkeypatch.setattr(transaction.Atomic, "__exit__", lambda *ending: leave(*ending) or run_hooks())
    monkeypatch.setattr(ours, "close", lambda: None)
    monkeypatch.setattr(leases, "RENEW_S", 600)  # from another thread, which could not see the row
