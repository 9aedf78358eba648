"""Benchmarks run with Django set up, in a home that is thrown away."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import django

HOME = Path(tempfile.mkdtemp(prefix="wildlife-benchmark-"))
(HOME / "run").mkdir()
atexit.register(shutil.rmtree, HOME, ignore_errors=True)
os.environ.update(WILDLIFE_HOME=str(HOME), DJANGO_SETTINGS_MODULE="wildlife_site.settings")
django.setup()


def table(headings, rows):
    print(
        "",
        *(f"| {' | '.join(map(str, row))} |" for row in (headings, ["---"] * len(headings), *rows)),
        sep="\n",
    )
