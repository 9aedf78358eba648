"""Empties one card, a video at a time. At every moment, each is whole on the card or in the store."""

import errno
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from clips.errors import Outage, in_words
from clips.models import Arrival, Camera, CardImport
from clips.pipeline import events
from clips.sizes import in_units
from clips.sources import intake, removal
from clips.sources.cards import mounts
from clips.sources.cards.contents import Contents
from clips.sources.files import printable
from clips.storage import space
from clips.storage.backend import flush

State = CardImport.State
REPORT_EVERY_S = 1.0
TROUBLES_SHOWN = 3
PULLED_OUT = "The card was pulled out. Put it back in, and the rest is imported."
READ_ONLY = "The card is read-only, so its videos are still on it. Is its lock switch on?"


@dataclass(frozen=True)
class Choices:
    camera: Camera
    wipe: bool = False
    eject: mounts.Mount | None = None


class Importer:
    def __init__(self, row: CardImport, folder: Path, choices: Callable[[], Choices]) -> None:
        """`choices` is asked each time that one is acted on, since an operator can change them midway."""
        self.row, self._folder, self._choices = row, folder, choices
        self.notes: list[str] = []
        self.is_ejected, self.retry_at = False, 0.0
        self._file_system = folder.stat().st_dev
        contents = Contents.of(folder)
        self._to_do = deque((path, status.st_size) for path, status in contents.videos.items())
        self._troubles = [
            self._about(Path(one.filename or folder), "cannot be read", one) for one in contents.errors
        ]
        self.notes += filter(None, [contents.about_other_videos])
        self._reported_at = time.monotonic()
        row.videos, row.size = len(contents.videos), contents.size
        row.save()

    @property
    def is_over(self) -> bool:
        return self.row.finished_at is not None

    def step(self) -> None:
        """Takes one video, or finishes. After an Outage, the next step tries the same video again."""
        if not self._is_still_there():
            self.give_up(PULLED_OUT)
        elif not self._to_do:
            self._finish()
        else:
            (path, size), read_before = self._to_do[0], self.row.read_size
            self.row.state, self.row.message = State.COPYING, printable(path.relative_to(self._folder))
            try:
                self._take(path)
            except space.NoRoom:
                if (smallest := min(self._to_do, key=lambda one: one[1]))[1] >= size:
                    raise space.NoRoom(
                        f"There is too little free disk space for {printable(path.name)} ({in_units(size)}), "
                        "so it waits until there is room."
                    ) from None
                self._to_do.remove(smallest)
                self._to_do.appendleft(smallest)
                return
            finally:
                self.row.read_size = read_before
            self._to_do.popleft()
            self.row.read_size += size
            self.row.save()

    def wait(self, reason: str) -> None:
        if (self.row.state, self.row.message) != (State.WAITING, reason):
            self.row.state, self.row.message = State.WAITING, reason
            self.row.save()

    def give_up(self, reason: str) -> None:
        self._troubles.insert(0, reason)
        self._finish()

    def _take(self, path: Path) -> None:
        self.row.camera = self._choices().camera
        try:
            arrival = intake.take(path, self.row.camera, on_read=self._note_progress)
        except (OSError, intake.StillChanging) as error:
            self._note_trouble(self._about(path, "cannot be copied", error))
            return
        if arrival.clip is None:
            self._note_trouble(f"{printable(path.name)} is left on the card: {arrival.reason}")
            return
        if arrival.outcome == Arrival.Outcome.TAKEN:
            self.row.copied += 1
            self.row.copied_size += arrival.clip.size
        else:
            self.row.duplicates += 1
        if self._choices().wipe:
            self._delete(path, arrival)

    def _delete(self, path: Path, arrival: Arrival) -> None:
        try:
            removal.delete_source(path, arrival)
            self.row.deleted += 1
            flush(path.parent)
        except (OSError, intake.StillChanging) as error:
            is_read_only = isinstance(error, OSError) and error.errno == errno.EROFS
            self._note_trouble(READ_ONLY if is_read_only else self._about(path, "cannot be deleted", error))

    def _note_progress(self, size: int) -> None:
        self.row.read_size += size
        if time.monotonic() - self._reported_at > REPORT_EVERY_S:
            self._reported_at = time.monotonic()
            self.row.save()

    def _note_trouble(self, text: str) -> None:
        if text not in self._troubles[-TROUBLES_SHOWN:] and self._is_still_there():
            self._troubles.append(text)

    def _about(self, path: Path, what: str, error: Exception) -> str:
        return f"{'The card' if path == self._folder else printable(path.name)} {what}: {in_words(error)}"

    def _is_still_there(self) -> bool:
        """An unmounted card can leave an empty folder behind."""
        try:
            return self._folder.stat().st_dev == self._file_system
        except OSError:
            return False

    def _finish(self) -> None:
        row, troubles = self.row, self._troubles
        row.state = State.FAILED if troubles else State.DONE
        lines = [*troubles[:TROUBLES_SHOWN]]
        if more := len(troubles[TROUBLES_SHOWN:]):
            lines.append(f"There {pluralize(more, 'is,are')} {more:,} more such fault{pluralize(more)}.")
        if row.videos:
            lines.append(
                f"Of {row.videos:,} video{pluralize(row.videos)}: {row.copied:,} new, "
                f"{row.duplicates:,} stored before, {row.deleted:,} deleted from the card."
            )
        elif not troubles:
            lines.append("It holds no videos that can be taken in." if self.notes else "It holds no videos.")
        if not troubles and (mount := self._choices().eject):
            try:
                mounts.eject(mount)
                self.is_ejected = True
                lines.append("It is ejected, and can be taken out.")
            except Outage as error:
                lines.append(f"It could not be ejected, so unmount it yourself. {error}")
        row.message, row.finished_at = " ".join([*lines, *self.notes]), timezone.now()
        with transaction.atomic():
            row.save()
            events.card_finished(row)
