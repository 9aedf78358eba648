import gc
import os
import sys

from celery import Celery, bootsteps
from celery.signals import setup_logging, worker_before_create_process
from celery.worker.control import inspect_command

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "wildlife_site.settings")

app = Celery("wildlife")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


class ExitAtOnceAfterAnError(bootsteps.StartStopStep):
    """Losing Redis can crash a worker, whose orderly stop then waits for ever. Its supervisor restarts it."""

    def close(self, worker: object) -> None:
        if isinstance(sys.exception(), Exception):
            os._exit(1)


app.steps["worker"].add(ExitAtOnceAfterAnError)


@setup_logging.connect
def keep_djangos_logging(**signal: object) -> None:
    """With a receiver here, Celery leaves the handlers alone."""


@worker_before_create_process.connect
def share_memory_with_the_pool(**signal: object) -> None:
    """The garbage collector writes to each object that it visits, which gives every process its own copy."""
    gc.freeze()


@inspect_command()
def conf(state: object, **options: object) -> dict[str, object]:
    """In place of Celery's own, which would hand Flower every setting, stream key and all."""
    return {}
