"""Sets the models up while the other services run. The workers start only once that is done.

So footage simply waits in the queues, and no stage ever meets a half-chosen set of models.
"""

import os
import subprocess
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from django.conf import settings
from django.core.cache import cache as shared_memory
from django.core.management import CommandError
from redis import RedisError

from clips.child_processes import ending_with_parent
from clips.coordination import retries
from clips.errors import ModelUnavailable, in_words
from clips.inference import cache, choice
from clips.inference.catalogue import Kind
from wildlife_site.ops.supervisor.programs import PIPELINE, PYTHON, WILDLIFE, Program, Role

MODELS = {
    Role.GPU: (Kind.FINDER, Kind.DETECTOR, Kind.WITNESS, Kind.SIGHT),
    Role.CPU: (Kind.SOUND, Kind.BIRDSONG),
}
COMMAND = [*PYTHON, WILDLIFE, "models"]
# A report outlasts its set-up by this long, which gives the workers time to start.
REPORT_S = 60
KILLED = "It was killed, perhaps for lack of memory."


@dataclass(frozen=True)
class Progress:
    total: int
    done: int = 0
    doing: str = ""
    cached_bytes: int = 0  # which shows that a long download is moving
    failure: str = ""  # of the latest try; it stands until one succeeds
    is_finished: bool = False


def reports() -> dict[str, Progress]:
    """By the queue that waits. They pass through Redis, since the console may be on another machine."""
    with suppress(RedisError):
        found = shared_memory.get_many([f"set-up:{queue}" for queue in PIPELINE])
        return {key.removeprefix("set-up:"): progress for key, progress in found.items()}
    return {}


def kinds_to_set_up(roles: Collection[Role]) -> list[Kind]:
    """All that these roles use, or none if all are ready."""
    kinds = [kind for kind in Kind if any(kind in MODELS.get(role, ()) for role in roles)]
    try:
        return [] if all(map(choice.is_settled, kinds)) else kinds
    except ModelUnavailable as error:
        raise CommandError(error) from error


def require_models(roles: Collection[Role]) -> None:
    """For a command that has nothing to do meanwhile."""
    # In a process of its own, which takes torch's gigabyte with it when it ends.
    if (kinds := kinds_to_set_up(roles)) and subprocess.run([*COMMAND, *kinds], stdout=2).returncode:
        raise CommandError("Nothing can be checked for people without its models, so nothing was started.")


class ModelSetUp:
    """Runs `wildlife models` until it succeeds. Call `step` often. Leaving the block stops it."""

    def __init__(self, roles: Collection[Role], say: Callable[[str], None]) -> None:
        self._kinds, self._say = kinds_to_set_up(roles), say
        self._queues = [role for role in roles if role in PIPELINE]
        self._progress = Progress(len(self._kinds), is_finished=not self._kinds)
        self._marker = settings.HOME / "run" / "waiting-for-models"
        self._process: subprocess.Popen[bytes] | None = None
        self._failures, self._due_at = 0, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._process:
            self._process.kill()

    @property
    def is_finished(self) -> bool:
        return self._progress.is_finished

    def hold_workers(self, programs: list[Program]) -> list[Program]:
        if self.is_finished:
            return programs
        self._marker.touch()
        return [replace(own, held_by=str(self._marker)) if own.name in PIPELINE else own for own in programs]

    def step(self) -> None:
        if self.is_finished:
            return
        if self._process:
            self._follow(self._process)
        elif time.monotonic() >= self._due_at:
            self._start()
        with suppress(RedisError):
            shared_memory.set_many({f"set-up:{queue}": self._progress for queue in self._queues}, REPORT_S)

    def _start(self) -> None:
        # Nice, so that the console and the channel go first. Ctrl-C is for `up` alone.
        command = ending_with_parent(["nice", *COMMAND, *self._kinds])
        try:
            self._process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
        except OSError as error:
            self._note_failure(in_words(error))

    def _follow(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        status = process.poll()  # first, so that its last words are read too
        os.set_blocking(process.stdout.fileno(), False)
        for line in (process.stdout.read() or b"").decode(errors="replace").splitlines():
            self._say(line)
            self._progress = replace(self._progress, doing=line)
        if status is None:
            with suppress(OSError):  # a conversion's own files come and go
                done = sum(map(cache.is_prepared, filter(None, map(choice.chosen, self._kinds))))
                size = sum(file.stat().st_size for file in settings.MODEL_CACHE.rglob("*"))
                self._progress = replace(self._progress, done=done, cached_bytes=size)
            return
        process.stdout.close()
        self._process = None
        if status:
            self._note_failure(KILLED if status < 0 else self._progress.doing)
        else:
            self._marker.unlink(missing_ok=True)
            self._progress = Progress(len(self._kinds), len(self._kinds), is_finished=True)
            self._say("The models are ready, and footage is now being looked at.")

    def _note_failure(self, cause: str) -> None:
        self._failures += 1
        wait_s = retries.wait_after(self._failures, settings.SELDOM_S, 15 * settings.SELDOM_S)
        self._due_at = time.monotonic() + wait_s
        failure = f"The models could not be set up, so footage waits and nothing new is published. {cause}"
        self._progress = replace(self._progress, doing="", failure=failure.strip())
        self._say(f"{self._progress.failure} It is tried again in {max(1, round(wait_s / 60))} min.")
