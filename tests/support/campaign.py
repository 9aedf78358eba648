"""Footage goes through real services while seeded faults strike them. Only the models are fakes."""

import hashlib
import random
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import redis

from tests.support.footage import ANIMAL, PERSON, drop_into, ffmpeg, frames_of, noise_with, scene, shows
from tests.support.home import Home, Running, alive, fill, wait_for
from tests.support.listeners import Hook
from tests.support.receiver import Receiver
from tests.support.servers import shared_services

SET_UP = """
from clips.models import SiteTuning
from streaming.models import Channel
from wildlife_site.delivery.models import Webhook
SiteTuning(overrides=dict(settle_s=1, vertical_highlights=False, highlights={highlights})).save()
Channel.change(switched_on=True, reruns=True, video_kbps=1000)
Webhook.objects.create(address="http://{hook}")
"""
FETCH_OUTPUTS = """
import shutil
from clips.storage import store
for number, file in enumerate(one for folder in ("clips", "highlights") for one in store.listing(folder)):
    if file.key.endswith((".mp4", ".jpg")):
        with store.local_copy(file.key) as path:
            shutil.copy(path, f"{folder}/{{number}}{{path.suffix}}")
"""
# Nothing, an animal, and an animal that a person disturbs.
SCENES = [(2, []), (4, [(ANIMAL, 0, 4)]), (4, [(ANIMAL, 0, 4)]), (9, [(ANIMAL, 0, 9), (PERSON, 8, 9)])]


@dataclass
class Outcome:
    problems: list[str]
    faults: Counter
    gaps: list[tuple[float, str]]  # on the channel, longest first, each with the fault before it
    outputs: int
    aired: int


class Machine:
    """Whatever ends its `up`, it is started again, as systemd would."""

    def __init__(self, home, disk, arguments):
        self.home, self.disk, self._arguments = home, disk, arguments
        self.running = Running(home, arguments)

    def restart_if_down(self):
        if self.running.process.poll() is not None:
            self.running = Running(self.home, self._arguments)

    def processes(self):
        with suppress(psutil.NoSuchProcess):
            return alive([self.running.process, *self.running.children()])
        return []


