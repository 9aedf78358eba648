"""Compilations that are ordered in the console. One is made at a time, so that a worker stays free."""

import shutil
import time
from dataclasses import replace

from django.conf import settings
from django.db.models import F
from filelock import FileLock

from clips.errors import BadFootage, Outage
from clips.media.runner import FfmpegError
from clips.models import Pause
from clips.values import from_json, to_json
from clips.work import MAX_ATTEMPTS
from streaming.compilation import service
from streaming.compilation.service import CannotCompile, Order
from streaming.models import CompilationJob

REPORT_EVERY_S = 1.0
MOST_WAITING = 20


class Cancelled(Exception):
    pass


def order(what: Order) -> CompilationJob:
    """The scheduler has it made."""
    service.check(what)
    if CompilationJob.objects.filter(error="").count() >= MOST_WAITING:
        raise CannotCompile(f"{MOST_WAITING} compilations are waiting already.")
    return CompilationJob.objects.create(order_json=to_json(what))


def make_next() -> None:
    """Raises filelock's Timeout while another is being made. A job whose worker died is simply the next."""
    with FileLock(settings.HOME / "run" / "compilation.lock", blocking=False):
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
            service.make_compilation(replace(from_json(Order, job.order_json), job_number=job.pk), report)
        except Cancelled:
            row.delete()
        except (CannotCompile, BadFootage, FfmpegError, Outage, OSError) as error:
            row.update(error=str(error))


def _remove_what_a_dead_worker_left() -> None:
    for folder in settings.COMPILATIONS_DIR.glob(f"{service.PARTIAL}*"):
        # `render_file` may be writing to one.
        if all(time.time() - path.stat().st_mtime > 10 for path in (folder, *folder.iterdir())):
            shutil.rmtree(folder, ignore_errors=True)
