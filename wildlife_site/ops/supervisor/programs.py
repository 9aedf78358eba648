"""The services, and which of them each role runs."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from django.conf import settings

from wildlife_site import home
from wildlife_site.ops.supervisor.workers import DELIVERY, HEARTBEAT_S, HOUSEKEEPING, SOURCES

# -P keeps the current folder's own modules out.
PYTHON = [sys.executable, "-P", "-m"]
CELERY = ["celery", "--app", "wildlife_site"]
WILDLIFE = "wildlife_site.cli"


@dataclass(frozen=True)
class Program:
    """What one service runs."""

    name: str
    command: list[str]
    is_python: bool = True  # then the command starts with a module, as it would after `python -m`
    niceness: int = 0
    # Most are simply killed: the database is the record, and their work is resumed from it.
    stop_signal: str = "KILL"
    held_by: str = ""  # a file; the service does not start while that exists


class Role(StrEnum):
    WEB = "web"
    GPU = "gpu"
    CPU = "cpu"
    STREAM = "stream"
    SOURCES = "sources"


PIPELINE = (Role.GPU, Role.CPU)


def programs_for(
    roles: Collection[Role], host: str = "", port: int = 0, folder: Path | None = None
) -> list[Program]:
    by_role = {
        # Less nice than the others, since a live camera cannot wait for a render.
        Role.GPU: [_worker("gpu", "--concurrency", "1", niceness=4)],
        # Any periodic job may run twice, so each machine does its own and none depends on another's.
        Role.CPU: [
            _worker("cpu", "--concurrency", str(settings.CPU_WORKERS)),
            Program(HOUSEKEEPING, [WILDLIFE, "housekeeping"]),
        ],
        Role.STREAM: [_worker("stream", "--pool", "solo", niceness=0)],
        Role.WEB: [_web(host, port), Program(DELIVERY, [WILDLIFE, "deliver"])],
        Role.SOURCES: [Program(SOURCES, [WILDLIFE, "watch", *([str(folder)] if folder else [])])],
    }
    own_redis = [] if settings.REDIS_URL else [_redis()]
    return own_redis + [program for role in by_role if role in roles for program in by_role[role]]


def _web(host: str, port: int) -> Program:
    options = ["--host", host, "--port", str(port), "--lifespan", "off", "--log-level", "warning"]
    options += ["--ws", "websockets-sansio", "--ws-max-size", "65536", "--timeout-graceful-shutdown", "1"]
    return Program("web", ["uvicorn", "wildlife_site.asgi:application", *options], stop_signal="TERM")


def _redis() -> Program:
    socket = home.socket_of("redis")
    socket.parent.mkdir(mode=0o700, exist_ok=True)
    options = ["--port", "0", "--unixsocket", str(socket), "--unixsocketperm", "700", "--save", ""]
    options += ["--dir", str(socket.parent), "--hz", "1"]  # by default it wakes ten times a second to tidy up
    return Program("redis", ["redis-server", *options], is_python=False, stop_signal="TERM")


def _worker(queue: str, *options: str, niceness: int = 10) -> Program:
    """Its niceness lets the channel and the console go first when the cores are full."""
    # Quiet, as its banner would put the broker's address in the log.
    command = [*CELERY, "--quiet", "worker", "--queues", queue, "--hostname", f"{queue}@{settings.MACHINE}"]
    command += ["--without-gossip", "--without-mingle", "--heartbeat-interval", str(HEARTBEAT_S), *options]
    return Program(queue, command, niceness=niceness)
