"""Watches the areas' inboxes. It polls, since network shares send no change events."""

import errno
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from django.conf import settings

from clips.errors import Outage, in_words
from clips.models import Area, Arrival, Pause
from clips.sources import intake, receiving, removal, set_aside
from clips.sources.camera_folders import camera_for
from clips.sources.files import files_under, printable

logger = logging.getLogger(__name__)

# Files that come with no longer pause than this are one import, whose clock can be corrected together.
NEW_IMPORT_AFTER_S = 120


@dataclass
class WatchedFile:
    signature: str
    due_at: float
    handled: bool = False


class InboxWatcher:
    """`folder`, if given, feeds the default area too, and its files are left in place."""

    def __init__(self, folder: Path | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        self._folder, self._clock = folder, clock
        # Starts empty, so after a restart every file has to settle again.
        self._files: dict[Path, WatchedFile] = {}
        self._reported: set[tuple[str, str]] = set()
        self._current_import, self._last_taken_at = "", float("-inf")

    def look(self) -> None:
        present: set[Path] = set()
        for area in Area.objects.all():
            try:
                present |= self._look_in_inbox(area)
            except OSError as error:
                self._report(area.inbox_path, area, error)
        if self._folder:
            present |= self._look_in(self._folder, Area.objects.default(), is_inbox=False)
        self._files = {path: seen for path, seen in self._files.items() if path in present}

    def _look_in_inbox(self, area: Area) -> set[Path]:
        # A missing folder outside the home may be a drive that is not mounted.
        if area.inbox_path.is_relative_to(settings.HOME):
            area.inbox_path.mkdir(parents=True, exist_ok=True)
        set_aside.review(area)
        return self._look_in(area.inbox_path, area, is_inbox=True)

    def _look_in(self, folder: Path, area: Area, *, is_inbox: bool) -> set[Path]:
        if area.inbox_paused or Pause.holding(Pause.EVERYTHING).exists():
            return set()
        settle_s = area.tuning().settle_s
        paths = list(files_under(folder, lambda error: self._report(Path(error.filename), area, error)))
        settled = [path for path in paths if self._has_settled(path, area, settle_s)]
        being_written = _open_for_writing() if settled else set()
        for path in settled:
            # Many files take a while to copy, and meanwhile the inbox may be paused or given up.
            if not Area.objects.filter(pk=area.pk, inbox=area.inbox, inbox_paused=False).exists():
                break
            if path.resolve() not in being_written:
                must_stay = not is_inbox or bool(self._folder and path.resolve().is_relative_to(self._folder))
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
                camera = partial(camera_for, path.relative_to(folder), area)
                arrival = receiving.receive(path, camera, area, import_id=self._import_id())
                self._last_taken_at = self._clock()
                if not must_stay and removal.may_remove(path, arrival):
                    set_aside.put(path, area, arrival)
            seen.handled = True
        except intake.StillChanging:
            pass
        except (OSError, Outage) as error:
            # Try again later, unless it is stored and only its removal has failed, for a lasting reason.
            will_pass = isinstance(error, Outage) or error.errno in (errno.ENOSPC, errno.EDQUOT)
            seen.handled = not will_pass and Arrival.objects.filter(signature=seen.signature).exists()
            seen.due_at = self._clock() + settings.INTAKE_RETRY_S
            self._report(path, area, error)

    def _import_id(self) -> str:
        if self._clock() - self._last_taken_at > NEW_IMPORT_AFTER_S:
            self._current_import = f"inbox-{uuid.uuid4().hex}"
        return self._current_import

    def _report(self, path: Path, area: Area, error: Exception) -> None:
        reason = in_words(error)
        moved_away = isinstance(error, FileNotFoundError) and path not in (area.inbox_path, self._folder)
        if not moved_away and (printable(path), reason) not in self._reported:
            self._reported.add((printable(path), reason))
            logger.error("%s is left where it is: %s", printable(path), reason)
            area.arrivals.create(source=printable(path), outcome=Arrival.Outcome.REFUSED, reason=reason)


def _open_for_writing() -> set[Path]:
    """A copy that has stalled looks settled, and half of it would become a clip of its own."""
    paths = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            paths |= {Path(file.path) for file in process.open_files() if getattr(file, "mode", "w") != "r"}
    return paths
