"""One month's report from 1,000 clips, and from 100,000 that lie before and after the same month.

usage: python -m benchmarks.report [CLIPS]
"""

import sqlite3
import statistics
import sys
import time
from contextlib import closing
from datetime import date, timedelta

from django.conf import settings
from django.db import connection

from benchmarks import table
from species.exports import report_files
from species.reports.report import Report
from species.reports.scope import Scope
from tests.support import archive
from wildlife_site.ops.supervisor import startup

SMALL, REPEATS = 1000, 5
MONTH = {"since": date(2025, 1, 1), "until": date(2025, 1, 31)}


def time_of(number):
    if number < SMALL:
        return archive.START + timedelta(days=31) * number / SMALL
    away = timedelta(minutes=5 * number)
    return archive.START - away if number % 2 else archive.START + timedelta(days=31) + away


def use(size):
    connection.close()
    connection.settings_dict["NAME"] = settings.HOME / f"{size}.sqlite3"


def main(large):
    use(SMALL)
    startup.prepare_home()
    archive.grow_to(SMALL, time_of)
    with closing(sqlite3.connect(settings.HOME / f"{large}.sqlite3")) as copy:
        connection.connection.backup(copy)
    use(large)
    archive.grow_to(large, time_of)
    rows = []
    for name, stream in {"Spreadsheet": report_files.as_spreadsheet, "Page": report_files.as_page}.items():
        times, visits = {SMALL: [], large: []}, set()
        for size in [SMALL, large] * REPEATS:
            use(size)
            began = time.perf_counter()
            b"".join(stream(report := Report(Scope(**MONTH))))
            times[size].append(time.perf_counter() - began)
            visits.add(len(report.visits))
        few, many = map(statistics.median, times.values())
        rows.append(
            [name, " or ".join(map(str, visits)), f"{few:.2f} s", f"{many:.2f} s", f"{many / few:.2f}"]
        )
    table(["Report", "Visits", f"{SMALL:,} clips", f"{large:,} clips", "Ratio"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