class Campaign:
    def __init__(self, folder, seed, *, is_shared, highlights=True, say=print):
        self._folder, self._chance, self._say = folder, random.Random(seed), say
        self._is_shared, self._highlights = is_shared, highlights
        self._faults, self._gaps, self._latest, self._ended = Counter(), [], "", threading.Event()

    def run(self, clips, faults):
        videos = [self._paint(number) for number in range(clips)]
        hashes = {hashlib.sha256(one.read_bytes()).hexdigest() for one in videos}
        with ExitStack() as stack:
            self._set_up(stack)
            try:
                self._strike(videos, faults)
                problems = self._wait_for_the_end(clips)
            finally:
                self._ended.set()
                self._watcher.join()
                for machine in self._machines:
                    machine.running.stop()
            problems += self._judge(hashes, sum(bool(SCENES[n % len(SCENES)][1]) for n in range(clips)))
            ((aired,),) = self._query("SELECT count(*) FROM streaming_airing WHERE outcome = 'aired'")
        outputs = len(list((self._folder / "outputs").iterdir()))
        return Outcome(problems, self._faults, sorted(self._gaps, reverse=True), outputs, aired)

    def _paint(self, number):
        seconds, visitors = SCENES[number % len(SCENES)]
        return scene(
            self._folder / f"card/clip {number}.mp4",
            seconds,
            *visitors,
            seed=number,
            sound=noise_with(seconds),
        )

    def _set_up(self, stack):
        self._receiver, self._hook = Receiver(self._folder / "receiver"), stack.enter_context(Hook())
        self._receiver.start()
        stack.callback(self._receiver.stop)
        self._services = stack.enter_context(shared_services()) if self._is_shared else None
        variables = {"WILDLIFE_RTMP_URL": self._receiver.url} | (
            self._services.variables if self._is_shared else {}
        )
        roles = ["web,sources,cpu", "gpu", "stream"] if self._is_shared else ["web,sources,cpu,gpu,stream"]
        homes = [Home.with_fakes(self._folder / one.partition(",")[0], **variables) for one in roles]
        self._home, self._query = homes[0], (self._services.postgres if self._is_shared else homes[0]).query
        self._home.python(SET_UP.format(hook=self._hook.address, highlights=self._highlights))
        self._machines = [
            Machine(home, stack.enter_context(home.small_disk("600m")), ["--role", one])
            for home, one in zip(homes, roles, strict=True)
        ]
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()

    def _watch(self):
        received, grew_at, before_it = 0, None, ""
        while not self._ended.wait(0.1):
            for machine in self._machines:
                machine.restart_if_down()
            if (now := self._receiver.received_bytes()) > received:
                if grew_at and time.monotonic() - grew_at > 1:
                    self._gaps.append((time.monotonic() - grew_at, before_it))
                received, grew_at = now, time.monotonic()
            elif grew_at and time.monotonic() - grew_at < 1:
                before_it = self._latest

    def _strike(self, videos, count):
        wait_for(self._receiver.received_bytes, "the stream")
        others = [self._restart_redis, self._empty_redis, self._database_away, self._disk_full]
        others += [self._storage_away] if self._is_shared else []
        kinds = []
        while len(kinds) < count:  # every kind comes up, even in a short campaign
            kinds += self._chance.sample(deck := [*others, *[self._kill] * len(others)], len(deck))
        for number, strike in enumerate(kinds[:count]):
            for video in videos[number::count]:
                drop_into(self._home.path / "inbox/home", video, videos.index(video))
            time.sleep(self._chance.uniform(1, 5))
            self._latest = kind = strike.__name__.strip("_").replace("_", " ")
            strike()
            self._faults[kind] += 1
            self._say(f"{time.strftime('%X')} {number + 1}: {self._latest}")

    def _kill(self):
        share, processes = (
            self._chance.random(),
            [one for machine in self._machines for one in machine.processes()],
        )
        with suppress(psutil.Error, IndexError):
            victim = processes[int(share * len(processes))]
            self._latest = f"kill {_name_of(victim)}"
            victim.kill()

    def _restart_redis(self):
        if self._is_shared:
            self._away(self._services.redis)
            return
        for process in self._machines[0].processes():
            with suppress(psutil.Error):
                if process.name() == "redis-server":
                    process.kill()

    def _empty_redis(self):
        if self._is_shared:
            self._services.redis.empty()
            return
        with (
            suppress(redis.RedisError),
            redis.Redis(unix_socket_path=str(self._home.path / "run/redis.sock")) as client,
        ):
            client.flushall()

    def _database_away(self):
        if self._is_shared:
            self._away(self._services.postgres)
            return
        with closing(sqlite3.connect(self._home.path / "wildlife.sqlite3", timeout=30)) as database:
            database.execute("BEGIN IMMEDIATE")
            self._linger()

    def _storage_away(self):
        self._away(self._services.s3)

    def _disk_full(self):
        filler = fill(self._chance.choice(self._machines).disk)
        self._linger()
        filler.unlink()

    def _away(self, server):
        server.stop()
        self._linger()
        server.start()

    def _linger(self):
        time.sleep(self._chance.uniform(1, 10))

    def _wait_for_the_end(self, clips):
        def left():
            ((finished,),) = self._query(
                "SELECT count(*) FROM clips_clip WHERE status != 'processing' AND tidied_run = run"
            )
            ((unsent,),) = self._query(
                "SELECT count(*) FROM clips_event WHERE id > (SELECT cursor FROM delivery_webhook)"
            )
            return clips - finished, unsent, len(list(self._home.path.glob("inbox/home/*.mp4")))

        latest, moved_at = None, time.monotonic()
        while any(now := left()):
            latest, moved_at = now, time.monotonic() if now != latest else moved_at
            if time.monotonic() - moved_at > 180:
                stuck = self._query(
                    "SELECT clip_id, stage, state, error FROM clips_stagerun WHERE state != 'done' LIMIT 9"
                )
                return [f"Stuck, with these clips, events and inbox files left: {now} {stuck}"]
            time.sleep(1)
        received = self._receiver.received_bytes()
        wait_for(lambda: self._receiver.received_bytes() > received, "the channel to be up at the end")
        return []

    def _judge(self, hashes, with_animals):
        (outputs := self._folder / "outputs").mkdir()
        self._home.python(FETCH_OUTPUTS.format(folder=outputs))
        audit, query = self._home.run("audit", check=False), self._query
        statuses = Counter(status for (status,) in query("SELECT status FROM clips_clip"))
        commits = dict(query("SELECT stage, finished FROM clips_stagetotal"))
        events = query("SELECT subject, revision FROM clips_event WHERE kind = 'seen'")
        delivered = {(one["id"], one["revision"]) for one in self._hook.messages}
        failures = query("SELECT clip_id, error FROM clips_stagerun WHERE state = 'failed'")
        checks = {
            f"The originals differ from the files, or the audit fails: {audit.stdout}": (
                {sha256 for (sha256,) in query("SELECT sha256 FROM clips_clip")} == hashes
                and not audit.returncode
            ),
            f"Not every clip is finished: {statuses} {failures}": (
                statuses == {"ready": with_animals, "discarded": len(hashes) - with_animals} and not failures
            ),
            f"A stage did not commit once for each clip: {commits}": all(
                commits.get(stage) == len(hashes) for stage in ("intake", "gate", "plan", "render", "events")
            ),
            f"There are {len(events)} events for {with_animals} visits, or some were not delivered": (
                len(events) == with_animals and set(events) <= delivered
            ),
            "An output shows a person": not any(
                shows(frames_of(path), PERSON).any() for path in outputs.iterdir()
            ),
            "The channel showed a person": not any(map(_shows_a_person, self._receiver.recordings())),
            f"Processes are left over: {(left := self._left_over())}": not left,
        }
        return [problem for problem, passes in checks.items() if not passes]

    def _left_over(self):
        found = []
        for process in alive(psutil.process_iter()):
            with suppress(psutil.Error):
                if Path(process.environ().get("WILDLIFE_HOME", "/")).is_relative_to(self._folder):
                    found.append(_name_of(process))
        return found


def _name_of(process):
    words = " ".join(process.cmdline())
    names = [
        "supervisord",
        "ffmpeg",
        "redis",
        "uvicorn",
        "beat",
        "flower",
        "gpu@",
        "cpu@",
        "stream@",
        "watch",
        "deliver",
        " up ",
    ]
    return next((name.strip(" @") for name in names if name in words), words[-60:])


def _shows_a_person(recording):
    with suppress(subprocess.CalledProcessError):  # a connection that was killed at once has no picture
        pixels = ffmpeg(
            "-v",
            "quiet",
            "-i",
            recording,
            "-an",
            "-vf",
            "fps=4,scale=80:48",
            "-pix_fmt",
            "rgb24",
            "-f",
            "rawvideo",
            "-",
        )
        return shows(np.frombuffer(pixels, np.uint8).reshape(-1, 48, 80, 3), PERSON).any()
    return False
