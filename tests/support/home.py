"""A home that is used as a user would use it: through the `wildlife` command, in other processes."""

import hashlib
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
import requests
from filelock import FileLock

ROOT = Path(__file__).resolve().parents[2]
# For a query of clips. One is ready before its last stages have run.
IS_AT_REST = "id NOT IN (SELECT clip_id FROM clips_stagerun WHERE state IN ('pending', 'running'))"


def wait_for(condition, what, timeout_s=120, every_s=0.05):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(every_s)
    return result


def can_mount():
    trial = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/mnt"]
    return shutil.which("unshare") and not subprocess.run(trial, capture_output=True).returncode


def fill(disk):
    """Returns the file that fills it."""
    subprocess.run(["dd", "if=/dev/zero", f"of={disk}/other-files", "bs=64k"], capture_output=True)
    return disk / "other-files"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@cache
def migrated_database():
    """With no rows of its own. Migrating is slow, so it is kept until what it is made from changes."""
    made_from = [
        *sorted(ROOT.glob("[a-z]*/**/migrations/*.py")),
        ROOT / "wildlife_site/web/access.py",  # the groups' permissions
        ROOT / "scripts/constraints.txt",  # other packages' migrations
    ]
    version = hashlib.sha1(b"".join(path.read_bytes() for path in made_from)).hexdigest()
    kept = ROOT / ".pytest_cache/migrated" / f"{version}.sqlite3"
    kept.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(kept.with_name("lock")), tempfile.TemporaryDirectory() as folder:
        if not kept.exists():
            home = Home(Path(folder, "home"), PYTHONPATH=str(ROOT))
            home.run("migrate")
            home.query("VACUUM INTO ?", str(whole := Path(folder, "whole")))
            for outdated in kept.parent.glob("*.sqlite3"):
                outdated.unlink()
            Path(shutil.copy(whole, kept.with_name("unfinished"))).rename(kept)
    return kept


class Home:
    def __init__(self, path, **variables):
        self.path = path
        self.program = Path(sys.executable).with_name("wildlife")
        self.env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.env |= {"WILDLIFE_HOME": str(path), "TZ": "UTC", **variables}

    @classmethod
    def migrated(cls, path, **variables):
        if "WILDLIFE_DATABASE_URL" not in variables:
            path.mkdir(parents=True)
            shutil.copyfile(migrated_database(), path / "wildlife.sqlite3")
        return cls(path, **variables)

    @classmethod
    def with_fakes(cls, path, **variables):
        search_path = os.pathsep.join([str(ROOT / "tests/support/hooks"), str(ROOT)])
        home = cls.migrated(
            path,
            PYTHONPATH=search_path,
            XDG_CACHE_HOME=str(path.parent / "cache"),
            **{"WILDLIFE_PACE": "10"} | variables,
        )
        home.python("from tests.support import fakes; fakes.install()")
        (path / "traps").mkdir()
        return home

    def run(self, *arguments, check=True, timeout_s=1200):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            env=self.env,
            cwd=self.path.parent,
            capture_output=True,
            text=True,
            timeout=timeout_s,
        )
        assert not (check and done.returncode), done.stderr
        return done

    def python(self, code):
        return self.run("shell", "--no-imports", "-c", code).stdout

    def process(self, *arguments, **options):
        reports = json.loads(self.run("process", *arguments, "--json", **options).stdout)
        return {Path(report["source"]).name: report for report in reports}

    def query(self, sql, *values):
        with closing(
            sqlite3.connect(self.path / "wildlife.sqlite3", timeout=30, isolation_level=None)
        ) as database:
            return database.execute(sql, values).fetchall()

    @contextmanager
    def small_disk(self, size):
        """For the media. Only this home's commands see the mount; the path that is yielded leads into it."""
        media, wildlife = self.path.with_name(f"{self.path.name}-disk"), self.program
        media.mkdir()
        mounting = f"mount -t tmpfs -o size={size} none {media} && echo && exec cat"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(["unshare", "-rm", "sh", "-c", mounting], **pipes) as holder:
            holder.stdout.readline()
            self.env["WILDLIFE_MEDIA_ROOT"], self.program = str(media), media.with_suffix(".sh")
            entering = f"nsenter -t {holder.pid} -U -m --preserve-credentials"
            self.program.write_text(f'#!/bin/sh\nexec {entering} {wildlife} "$@"\n')
            self.program.chmod(0o755)
            yield Path(f"/proc/{holder.pid}/root{media}")

    @contextmanager
    def up(self, *arguments):
        running = Running(self, arguments)
        try:
            running.wait_for_output("Logs:")
            yield running
        finally:
            running.stop()


class Running:
    def __init__(self, home, arguments):
        self.port = free_port()
        self._log = home.path.with_name(f"up-{self.port}.log")
        command = [home.program, "up", "--port", str(self.port), *map(str, arguments)]
        with self._log.open("w") as log:
            self.process = psutil.Popen(command, env=home.env, cwd=home.path.parent, stdout=log, stderr=log)

    @property
    def output(self):
        return self._log.read_text()

    def wait_for_output(self, text, timeout_s=300):
        wait_for(lambda: text in self.output or self.process.poll() is not None, repr(text), timeout_s)
        assert text in self.output, self.output

    @property
    def password(self):
        return re.search(r"Password: (\S+)", self.output)[1]

    @contextmanager
    def browser(self, username="admin", password=None):
        """A session that is signed in, by default as the first admin, and the site's address."""
        site = f"http://127.0.0.1:{self.port}"
        with requests.Session() as session:
            login = session.get(site)
            token = session.cookies["csrftoken"]
            session.post(
                login.url,
                {"username": username, "password": password or self.password, "csrfmiddlewaretoken": token},
            )
            yield session, site

    def children(self):
        return self.process.children(recursive=True)

    def service(self, word):
        (supervisor,) = self.process.children()
        return next(
            (child for child in alive(supervisor.children()) if word in " ".join(child.cmdline())), None
        )

    def stop(self):
        with suppress(psutil.NoSuchProcess):
            self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            living += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
    return living


def peak_memory(process):
    """In bytes, since it started."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
