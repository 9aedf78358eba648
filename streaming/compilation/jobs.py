"""Compilations that are ordered in the console. One is made at a time, so that a worker stays free."""

import logging
import shutil
import time
from dataclasses import replace

from django.conf import settings
from django.db.models import F

from clips.coordination import leases
from clips.errors import BadFootage, Outage
from clips.json_values import from_json, to_json
from clips.media.runner import FfmpegError
from clips.models import Pause
from clips.pipeline.runner import MAX_ATTEMPTS
from clips.storage import faults, store
from streaming.compilation import service
from streaming.compilation.orders import CannotCompile, Order
from streaming.models import CompilationJob

REPORT_EVERY_S = 1.0
MOST_WAITING = 20

log = logging.getLogger(__name__)


class Cancelled(Exception):
    pass


def order(what: Order) -> CompilationJob:
    """Records the order. Housekeeping then has a worker make the compilation."""
    service.check(what)
    if CompilationJob.objects.filter(error="").count() >= MOST_WAITING:
        raise CannotCompile(f"{MOST_WAITING} compilations are waiting already.")
    if (
        what.remake_of
        and CompilationJob.objects.filter(error="", order_json__remake_of=what.remake_of).exists()
    ):
        raise CannotCompile("It is being made again already.")
    return CompilationJob.objects.create(order_json=to_json(what))


def order_once(what: Order) -> CompilationJob:
    """For a button, which may be pressed twice."""
    waiting = CompilationJob.objects.filter(error="").values_list("order_json", flat=True)
    if to_json(what) in list(waiting):
        raise CannotCompile("That one is being made already.")
    return order(what)


def cancel(job: CompilationJob) -> None:
    """A worker that is making it stops when it next reports its progress."""
    job.delete()


def make_next() -> None:
    """Raises Taken while another is being made. A job whose worker died is simply the next."""
    if not CompilationJob.objects.filter(error="").exists():
        return
    with leases.exclusive("compilation"):
        if (job := CompilationJob.objects.filter(error="").first()) is None:
            return
        row = CompilationJob.objects.filter(pk=job.pk)
        if job.attempts:
            _remove_what_a_dead_worker_left()
        if job.attempts >= MAX_ATTEMPTS:
            row.update(error=f"Its worker died {MAX_ATTEMPTS} times, perhaps for lack of memory.")
            return
        row.update(attempts=F("attempts") + 1, progress=0)
        reported_at = time.monotonic()

        def report(share: float) -> None:
            nonlocal reported_at
            if time.monotonic() - reported_at > REPORT_EVERY_S:
                reported_at = time.monotonic()
                if Pause.holding(Pause.EVERYTHING).exists() or not row.update(progress=share):
                    raise Cancelled

        try:
            ordered = from_json(Order, job.order_json)
            # It may have been ordered on another machine.
            output = ordered.output and settings.COMPILATIONS_DIR / ordered.output.name
            with faults.as_outages(reads_other_drives=True):
                service.make_compilation(replace(ordered, output=output, job_number=job.pk), report)
        except Cancelled:
            row.delete()
        except Outage as error:
            row.update(error=str(error) if _storage_answers() else "")
            row.update(attempts=F("attempts") - 1)
        except (CannotCompile, BadFootage) as error:
            row.update(error=str(error))
        except (FfmpegError, OSError) as error:
            log.warning("Compilation %s failed: %s", job.pk, error)
            why = error.strerror if isinstance(error, OSError) else ""
            row.update(error=f"The video could not be made. {why or 'The log has the details'}.")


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
