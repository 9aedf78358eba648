"""The kinds of fault. Each returns once it is over, and False if it found nothing to strike."""

import sqlite3
import time
from contextlib import closing, suppress

import psutil
import psycopg
import redis
from celery import Celery
from kombu.exceptions import OperationalError as BrokerError

from tests.support.home import fill

HOUR_S = 3600
WITH_QUERIES = ["cpu@", "gpu@", "stream@", "housekeeping", "deliver", "watch"]
NAMES = ["supervisor", "ffmpeg", "redis", "uvicorn", *WITH_QUERIES, " up "]


def name_of(process):
    words = " ".join(process.cmdline())
    return next((name.strip(" @") for name in NAMES if name in words), words[-60:])


class Faults:
    def __init__(self, site):
        self._site, self._shift_s = site, 0
        self.decided = set()  # the ids of the clips

    def deck(self):
        """Each kind, as often as it should come up."""
        outages = [self.restart_redis, self.empty_redis, self.database_away, self.disk_full]
        outages += [self.storage_away] if self._site.servers else []
        others = [
            self.failed_query,
            self.failed_query,
            self.clock_jump,
            self.long_jobs,
            self.decision,
            self.undo,
        ]
        return [*outages, *others, self.kill, self.kill, self.kill]

    def kill(self, chance):
        processes = [process for machine in self._site.machines for process in machine.processes()]
        with suppress(psutil.Error, IndexError):
            victim = processes[int(chance.random() * len(processes))]
            self._site.latest_fault = f"kill {name_of(victim)}"
            victim.kill()
            return True
        return False

    def restart_redis(self, chance):
        if self._site.servers:
            return _away(self._site.servers.redis, chance)
        for process in self._site.machines[0].processes():
            with suppress(psutil.Error):
                if process.name() == "redis-server":
                    process.kill()
                    return True
        return False

    def empty_redis(self, chance):
        with suppress(redis.RedisError), redis.from_url(self._redis_url()) as client:
            return client.flushall()
        return False

    def database_away(self, chance):
        if self._site.servers:
            return _away(self._site.servers.postgres, chance)
        with closing(sqlite3.connect(self._site.home.path / "wildlife.sqlite3", timeout=60)) as database:
            database.execute("BEGIN IMMEDIATE")
            return _linger(chance)

    def storage_away(self, chance):
        return _away(self._site.servers.s3, chance)

    def disk_full(self, chance):
        filler = fill(chance.choice(self._site.machines).disk)
        _linger(chance)
        filler.unlink()
        return True

    def failed_query(self, chance):
        """One of a service's next few queries fails: see tests/support/hooks."""
        asked = self._site.folder / "failing-query"
        for service in chance.sample(WITH_QUERIES, 3):
            asked.with_suffix(".new").write_text(
                f"{service} {chance.choice(['OperationalError', 'DatabaseError'])}"
            )
            asked.with_suffix(".new").rename(asked)
            for _ in range(30):
                time.sleep(0.1)
                if not asked.exists():
                    return True
        with suppress(FileNotFoundError):
            asked.unlink()
            return False
        return True

    def clock_jump(self, chance):
        shifts_s = [hours * HOUR_S for hours in (-2, -1, 0, 1) if hours * HOUR_S != self._shift_s]
        self._shift_s = chance.choice(shifts_s)
        self._site.shift_clock(self._shift_s)
        return True

    def long_jobs(self, chance):
        """As many as there are cpu workers."""
        seconds, url = chance.uniform(2, 10), self._redis_url().replace("unix://", "redis+socket://")
        with Celery(broker=url, set_as_current=False, fixups=[]) as app, suppress(BrokerError):
            broker = app.connection_for_write(url, transport_options={"max_retries": 0})
            for _ in range(2):
                app.send_task(
                    "long_job", [seconds], queue="cpu", connection=broker, retry=False, ignore_result=True
                )
            time.sleep(seconds)
            return True
        return False

    def decision(self, chance):
        """About one of the clips whose original a rule is about to delete."""
        clips = self._ids(
            "clips_clip WHERE status = 'ready' AND original_deleted_at IS NULL ORDER BY id DESC LIMIT 6"
        )
        what = {"do": chance.choice(["cut", "person", "mute"]), "start": 0, "end": 9}
        if not clips or self._site.act(f"edit-span/{(clip := chance.choice(clips))}", **what) != 200:
            return False
        self.decided.add(clip)
        return True

    def undo(self, chance):
        decisions = self._ids("clips_decision")
        return bool(decisions) and self._site.act("undo", decision=chance.choice(decisions)) == 200

    def _ids(self, rows):
        with suppress(psycopg.Error, sqlite3.Error):
            return [pk for (pk,) in self._site.query(f"SELECT id FROM {rows}")]
        return []

    def _redis_url(self):
        servers = self._site.servers
        return servers.redis.url if servers else f"unix://{self._site.home.path}/run/redis.sock"


def _away(server, chance):
    server.stop()
    _linger(chance)
    server.start()
    return True


def _linger(chance):
    """Now and then, for longer than a lease."""
    time.sleep(chance.uniform(8, 20) if chance.random() < 0.1 else chance.uniform(0.5, 3))
    return True
