"""SQLite in the home, or the PostgreSQL server that is named."""

from typing import Any

from wildlife_site import addresses
from wildlife_site.settings.environment import env
from wildlife_site.settings.places import HOME

DATABASES: dict[str, Any]
if "WILDLIFE_DATABASE_URL" in env:
    DATABASES = {"default": addresses.database(env["WILDLIFE_DATABASE_URL"])}
else:
    _options = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # FULL, because a source file is removed on the strength of a commit.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME / "wildlife.sqlite3",
            "OPTIONS": _options,
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
