"""Empties one card, a file at a time. At every moment, each is whole on the card or in the store."""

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
from clips.models import Arrival, Camera, Card, CardImport
from clips.pipeline import events
from clips.sizes import in_units
from clips.sources import intake, receiving, removal
from clips.sources.cards import mounts, moved_cards
from clips.sources.cards.contents import Contents
from clips.sources.files import printable
from clips.sources.kinds import Kind, kind_by_name
from clips.storage import space
from clips.storage.backend import flush

State, Outcome = CardImport.State, Arrival.Outcome
REPORT_EVERY_S = 1.0
# The History page names all the files that were not taken.
TROUBLES_SHOWN, NAMES_SHOWN = 10, 20
DO_NOT_FORMAT = "Do not format the card: some of its footage is not in the library."
PULLED_OUT = "The card was pulled out. Put it back in, and the rest is imported."
NO_ROOM = "There is too little free disk space for {} ({}), so it waits until there is room."
PHOTOS_STAY = "Its photos are stored, but stay on it until you confirm that they are to be deleted too."
READ_ONLY = "The card is read-only, so its files are still on it. Is its lock switch on?"


@dataclass(frozen=True)
class Choices:
    camera: Camera
    wipe: bool = False
    wipe_photos: bool = False
    eject: mounts.Mount | None = None


class Importer:
    def __init__(
        self, row: CardImport, folder: Path, choices: Callable[[], Choices], card: Card | None
    ) -> None:
        """`choices` is asked each time that one is acted on, since an operator can change them midway.

        `card` is the known card whose own camera the footage is to go to, unless it has moved.
        """
        self.row, self._folder, self._choices = row, folder, choices
        self.notes: list[str] = []
        self.is_ejected, self.retry_at = False, 0.0
        self._file_system = folder.stat().st_dev
        contents = Contents.of(folder)
        self._of_former_camera = moved_cards.check(card, contents.files) if card else {}
        self._to_do = deque((path, status.st_size) for path, status in contents.files.items())
        self._troubles = [
            self._about(Path(error.filename or folder), "cannot be read", error) for error in contents.errors
        ]
        self._counts, self._lacks_footage = contents.counts, bool(contents.errors)
        self._skipped: list[str] = []
        self._photos_stay = False
        self._reported_at = time.monotonic()
        row.files, row.size, row.is_deleting = len(contents.files), contents.size, choices().wipe
        row.save()

    @property
    def is_over(self) -> bool:
        return self.row.finished_at is not None

    def step(self) -> None:
        """Takes one file, or finishes. After an Outage, the next step tries the same file again."""
        if not self._is_still_there():
            self.give_up(PULLED_OUT)
        elif self._to_do:
            self._take_next()
        else:
            self._finish()

    def _take_next(self) -> None:
        (path, size), read_before = self._to_do[0], self.row.read_size
        self.row.state, self.row.message = State.COPYING, printable(path.relative_to(self._folder))
        try:
            self._take(path)
        except space.NoRoom:
            if (smallest := min(self._to_do, key=lambda file: file[1]))[1] >= size:
                raise space.NoRoom(NO_ROOM.format(printable(path.name), in_units(size))) from None
            self._to_do.remove(smallest)
            self._to_do.appendleft(smallest)
            return
        finally:
            self.row.read_size = read_before
        self._to_do.popleft()
        self.row.read_size += size
        self._save()

    def wait(self, reason: str) -> None:
        if (self.row.state, self.row.message) != (State.WAITING, reason):
            self.row.state, self.row.message = State.WAITING, reason
            self._save()

    def give_up(self, reason: str) -> None:
        self._troubles.insert(0, reason)
        self._finish()

    def _take(self, path: Path) -> None:
        row = self.row
        row.camera = self._choices().camera
        camera = self._of_former_camera.get(path, row.camera)
        try:
            if path.is_symlink():
                raise OSError(errno.ELOOP, "It is a link, which could lead off the card")
            arrival = receiving.receive(
                path, lambda: camera, camera.area, import_id=row.import_id, on_read=self._note_progress
            )
        except (OSError, intake.StillChanging) as error:
            refusal = {"source": printable(path), "outcome": Outcome.REFUSED, "reason": in_words(error)}
            self._note_not_taken(printable(path), f"cannot be copied: {in_words(error)}")
            camera.area.arrivals.create(import_id=row.import_id, **refusal)
            return
        for member in receiving.files_in(arrival):
            self._count(member)
        choices = self._choices()
        row.refresh_from_db(fields=["must_not_delete"])
        row.is_deleting = choices.wipe and not row.must_not_delete
        if arrival.is_stored and row.is_deleting:
            is_video = arrival.clip and not arrival.clip.is_burst and kind_by_name(path) != Kind.PHOTO
            if is_video or choices.wipe_photos:
                self._delete(path, arrival)
            else:
                self._photos_stay = True

    def _save(self) -> None:
        """All but what an operator may have changed meanwhile."""
        names = {field.name for field in CardImport._meta.concrete_fields}
        self.row.save(update_fields=names - {"id", "must_not_delete"})

    def _count(self, arrival: Arrival) -> None:
        if arrival.outcome == Outcome.TAKEN:
            self.row.copied += 1
            self.row.copied_size += arrival.size
        elif arrival.outcome == Outcome.DUPLICATE:
            self.row.duplicates += 1
        elif arrival.outcome == Outcome.SKIPPED:
            self.row.left += 1
            self._skipped.append(Path(arrival.source).name)
        else:
            self._note_not_taken(arrival.source, f"is left on the card: {arrival.reason}")

    def _note_not_taken(self, source: str, why: str) -> None:
        self.row.left += 1
        self._lacks_footage = True
        self._note_trouble(f"{Path(source).name} {why}")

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
            self._save()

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

    def _summary(self) -> list[str]:
        row, troubles = self.row, self._troubles
        lines = troubles[:TROUBLES_SHOWN]
        if more := len(troubles[TROUBLES_SHOWN:]):
            lines.append(f"There {pluralize(more, 'is,are')} {more:,} more such fault{pluralize(more)}.")
        if self._lacks_footage or self._to_do:
            lines.append(DO_NOT_FORMAT)
        if row.files:
            lines.append(
                f"Of {self._counts}: {row.copied:,} new, {row.duplicates:,} stored before, "
                f"{row.deleted:,} deleted from the card."
            )
        elif not troubles:
            lines.append("It holds no files.")
        if names := ", ".join(self._skipped[:NAMES_SHOWN]):
            names += f" and {more:,} more" if (more := len(self._skipped[NAMES_SHOWN:])) else ""
            lines.append(f"Passed over as no footage, or as small copies: {names}.")
        if self._photos_stay:
            lines.append(PHOTOS_STAY)
        return lines

    def _finish(self) -> None:
        row, troubles = self.row, self._troubles
        row.state = State.FAILED if troubles or self._lacks_footage else State.DONE
        lines = self._summary()
        if not troubles and (mount := self._choices().eject):
            try:
                mounts.eject(mount)
                self.is_ejected = True
                lines.append("It is ejected, and can be taken out.")
            except Outage as error:
                lines.append(f"It could not be ejected, so unmount it yourself. {error}")
        row.message, row.finished_at = " ".join([*lines, *self.notes]), timezone.now()
        with transaction.atomic():
            self._save()
            events.card_finished(row)
