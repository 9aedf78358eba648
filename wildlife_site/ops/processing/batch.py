"""Takes files in, and follows them to the end of the pipeline."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db import InterfaceError, OperationalError, connection

from clips.errors import Outage
from clips.models import Area, Arrival, Clip, Pause, StageRun
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import withdrawal
from clips.sources import intake
from clips.sources.files import VIDEO_SUFFIXES, camera_name, is_video, printable, videos_under
from wildlife_site.ops.processing.reports import bare_report, clip_report

# Rough shares of a clip's processing time; the other stages split the rest.
SHARES = {Stage.GATE: 0.6, Stage.RENDER: 0.06, Stage.BROADCAST: 0.12, Stage.HIGHLIGHTS: 0.12}
OTHER_SHARE = (1 - sum(SHARES.values())) / (len(Stage) - len(SHARES))
POLL_S = 0.5
# Someone is waiting for so few, so they go ahead of any backlog.
FEW_FILES = 10


@dataclass
class Item:
    source: Path
    clip_id: int | None = None
    status: str = ""  # empty when it is the clip's own
    reason: str = ""
    subfolder: str = ""  # which names its camera

    def report(self) -> dict[str, Any]:
        if self.status or self.clip_id is None:
            return bare_report(printable(self.source), self.status, self.reason, self.clip_id)
        if clip := Clip.objects.filter(pk=self.clip_id).first():
            return clip_report(printable(self.source), clip)
        return bare_report(printable(self.source), "failed", "It was erased by a fresh start.")


def find(paths: Iterable[Path], passed_over: Callable[[str], None]) -> Iterator[Item]:
    for path in paths:
        errors: list[OSError] = []
        if path.is_dir():
            yield from (
                Item(video, subfolder=camera_name(video, path)) for video in videos_under(path, errors.append)
            )
        elif not path.exists():
            yield Item(path, status="failed", reason="There is no such file or folder.")
        elif is_video(path):
            yield Item(path)
        else:
            passed_over(
                f"{printable(path)} is passed over: it is hidden, or not one of {' '.join(VIDEO_SUFFIXES)}."
            )
        for error in errors:
            yield Item(
                Path(error.filename), status="failed", reason=f"The folder cannot be read: {error.strerror}."
            )


class Batch:
    def __init__(self, items: list[Item], area: Area, camera: str = "") -> None:
        self.items, self._area, self._camera = items, area, camera
        self._is_urgent = len(items) <= FEW_FILES
        self._clip_ids: set[int] = set()

    def take(self, item: Item) -> None:
        if item.status:
            return
        try:
            arrival = intake.take(
                item.source, self._area.camera(self._camera or item.subfolder), urgent=self._is_urgent
            )
        except OSError as error:
            item.status, item.reason = "failed", f"The file cannot be read: {error.strerror}."
            return
        except (intake.StillChanging, Outage) as error:
            item.status, item.reason = "failed", str(error)
            return
        clip = arrival.clip
        if clip is None:
            item.status, item.reason = "failed", arrival.reason
            return
        item.clip_id, is_ours = clip.pk, clip.pk in self._clip_ids
        if arrival.outcome == Arrival.Outcome.DUPLICATE:
            # Offering a file again is how one retries it, or picks up a run that was interrupted.
            if clip.status == Clip.Status.FAILED and not is_ours:
                dispatch.start(clip, urgent=self._is_urgent, recut=True)
            elif clip.status != Clip.Status.PROCESSING or is_ours:
                item.status, item.reason = "duplicate", arrival.reason
        self._clip_ids.add(clip.pk)

    def wait(self, tick: Callable[[float, str], None]) -> None:
        """Calls `tick` with the share that is done, and with what a stage is waiting for, if anything."""
        while True:
            try:
                share, waiting_for = self._progress()
            except (OperationalError, InterfaceError):
                share, waiting_for = 0, "The database is not answering."
                connection.close()
            if share is None:
                break
            tick(share, waiting_for)
            time.sleep(POLL_S)
        withdrawal.catch_up()  # no console may be running to finish this
        failed = set(Clip.objects.filter(status=Clip.Status.FAILED).values_list("pk", flat=True))
        for item in self.items:
            if item.clip_id in failed:  # a copy of a file that failed is no better
                item.status = ""

    def _progress(self) -> tuple[float | None, str]:
        """Filtered here, as a batch can hold more ids than a query may."""
        clips = Clip.objects.filter(pk__gte=min(self._clip_ids, default=0)).values_list("pk", "duration_s")
        lengths = {pk: duration_s or 1.0 for pk, duration_s in clips if pk in self._clip_ids}
        unfinished = StageRun.objects.unfinished().values_list(
            "clip", "stage", "progress", "error", named=True
        )
        rows = [row for row in unfinished if row.clip in lengths]
        if not rows:
            return None, ""
        left = sum(
            lengths[row.clip] * SHARES.get(Stage(row.stage), OTHER_SHARE) * (1 - row.progress) for row in rows
        )
        waits = [f"{pause} is paused in the console." for pause in Pause.objects.all()]
        waits += [row.error for row in rows if row.error]
        return 1 - left / sum(lengths.values()), waits[0] if waits else ""
