from pathlib import Path

from django.db.models import Max

from clips.models import Arrival, Clip
from wildlife_site.ops.processing.reports import bare_report, clip_report, one_line
from wildlife_site.ops.supervisor.startup import command_line


class FinishedFiles:
    """A line for each file that is finished with."""

    def __init__(self) -> None:
        self._last_arrival = Arrival.objects.aggregate(last=Max("pk"))["last"] or 0
        self._busy = _processing()

    def lines(self) -> list[str]:
        lines = []
        for arrival in Arrival.objects.filter(pk__gt=self._last_arrival).order_by("pk"):
            self._last_arrival = arrival.pk
            if arrival.outcome == Arrival.Outcome.TAKEN and arrival.clip_id:
                self._busy.add(arrival.clip_id)
            else:
                lines.append(
                    one_line(bare_report(Path(arrival.source).name, arrival.outcome, arrival.reason))
                )
        busy = _processing()
        for _, clip in sorted(Clip.objects.in_bulk(self._busy - busy).items()):
            lines.append(one_line(clip_report(clip.name, clip)) + (f" ({len(busy)} to go)" if busy else ""))
        if self._busy and not busy:
            lines.append(f"All footage is processed. To make a compilation: {command_line('render_file')}")
        self._busy = busy
        return lines


def _processing() -> set[int]:
    return set(Clip.objects.at_work().values_list("pk", flat=True))
