"""Compilations that are ordered in the console."""

import logging
import shutil
import time
from dataclasses import replace

from django.conf import settings

from clips.errors import Outage
from clips.json_values import from_json, to_json
from clips.media.runner import FfmpegError
from clips.models import Job
from clips.models.stages import Priority
from clips.pipeline import jobs
from clips.pipeline.attempts import Attempt, LeaseLost
from clips.storage import faults, store
from streaming.compilation import service
from streaming.compilation.orders import CannotCompile, Order

MOST_WAITING = 20
log = logging.getLogger(__name__)


def order(what: Order) -> Job:
    service.check(what)
    waiting = Job.objects.compilations().unfinished()
    if waiting.count() >= MOST_WAITING:
        raise CannotCompile(f"{MOST_WAITING} films are waiting already.")
    if what.remake_of and waiting.filter(arguments__remake_of=what.remake_of).exists():
        raise CannotCompile("It is being made again already.")
    name = what.title or (what.output.name if what.output else "A film")
    return jobs.add(Job.Kind.COMPILATION, Priority.URGENT, to_json(what), name)


def order_once(what: Order) -> Job:
    """For a button, which may be pressed twice."""
    if to_json(what) in list(Job.objects.compilations().unfinished().values_list("arguments", flat=True)):
        raise CannotCompile("That one is being made already.")
    return order(what)


def make(attempt: Attempt[Job]) -> None:
    def report(share: float) -> None:
        if attempt.paused.is_set():  # for a fresh start, which deletes every compilation
            raise LeaseLost
        attempt.report(share)

    job, ordered = attempt.row, from_json(Order, attempt.row.arguments)
    if job.attempts > 1 or job.progress:
        _remove_what_a_dead_worker_left()
    # It may have been ordered on another machine.
    output = ordered.output and settings.COMPILATIONS_DIR / ordered.output.name
    try:
        with faults.as_outages(reads_other_drives=True):
            service.make_compilation(replace(ordered, output=output, job_number=job.pk), report)
    except Outage as error:
        if _storage_answers():
            raise CannotCompile(str(error)) from error
        raise
    except (FfmpegError, OSError) as error:
        log.warning("Compilation %s failed: %s", job.pk, error)
        why = error.strerror if isinstance(error, OSError) else ""
        raise CannotCompile(f"The video could not be made. {why or 'The log has the details'}.") from error


def _remove_what_a_dead_worker_left() -> None:
    for folder in settings.COMPILATIONS_DIR.glob(f"{service.PARTIAL}*"):
        # `render_file` may be writing to one.
        if all(time.time() - path.stat().st_mtime > 10 for path in (folder, *folder.iterdir())):
            shutil.rmtree(folder, ignore_errors=True)


def _storage_answers() -> bool:
    """If it does, the outage is a full disk, and making the compilation again would not help."""
    try:
        store.check()
        faults.check_writable()
    except Outage:
        return False
    return True
