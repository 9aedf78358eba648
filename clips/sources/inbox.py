"""Watches the areas' inboxes. It polls, since network shares send no change events."""

import logging
import stat
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from django.conf import settings

from clips import folders
from clips.coordination import loops
from clips.errors import Outage, in_words
from clips.models import Area, Arrival, Pause
from clips.sources import intake, receiving, removal
from clips.sources.camera_folders import camera_for
from clips.sources.files import files_under, printable
from clips.storage import faults

logger = logging.getLogger(__name__)

# Files that come with no longer pause than this are one import, whose clock can be corrected together.
NEW_IMPORT_AFTER_S = 120


@dataclass
class WatchedFile:
    signature: str
    due_at: float
    handled: bool = False


class Inboxes:
    """Gives each inbox a thread of its own, so that one that is slow, or hangs, holds up no other."""

    def __init__(self, given: Path | None = None) -> None:
        self._given = given
        self._stops: dict[int | None, threading.Event] = {}

    def step(self) -> None:
        wanted = {*Area.objects.values_list("pk", flat=True), *([None] if self._given else [])}
        for area_id in self._stops.keys() - wanted:
            self._stops.pop(area_id).set()
        for area_id in wanted - self._stops.keys():
            stop = self._stops[area_id] = threading.Event()
            # A huge folder is looked at less often, rather than taking a core.
            look = InboxWatcher(area_id, self._given).look
            loops.in_background(look, settings.OFTEN_S, until=stop, share_of_core=0.1)


class InboxWatcher:
    """Watches one area's inbox, or with no area the `given` folder, whose files always stay in place."""

    def __init__(
        self, area_id: int | None, given: Path | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._area_id, self._given, self._clock = area_id, given, clock
        # Starts empty, so after a restart every file has to settle again.
        self._files: dict[Path, WatchedFile] = {}
        self._reported: set[tuple[str, str]] = set()
        self._current_import, self._last_taken_at = "", float("-inf")

    def look(self) -> None:
        present: set[Path] = set()
        if self._given and self._area_id is None:
            present = self._look_in(self._given, Area.objects.default(), is_inbox=False)
        elif area := Area.objects.filter(pk=self._area_id or 0).first():
            try:
                present = self._look_in_inbox(area)
            except (OSError, Outage) as error:
                self._report(area.inbox_path, area, error)
        self._files = {path: seen for path, seen in self._files.items() if path in present}

    def _look_in_inbox(self, area: Area) -> set[Path]:
        if overlap := folders.danger_to(area.inbox_path):
            raise Outage(f"It overlaps {overlap}, so nothing is taken from it.")
        # A missing folder outside the home may be a drive that is not mounted.
        if area.inbox_path.is_relative_to(settings.HOME):
            area.inbox_path.mkdir(parents=True, exist_ok=True)
        removal.review_set_aside(area)
        return self._look_in(area.inbox_path, area, is_inbox=True)

    def _look_in(self, folder: Path, area: Area, *, is_inbox: bool) -> set[Path]:
        if area.inbox_paused or Pause.holding(Pause.EVERYTHING).exists():
            return set()
        paths = list(files_under(folder, lambda error: self._report(Path(error.filename), area, error)))
        settle_s = area.tuning().settle_s if paths else 0
        settled = [path for path in paths if self._has_settled(path, area, settle_s)]
        being_written = _open_for_writing() if settled else set()
        for path in settled:
            # Many files take a while to copy, and meanwhile the inbox may be paused or given up.
            if not Area.objects.filter(pk=area.pk, inbox=area.inbox, inbox_paused=False).exists():
                break
            if path.resolve() not in being_written:
                must_stay = not is_inbox or bool(self._given and path.resolve().is_relative_to(self._given))
                self._take(path, area, folder, must_stay)
        return set(paths)

    def _has_settled(self, path: Path, area: Area, settle_s: float) -> bool:
        try:
            signature = intake.signature_of(path)
        except OSError as error:
            self._report(path, area, error)
            return False
        seen = self._files.get(path)
        if seen is None or seen.signature != signature:
            seen = self._files[path] = WatchedFile(signature, self._clock() + settle_s)
        return not seen.handled and self._clock() >= seen.due_at

    def _take(self, path: Path, area: Area, folder: Path, must_stay: bool) -> None:
        seen = self._files[path]
        earlier = Arrival.objects.filter(signature=seen.signature)
        # An inbox file that was stored but is still here has yet to be verified and removed.
        earlier = earlier if must_stay else earlier.exclude(outcome__in=Arrival.STORED)
        try:
            if intake.signature_of(path) != seen.signature:  # it changed while others were being copied
                return
            if not earlier.exists():
                import_id = self._import_id()
                camera = partial(camera_for, path.relative_to(folder), area, path, import_id)
                arrival = receiving.receive(path, camera, area, import_id=import_id)
                self._last_taken_at = self._clock()
                if not must_stay and removal.may_remove(path, arrival):
                    removal.set_aside(path, area, arrival)
            seen.handled = True
        except intake.StillChanging:
            pass
        except (OSError, Outage) as error:
            # Try again later, unless it is stored and only its removal has failed, for a lasting reason.
            will_pass = isinstance(error, Outage) or error.errno in faults.FULL
            seen.handled = not will_pass and Arrival.objects.filter(signature=seen.signature).exists()
            seen.due_at = self._clock() + settings.INTAKE_RETRY_S
            self._report(path, area, error)

    def _import_id(self) -> str:
        if self._clock() - self._last_taken_at > NEW_IMPORT_AFTER_S:
            self._current_import = f"inbox-{uuid.uuid4().hex}"
        return self._current_import

    def _report(self, path: Path, area: Area, error: Exception) -> None:
        reason = in_words(error)
        moved_away = isinstance(error, FileNotFoundError) and path not in (area.inbox_path, self._given)
        if not moved_away and (printable(path), reason) not in self._reported:
            self._reported.add((printable(path), reason))
            logger.error("%s is left where it is: %s", printable(path), reason)
            area.arrivals.create(source=printable(path), outcome=Arrival.Outcome.REFUSED, reason=reason)


def _open_for_writing() -> set[Path]:
    """A copy that has stalled looks settled, and half of it would become a clip of its own.

    Only the links are read. psutil would look at each file too, and so wait for any share that hangs.
    """
    paths = set()
    for process_id in psutil.pids():
        with suppress(OSError):
            for link in Path(f"/proc/{process_id}/fd").iterdir():
                with suppress(OSError):
                    if link.lstat().st_mode & stat.S_IWUSR:
                        paths.add(link.readlink())
    return paths
