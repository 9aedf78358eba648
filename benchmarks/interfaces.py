"""The queries and processor time of pages, API calls and commands, with 1,000 clips and with 100,000.

usage: python -m benchmarks.interfaces [CLIPS]

Each clip has five sightings. The two databases are asked in turn, so that a busy machine slows both alike.
Commands run in this process, so their start-up is not counted.
"""

import io
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection, reset_queries
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.support import archive
from tests.support.console import signed_in
from wildlife_site.api import tokens
from wildlife_site.ops.monitoring import totals
from wildlife_site.ops.supervisor import startup

SMALL, REPEATS, ENOUGH_S = 1000, 7, 3
DAYS = ["--since", "2025-01-01", "--until", "2025-01-05"]
API_CALLS = [
    "clips",
    "clips/1",
    "clips?status=failed",
    "clips?species=Species 59",
    "clips?since=2025-01-01&until=2025-01-01",
    "clips?light=night",
    "sightings",
    "sightings?species=Species 59",
    "sightings?confirmed=true",
    "search?q=Camera 3",
    "highlights",
    "compilations",
    "events",
    "areas",
]
COMMANDS = {
    "report, five days": ["report", "--format", "csv", *DAYS],
    "report, everything": ["report", "--format", "csv", "--since", "2025-01-01"],
    "export csv, five days": ["export", "--format", "csv", *DAYS],
    "export csv, everything": ["export", "--format", "csv"],
}


def use(size):
    connection.close()
    connection.settings_dict["NAME"] = settings.HOME / f"{size}.sqlite3"


def get(client, url):
    assert client.get(url, follow=True).status_code == 200, url


def run(command):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output.csv")
        call_command(*command, "--output", output, stdout=io.StringIO(), stderr=io.StringIO())


def compare(name, who, ask, large):
    times, queries = {SMALL: [], large: []}, set()
    for size in [SMALL, large] * REPEATS:
        if size == SMALL and sum(times[large]) > ENOUGH_S:
            break
        use(size)
        connection.ensure_connection()
        reset_queries()
        with CaptureQueriesContext(connection) as captured:
            began = time.process_time()
            ask()
            times[size].append(time.process_time() - began)
        queries.add(len(captured))
    few, many = (1000 * statistics.median(own) for own in times.values())
    counts = " or ".join(map(str, sorted(queries)))
    print(f"| {name} | {who} | {counts} | {few:.0f} ms | {many:.0f} ms | {many / few:.1f} |", flush=True)


def main(large):
    settings.ALLOWED_HOSTS = ["testserver"]
    use(SMALL)
    startup.prepare_home()
    operator, viewer = signed_in("operator", "Operators"), signed_in("viewer", "Viewers")
    _, secret = tokens.issue(name="Benchmark", scopes=["read"], made_by=operator.user)
    program = Client(headers={"Authorization": f"Bearer {secret}"})
    with closing(sqlite3.connect(settings.HOME / f"{large}.sqlite3")) as copy:
        connection.connection.backup(copy)
    for size in (SMALL, large):
        use(size)
        archive.grow_to(size)
        began = time.process_time()
        totals.recount_if_stale()
        print(f"Housekeeping counts {size:,} clips' totals in {time.process_time() - began:.1f} s.")

    print(f"\n| What | As | Queries | {SMALL:,} clips | {large:,} clips | Ratio |\n|---|---|---|---|---|---|")
    for name, url in archive.pages().items():
        compare(name, "operator", partial(get, operator, url), large)
        if viewer.get(url, follow=True).status_code == 200:
            compare(name, "viewer", partial(get, viewer, url), large)
    for call in API_CALLS:
        compare(call, "API", partial(get, program, f"/api/v1/{call}"), large)
    for name, command in COMMANDS.items():
        compare(name, "command", partial(run, command), large)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
