"""The database, the storage, and what should be running."""

from collections.abc import Iterator
from datetime import timedelta

import httpx
from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from clips.errors import Outage
from clips.storage import faults, root, store
from wildlife_site.ops.backups import media_check, migrating
from wildlife_site.ops.doctor import Finding, fault, note, ok
from wildlife_site.ops.monitoring import health
from wildlife_site.ops.monitoring.conditions import State
from wildlife_site.ops.supervisor.services import Services

MOST_CLOCK_ERROR = timedelta(seconds=5)


def database() -> Iterator[Finding]:
    is_sqlite = connection.vendor == "sqlite"
    try:
        media_check.refuse_a_lost_database()
        is_behind = migrating.pending()
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA quick_check(1)" if is_sqlite else "SELECT now()")
            (answer,) = cursor.fetchone()
    except DatabaseError as error:
        remedy = "`wildlife restore` a backup." if is_sqlite else "Start it, and check WILDLIFE_DATABASE_URL."
        yield fault(" ".join(str(error).split()), remedy)
        return
    if is_sqlite and answer != "ok":
        yield fault(f"It is damaged: {answer}", "`wildlife restore` a backup.")
    elif not is_sqlite and abs(timezone.now() - answer) > MOST_CLOCK_ERROR:
        remedy = "`sudo timedatectl set-ntp true` on both."
        yield fault("This machine's clock and the database's differ.", remedy)
    elif is_behind:
        yield note("It has yet to be set up for this version.", "`wildlife up` does that.")
    else:
        yield ok(f"{connection.display_name} answers.")


def disk() -> Iterator[Finding]:
    if migrating.pending():
        return
    try:
        faults.check_writable()
    except Outage as error:
        yield fault(str(error), f"Mount the drive, and let this user write to {settings.MEDIA_ROOT}.")
        return
    yield ok(f"{settings.MEDIA_ROOT} can be written to.")
    if address := settings.STORAGE:
        try:
            store.check()
            unsigned = httpx.get(f"{address.endpoint}/{address.bucket}/{address.prefix}{root.MARKER}")
        except (Outage, httpx.HTTPError) as error:
            yield fault(str(error), "Start the storage, and check WILDLIFE_STORAGE_URL.")
            return
        if unsigned.is_success:
            remedy = "Turn off anonymous access to it."
            yield fault("Anyone can read the bucket, and its originals show people.", remedy)
        else:
            yield ok("The bucket answers, and is private.")


def running() -> Iterator[Finding]:
    with Services() as services:
        is_stopped = services.claim() and not settings.STORAGE
    if is_stopped:
        yield note("Wildlife Pipeline is not running.", "`wildlife up`")
    if migrating.pending():
        return
    found = health.assess(asks_the_bucket=True)
    for condition in found.conditions:
        if is_stopped and condition.kind in health.NEED_THE_SERVICES:
            continue
        if condition.state == State.TROUBLE:
            where = f": {condition.url} in the console." if condition.url else ""
            yield fault(condition.trouble_text, condition.remedy + where)
        elif condition.state == State.STARTING:
            remedy = "That is to be expected while it is starting. Ask again in a minute."
            yield note(condition.trouble_text, remedy)
        elif condition.state != State.UNKNOWN:
            yield ok(condition.well_text)
    if not (is_stopped or found.troubles):
        yield ok(found.headline)
