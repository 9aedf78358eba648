"""PostgreSQL, Redis and S3 on loopback, each of which can go away and come back."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
import redis

from tests.support.home import free_port, wait_for

PASSWORD = "sekrit-pass-4711"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


class Server:
    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()


class Postgres(Server):
    PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=Path("/missing/initdb")).parent

    def __init__(self):
        if not self.PROGRAMS.exists():
            pytest.skip("needs Debian's PostgreSQL: run scripts/test --slow")
        self.port, self._folder = free_port(), Path(tempfile.mkdtemp(prefix="wildlife-postgres-"))
        self._as = {"cwd": self._folder, **QUIET} | (
            {"user": "nobody"} if os.geteuid() == 0 else {}
        )  # it refuses root
        shutil.chown(self._folder, self._as.get("user", os.geteuid()))
        subprocess.run(
            [
                self.PROGRAMS / "initdb",
                "-D",
                "data",
                "-U",
                "wildlife",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-sync",
            ],
            check=True,
            **self._as,
        )
        self.url = self.url_through(self.port)

    def url_through(self, port):
        return f"postgresql://wildlife:{PASSWORD}@127.0.0.1:{port}/postgres"

    def start(self):
        options = ["-D", "data", "-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-F"]
        self._process = subprocess.Popen([self.PROGRAMS / "postgres", *options], **self._as)
        wait_for(self._answers, "PostgreSQL")

    def stop(self):
        """As in a crash."""
        self._process.send_signal(3)
        self._process.wait()

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def query(self, sql, *values):
        with psycopg.connect(self.url, autocommit=True) as database:
            cursor = database.execute(sql.replace("?", "%s"), values or None)
            return cursor.fetchall() if cursor.description else []

    def _answers(self):
        with suppress(psycopg.OperationalError):
            return self.query("SELECT 1")


class Redis(Server):
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--requirepass", PASSWORD, "--save", ""]
        self._process = subprocess.Popen(["redis-server", *options], **QUIET)
        wait_for(lambda: listens(self.port), "Redis")

    def stop(self):
        self._process.kill()
        self._process.wait()

    def empty(self):
        with redis.from_url(self.url) as client:
            client.flushall()


class Link(Server):
    """Passes connections on to a port. Stopped, it drops them and refuses more."""

    def __init__(self, to_port):
        self.port, self._to_port, self._sockets = free_port(), to_port, set()

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self._sockets.add(listener)
        self._accepting = threading.Thread(target=self._accept, args=[listener], daemon=True)
        self._accepting.start()

    def stop(self):
        for _ in range(2):  # one may be accepted meanwhile
            for connection in list(self._sockets):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            self._accepting.join()

    def _accept(self, listener):
        with listener, suppress(OSError):
            while True:
                caller = listener.accept()[0]
                try:
                    pair = caller, socket.create_connection(("127.0.0.1", self._to_port))
                except OSError:
                    caller.close()
                    continue
                self._sockets.update(pair)
                for ends in (pair, pair[::-1]):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._send_until_fault, args=ends, daemon=True).start()
        self._sockets.discard(listener)

    def _send_until_fault(self, source, destination):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                destination.sendall(data)
        with suppress(OSError):
            destination.shutdown(socket.SHUT_RDWR)
        self._sockets.discard(source)
        source.close()


class S3(Link):
    """moto's server keeps everything in memory, so it is the link to it that goes away."""

    def __init__(self):
        super().__init__(free_port())
        self.url = f"http://key:{PASSWORD}@127.0.0.1:{self.port}/wildlife/a-prefix"

    def __enter__(self):
        command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(self._to_port)]
        self._process = subprocess.Popen(command, env=os.environ | {"MOTO_SERVICE": "s3"}, **QUIET)
        wait_for(lambda: listens(self._to_port), "moto")
        return super().__enter__()

    def __exit__(self, *error):
        self.stop()
        self._process.kill()
        self._process.wait()


class Shared:
    def __init__(self, stack):
        self.postgres, self.redis, self.s3 = (stack.enter_context(kind()) for kind in (Postgres, Redis, S3))
        self.variables = {
            "WILDLIFE_DATABASE_URL": self.postgres.url,
            "WILDLIFE_REDIS_URL": self.redis.url,
            "WILDLIFE_STORAGE_URL": self.s3.url,
        }


@contextmanager
def shared_services():
    with ExitStack() as stack:
        yield Shared(stack)
