import os
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

from celery.worker import state

from tests.support.home import ROOT
from wildlife_site.ops.supervisor import idle_workers


def test_a_pool_is_replaced_once_after_its_work_and_never_during_it(settings, monkeypatch):
    now, pool = [1.0], Mock(num_processes=2)
    monkeypatch.setattr(idle_workers, "time", SimpleNamespace(monotonic=lambda: now[0]))
    step = idle_workers.FreeIdleMemory(Mock())

    def replacements_after_a_wait(*running):
        now[0] += settings.IDLE_S + 1
        monkeypatch.setattr(state, "reserved_requests", [SimpleNamespace(name=name) for name in running])
        step._free_if_idle(pool)
        return pool.shrink.call_count

    running = [(), (idle_workers.PING,), (), ("wildlife.gate",), ("wildlife.gate",), (), ()]
    assert [replacements_after_a_wait(*process) for process in running] == [0, 0, 0, 0, 0, 1, 1]
    pool.grow.assert_called_once_with(2)


def test_a_worker_that_crashes_exits_although_its_pool_will_not_stop():
    program = """if True:
        import time
        from celery.concurrency.solo import TaskPool
        from celery.worker.consumer import Consumer
        from wildlife_site.celery import app
        Consumer.start = lambda self: 1 / 0
        TaskPool.on_stop = lambda self: time.sleep(600)
        app.worker_main(["worker", "--pool", "solo", "--without-gossip", "--without-mingle"])
    """
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, cwd=ROOT, capture_output=True, timeout=120
    )
    assert (done.returncode, b"Unrecoverable error: ZeroDivisionError" in done.stderr) == (1, True)
