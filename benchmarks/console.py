"""Each page's queries and time with 1,000 clips and with 100,000, which have five sightings each.

usage: python -m benchmarks.console [CLIPS]

The two databases are asked in turn, so that a busy machine slows both alike.
"""

import sqlite3
import statistics
import sys
import time
from contextlib import closing

from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import archive
from tests.support.console import signed_in
from wildlife_site.ops.monitoring import totals
from wildlife_site.ops.supervisor import startup

SMALL, REPEATS = 1000, 7


def main(large):
    def use(size):
        connection.close()
        connection.settings_dict["NAME"] = settings.HOME / f"{size}.sqlite3"

    settings.ALLOWED_HOSTS = ["testserver"]
    use(SMALL)
    startup.prepare_home()
    clients = {"operator": signed_in("operator", "Operators"), "viewer": signed_in("viewer", "Viewers")}
    with closing(sqlite3.connect(settings.HOME / f"{large}.sqlite3")) as copy:
        connection.connection.backup(copy)
    for size in (SMALL, large):
        use(size)
        archive.grow_to(size)
        began = time.perf_counter()
        totals.recount_if_stale()
        print(f"Housekeeping counts {size:,} clips' totals in {time.perf_counter() - began:.1f} s.")

    print(f"\n| Page | As | Queries | {SMALL:,} clips | {large:,} clips | Ratio |\n|---|---|---|---|---|---|")
    for name, url in archive.pages().items():
        for role, client in clients.items():
            times, queries = {SMALL: [], large: []}, set()
            for size in [SMALL, large] * REPEATS:
                use(size)
                if (status := client.get(url, follow=True).status_code) != 200:
                    assert role == "viewer", (url, status)
                    break
                with CaptureQueriesContext(connection) as captured:
                    began = time.perf_counter()
                    client.get(url, follow=True)
                    times[size].append(1000 * (time.perf_counter() - began))
                queries.add(len(captured))
            else:
                few, many = map(statistics.median, times.values())
                counts = " or ".join(map(str, sorted(queries)))
                print(
                    f"| {name} | {role} | {counts} | {few:.0f} ms | {many:.0f} ms | {many / few:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
