"""Django's PostgreSQL back end, with transactions that take turns as SQLite's IMMEDIATE ones do.

So the same code is right on both: what a transaction has read stays true until it commits, and events' ids
are in the order of commit. Reads and single statements outside a transaction never wait for their turn.
A wait for a turn ends in an OperationalError after the connection's `lock_timeout`.
"""

from django.db.backends.postgresql import base

TRANSACTION_LOCK_ID = 0x77696C64  # any number that no other advisory lock has


class DatabaseWrapper(base.DatabaseWrapper):
    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        if not autocommit:
            try:
                with self.wrap_database_errors:
                    self.connection.execute("SELECT pg_advisory_xact_lock(%s)", [TRANSACTION_LOCK_ID])
            except BaseException:
                self.close()  # or it would be left in a transaction that nobody ends
                raise
