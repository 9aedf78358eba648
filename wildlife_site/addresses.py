"""Turns the addresses of shared services into settings. No message repeats one, as each holds a password."""

from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from clips.addresses import is_address

# A machine that is cut off must notice, and must not keep every other waiting for its transaction.
POSTGRESQL_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 2,
    "tcp_user_timeout": 15_000,
    "options": (
        "-c idle_in_transaction_session_timeout=60s -c tcp_keepalives_idle=10 -c tcp_user_timeout=15s "
        "-c lock_timeout=10s"  # less than the channel's lease
    ),
}


def database(url: str) -> dict[str, Any]:
    try:
        found: dict[str, Any] = dict(dj_database_url.parse(url))
    except ValueError:
        found = {}
    if not (found.get("ENGINE", "").endswith("postgresql") and found["NAME"]):
        example = "postgresql://user:password@host/name"
        raise ImproperlyConfigured(f"The database's address must look like {example}.")
    options = POSTGRESQL_OPTIONS | found.get("OPTIONS", {})
    return found | {"ENGINE": "wildlife_site.postgresql", "OPTIONS": options}


def broker(redis_url: str) -> str:
    """As Celery spells it."""
    if not (redis_url.startswith("unix://") or is_address(redis_url, ("redis", "rediss"))):
        raise ImproperlyConfigured("Redis's address must look like redis://:password@host:6379/0.")
    parts = urlsplit(redis_url)
    if parts.scheme == "rediss" and "ssl_cert_reqs" not in parts.query:  # Celery would not check it
        return f"{redis_url}{'&' if parts.query else '?'}ssl_cert_reqs=required"
    return redis_url.replace("unix://", "redis+socket://").replace("?db=", "?virtual_host=")
