"""Runs Flower for as long as someone is looking at it, since it takes as much memory as a worker."""

import socket
import subprocess
import threading
import time
from contextlib import suppress

from django.conf import settings

from clips.child_processes import ending_with_parent
from wildlife_site import home
from wildlife_site.ops.supervisor.programs import CELERY, PYTHON

START_WITHIN_S, UNUSED_FOR_S = 30, 600


class Flower:
    """It has no sign-in, so it listens on a private socket, and the console passes operators on."""

    def __init__(self) -> None:
        self._lock, self._used_at = threading.Lock(), 0.0
        self._thread: threading.Thread | None = None

    def use(self) -> None:
        """Starts it if need be, and waits until it answers or has failed."""
        with self._lock:
            self._used_at = time.monotonic()
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, daemon=True, name="flower")
                self._thread.start()
            thread, deadline = self._thread, self._used_at + START_WITHIN_S
        while thread.is_alive() and not _answers() and time.monotonic() < deadline:
            time.sleep(0.1)

    def _run(self) -> None:
        """In a thread that lasts, as the system ends Flower along with the thread that started it."""
        path = home.socket_of("flower")
        path.parent.mkdir(mode=0o700, exist_ok=True)
        options = [f"--unix-socket={path}", "--url-prefix=flower", "--read-only", "--max-tasks=5000"]
        command = ending_with_parent(["nice", *PYTHON, *CELERY, "flower", *options])
        with subprocess.Popen(command, cwd=settings.HOME, stdin=subprocess.DEVNULL) as process:
            while process.poll() is None and time.monotonic() - self._used_at < UNUSED_FOR_S:
                time.sleep(1)
            process.kill()


def _answers() -> bool:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(home.socket_of("flower")))
        return True
    return False


FLOWER = Flower()
