"""On a real service's path, this lets a test fail a query, keep a worker busy, or stop a stage at its worst
moment: done, but not committed.
"""

import os
import random
import sys
import time
from contextlib import suppress
from pathlib import Path


def set_traps(**_):
    from clips.pipeline.runner import Work

    finishing = Work.finishing

    def trapped(work):
        traps = Path(os.environ["WILDLIFE_HOME"], "traps")
        if work.clip.name == "poison.mp4" and work.stage_run.stage == "gate":
            os._exit(1)
        trap = traps / work.stage_run.stage
        if trap.exists():
            (traps / "pid").write_text(str(os.getpid()))
            (traps / "pid").rename(traps / f"{trap.name}.caught")
            while trap.exists():
                time.sleep(0.05)
        return finishing(work)

    Work.finishing = trapped


def long_job(seconds):
    time.sleep(seconds)


def fail_if_asked(execute, *query):
    """The file names a service and an error. Whichever of its queries takes the file away fails."""
    from django import db

    asked, error = Path(os.environ["FAILING_QUERY"]), None
    with suppress(FileNotFoundError):
        service, name = asked.read_text().split()
        if service in " ".join(sys.argv) and random.random() < 0.05:
            asked.unlink()
            error = getattr(db, name)("This query was made to fail.")
    if error:
        raise error
    return execute(*query)


def watch_queries(connection, **_):
    connection.execute_wrappers[:] = [fail_if_asked]


if "WILDLIFE_IS_SERVICE" in os.environ and "wildlife_site.ops.supervisor.parent" in sys.orig_argv:
    from celery import shared_task
    from celery.signals import worker_process_init

    worker_process_init.connect(set_traps)
    shared_task(ignore_result=True, name="long_job")(long_job)

if "FAILING_QUERY" in os.environ and "WILDLIFE_IS_SERVICE" in os.environ:
    from django.db.backends.signals import connection_created

    connection_created.connect(watch_queries)
